# Grows extremely randomised trees (Geurts, Ernst and Wehenkel, 2006), best split first.
#
# A split tries LANES neighbouring columns at once, each with a random threshold between two rows of
# different classes: one vector comparison a row scores them all. A node's rows stay sorted by class,
# so the counts of a class add up in a register.

cimport cython

from recurra.core.base.arena cimport Part, Table
from recurra.core.base.plan cimport Plan
from recurra.core.experts.exemplars cimport Exemplars
from recurra.core.experts.forest cimport Forest
from recurra.core.reading.scales cimport Scales


cdef struct Growth:
    int rows  # about the most that a tree is grown on
    int extra_blocks  # of LANES candidates a split, beyond the usual
    int few_candidates  # 0, or the most a split may try: for trees that must suit other devices


@cython.final
cdef class Grower(Part):
    cdef Plan plan
    cdef Scales scales
    cdef Growth growth  # of the tree in hand
    cdef Table entries  # slot << 8 | class, for the tree in hand; a second row is working space

    cdef void regrow(self, Forest forest, int trees, Exemplars source, Growth growth, float* importances) noexcept
