# The search for one leaf's split.
#
# A split tries LANES neighbouring columns at once, each with a random threshold between two rows of
# different classes: one vector comparison a row scores them all. A node's rows stay sorted by class,
# so the counts of a class add up in a register.

from libc.stdint cimport int32_t, uint8_t, uint32_t, uint64_t

from recurra.core.base.numeric cimport CLASS_ROOM, FloatBits
from recurra.core.experts.exemplars cimport Exemplars


cdef struct Leaf:
    int start, end  # its entries
    int node, depth
    int column, threshold  # its best split
    float gain  # 0 until a split has been chosen

cdef struct Groups:
    # A leaf's entries by class: group g is bounds[g] to bounds[g + 1].
    int count
    int[CLASS_ROOM + 1] bounds

cdef struct Search:
    const uint32_t* entries  # slot << 8 | class
    uint64_t* dice
    const float* means  # of the columns' codes
    const float* importances
    int passes  # over the leaf's rows
    int few_candidates  # 0, or about the most to try


cdef inline int32_t priority(float gain, int index) noexcept:
    """Orders as the gains do, and carries an index in its last byte."""
    cdef FloatBits number
    number.value = gain
    return number.bits & ~255 | index


cdef inline void find_groups(const uint32_t* entries, const Leaf* leaf, Groups* groups) noexcept:
    """By galloping and bisection, which suits both two large groups and a hundred small ones."""
    cdef Py_ssize_t last, span, start = leaf.start
    groups.count = 0
    while True:
        groups.bounds[groups.count] = last = start
        groups.count += 1
        if <uint8_t>entries[start] == <uint8_t>entries[leaf.end - 1]:
            break
        span = 2
        while start + span < leaf.end and <uint8_t>entries[start + span] == <uint8_t>entries[start]:
            span *= 8
        span = min(span, leaf.end - start)
        while span > 1:
            last += span >> 1 & -(<uint8_t>entries[last + (span >> 1)] == <uint8_t>entries[start])
            span -= span >> 1
        start = last + 1
    groups.bounds[groups.count] = leaf.end


cdef float choose_split(const Search* search, Exemplars source, Leaf* leaf) noexcept
