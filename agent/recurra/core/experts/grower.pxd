# Grows extremely randomised trees (Geurts, Ernst and Wehenkel, 2006), best split first. A leaf is searched
# for a split only once its size alone would make it the most urgent.

cimport cython

from recurra.core.base.arena cimport Part, Table
from recurra.core.base.plan cimport Plan
from recurra.core.experts.exemplars cimport Exemplars
from recurra.core.experts.forest cimport Forest
from recurra.core.experts.splits cimport Leaf
from recurra.core.reading.scales cimport Scales


cdef enum:
    NOBODY = -1
    RECENT = 0  # the owner of the recent experts' forest

cdef struct Growth:
    int rows  # about the most that a tree is grown on
    int extra_passes  # of the search for a split, beyond the usual
    int few_candidates  # 0, or the most a split may try: for trees that must suit other devices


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
    cdef Table entries  # slot << 8 | class
    cdef Table leaves
    cdef Table priorities

    cdef int check_tree(self, Forest forest, Exemplars source) except -1
    cdef void regrow(self, Forest forest, Exemplars source, Growth growth, float* importances) noexcept
    cdef bint advance(self, Forest forest, int trees, Exemplars source, Growth growth, float* importances) noexcept
    cdef int partition(self, Exemplars source, const Leaf* leaf) noexcept
