# Turns readings into codes (see code.pxd), and keeps each column's origin and unit in step with its data.
#
# Means and variances are those of the codes, so one wild reading cannot move them far. They follow every
# row while a column is young, and after that one row for each label. So they describe the rows that the
# model has stored, and a long quiet spell without labels does not disturb them.

cimport cython
from libc.stdint cimport int16_t

from recurra.core.base.arena cimport Part, Table
from recurra.core.base.code cimport Recoding
from recurra.core.base.plan cimport Plan


@cython.final
cdef class Scales(Part):
    cdef Plan plan
    cdef Table frames  # doubles; a row for each Frame
    cdef Table moments  # floats; a row for each Moment
    cdef public int young_rows  # rows that will be sampled whatever the labels do
    cdef public int samples  # since the last review
    cdef public bint label_arrived
    cdef public bint recoded  # stored codes have changed; the model clears this

    cdef void open(self, int column, double first, bint is_category) noexcept
    cdef void encode(self, const double* readings, int16_t* codes) noexcept
    cdef int observe(self, const double* readings, int16_t* codes) except -1
    cdef void standardise(self, const int16_t* codes, float* scores) noexcept
    cdef Recoding change_from(self, Scales earlier, int column) noexcept
    cdef double decode(self, int column, float code) noexcept
    cdef double deviation(self, int column) noexcept
    cdef const float* means(self) noexcept
    cdef const float* precisions(self) noexcept
