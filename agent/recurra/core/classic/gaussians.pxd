# A pool of profiles. A profile holds the count, mean, variance and range of each column, for one class at one node.
#
# Values are in the units of code.pxd, so they are linear in the readings. A category's column holds 0 or 1, and its
# mean is then that value's frequency. Profiles are numbered from 1; 0 is none.

cimport cython
from libc.stdint cimport int16_t

from recurra.core.base.arena cimport Part, Table
from recurra.core.base.plan cimport Plan
from recurra.core.reading.features cimport FeatureTable
from recurra.core.reading.scales cimport Scales


@cython.final
cdef class Gaussians(Part):
    cdef Plan plan
    cdef FeatureTable features
    cdef Scales scales
    cdef Table counts, means, variances, lows, highs
    cdef Table taken  # 1 for each profile in use; the grove fills it in
    cdef public int capacity
    cdef int used, first_free

    # The row in hand.
    cdef Table values  # 0 where missing
    cdef Table present  # 1 or 0
    cdef Table numeric  # 1 where present and not a category
    cdef Table categories  # the columns of the category values that it has
    cdef int category_count
    cdef Table terms  # working space

    cdef void take_up(self, const int16_t* codes) noexcept
    cdef float value_of(self, const int16_t* codes, int column) noexcept
    cdef int claim(self) noexcept
    cdef void release(self, int profile) noexcept
    cdef int move_down(self, int profile) noexcept
    cdef void add(self, int profile) noexcept
    cdef void subtract(self, int profile) noexcept
    cdef float log_likelihood(self, int profile, float rows) noexcept

    cdef inline bint is_category(self, int column) noexcept:
        return self.features.is_category.u8(0)[column]


cdef inline float rescaled(double value, double gain, double shift) noexcept nogil:
    """Held to a range whose squares, summed over a row, fit a float."""
    return <float>max(-1e6, min(1e6, value * gain + shift))
