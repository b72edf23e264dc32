# Summaries of a stream of numbers. Each is a part of a model's arena or, used alone, has a small one of its own.

cimport cython
from libc.stdint cimport int64_t, uint64_t

from recurra.core.base.arena cimport Part, Table
from recurra.core.base.moments cimport Moments


cdef enum:
    LEVELS = 40  # a bucket of level n stands for 2 ** n values
    LEVEL_BUCKETS = 5


cdef class Summary(Part):
    cdef bint alone

    cdef int lay_out(self) except -1


@cython.final
cdef class LandmarkWindow(Summary):
    cdef Table cells

    cdef inline Moments* moments(self) noexcept:
        return <Moments*>self.cells.data


@cython.final
cdef class TiltedWindow(Summary):
    cdef Table sizes  # buckets in each level
    cdef Table totals  # a row a level, oldest bucket first
    cdef Table squares  # of the differences from the bucket's mean

    cdef void push(self, double value) noexcept
    cdef void drop_oldest(self) noexcept
    cdef void reset(self) noexcept
    cdef Moments overall(self) noexcept


@cython.final
cdef class Reservoir(Summary):
    cdef Table kept
    cdef readonly int size
    cdef public int64_t count
    cdef public uint64_t dice


cdef double checked_number(double value) except? -1
