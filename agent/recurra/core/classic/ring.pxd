# A sliding window of labelled rows, oldest first.

cimport cython
from libc.stdint cimport int16_t

from recurra.core.base.arena cimport Part, Table
from recurra.core.base.plan cimport Plan


@cython.final
cdef class Ring(Part):
    cdef Plan plan
    cdef Table codes, labels
    cdef public int capacity, count, first
    cdef int old_width  # before a rearrangement

    cdef void push(self, const int16_t* codes, int label) noexcept
    cdef void drop(self) noexcept

    cdef inline const int16_t* codes_at(self, int place) noexcept:
        return self.codes.i16((self.first + place) % self.codes.rows)

    cdef inline int label_at(self, int place) noexcept:
        return self.labels.u8(0)[(self.first + place) % self.codes.rows]
