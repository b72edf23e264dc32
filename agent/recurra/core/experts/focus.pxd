# The most useful columns, standardised as they stood when they were chosen. The neighbour search and the
# discriminant work on these alone, so their cost does not grow with the width of a row.

cimport cython
from libc.stdint cimport int16_t

from recurra.core.base.arena cimport Part, Table
from recurra.core.base.plan cimport Plan
from recurra.core.reading.scales cimport Scales


cdef enum:
    REACH = 4  # deviations at which a coordinate is clipped


@cython.final
cdef class Focus(Part):
    cdef Plan plan
    cdef Scales scales
    cdef Table columns
    cdef Table frame  # the columns' means, then their precisions; 0 beyond `count`
    cdef public int count

    cdef void choose(self, const float* importances) noexcept
    cdef void project(self, const int16_t* codes, float* point) noexcept
