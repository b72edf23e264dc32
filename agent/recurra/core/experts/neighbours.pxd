# Nearest neighbours among the recent rows, by weighted L1 distance over the focus.
#
# The search runs on its own copy of the ring: already weighted, and stored by column in blocks of
# SCAN_BLOCK rows. Since |a - b| = a + b - 2 min(a, b) and each row's sum is stored, a vector of rows
# costs one minimum and one addition a column. Each of the SCAN_BLOCK lanes then offers its nearest row,
# and the voters are picked from these: a neighbour is missed only if a nearer one shares its lane.

cimport cython

from recurra.core.base.arena cimport Part, Table
from recurra.core.base.plan cimport Plan
from recurra.core.experts.exemplars cimport Exemplars
from recurra.core.experts.focus cimport Focus

cdef enum:
    NEAR_ROWS = 256


@cython.final
cdef class Neighbours(Part):
    cdef Plan plan
    cdef Focus focus
    cdef Exemplars ring
    cdef Table weights  # of the focus's columns, in steps of distance a deviation
    cdef Table blocks  # a row a block: the rows' sums, then each column
    cdef Table distances
    cdef bint outdated

    cdef void reweigh(self, const float* importances) noexcept
    cdef void place(self, int slot, const float* point) noexcept
    cdef void copy_row(self, int slot) noexcept
    cdef void vote_near(self, const float* point, float* votes, int stride) noexcept
    cdef void vote_far(self, const float* point, float* votes) noexcept
