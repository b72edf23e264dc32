# Grows extremely randomised trees (Geurts, Ernst and Wehenkel, 2006), best split first. A leaf is searched
# for a split only once its size alone would make it the most urgent.
#
# A split tries LANES neighbouring columns at once, each with a random threshold between two rows of
# different classes: one vector comparison a row scores them all. A node's rows stay sorted by class,
# so the counts of a class add up in a register.

cimport cython
from libc.stdint cimport int16_t

from recurra.core.base.arena cimport Part, Table
from recurra.core.base.numeric cimport CLASS_ROOM, LANES
from recurra.core.base.plan cimport Plan
from recurra.core.experts.exemplars cimport Exemplars
from recurra.core.experts.forest cimport Forest
from recurra.core.reading.scales cimport Scales


cdef enum:
    NOBODY = -1
    RECENT = 0  # the owner of the recent experts' forest
    CANDIDATES = 2 * LANES  # splits that one pass over the rows scores

cdef struct Growth:
    int rows  # about the most that a tree is grown on
    int extra_passes  # of CANDIDATES a split, beyond the usual
    int few_candidates  # 0, or the most a split may try: for trees that must suit other devices

cdef struct Leaf:
    int start, end  # its entries
    int node, depth
    int column, threshold  # its best split
    float gain  # 0 until a split has been chosen

cdef struct Groups:
    # A leaf's entries by class: group g is bounds[g] to bounds[g + 1].
    int count
    int[CLASS_ROOM + 1] bounds

cdef struct Candidates:
    int[2] firsts  # column of each block
    int16_t[CANDIDATES] thresholds


@cython.final
cdef class Grower(Part):
    cdef Plan plan
    cdef Scales scales
    cdef Table spare_entries  # working space

    # The tree in hand. It grows in its place in the forest, a little with each row. Until it is done it is one leaf,
    # which knows only the labels that came since it was begun.
    cdef public int owner  # of that forest: NOBODY, RECENT or a concept's slot
    cdef public int tree
    cdef public int rows
    cdef public int count  # of its leaves; 0 until it is begun
    cdef Growth growth
    cdef Table entries  # slot << 8 | class
    cdef Table leaves
    cdef Table priorities

    cdef int check_tree(self, Forest forest, Exemplars source) except -1
    cdef void regrow(self, Forest forest, Exemplars source, Growth growth, float* importances) noexcept
    cdef bint advance(self, Forest forest, int trees, Exemplars source, Growth growth, float* importances) noexcept
    cdef void score_splits(self, Exemplars source, const Groups* groups, const Candidates* tried, Leaf* leaf) noexcept
    cdef int partition(self, Exemplars source, const Leaf* leaf) noexcept
