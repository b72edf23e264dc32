# What the context attributes say about when the concept changes, and to which.
#
# An attribute's readings fall into values: a category or small whole number is its own value, and other
# numbers are grouped around centres about a deviation apart. A change of value has a mass: 1 if the old
# value had lasted, next to nothing if it flickered. Each attribute has a learned rate of concept switches
# per unit of mass, and the passing rows have one too.

cimport cython
from libc.stdint cimport int64_t, uint32_t, uint64_t

from recurra.core.base.arena cimport Part, Table
from recurra.core.base.plan cimport Plan
from recurra.core.reading.features cimport FeatureTable
from recurra.core.reading.scales cimport Scales


cdef enum:
    VALUES = 32  # an attribute; value 0 is "not seen yet"
    FULL_CHANGE = 4096  # a mass of 1


cdef struct Stamp:
    # A place in the stream.
    int64_t row
    uint32_t[8] attributes  # the mass of all changes so far * VALUES + the value


@cython.final
cdef class Context(Part):
    cdef Plan plan
    cdef FeatureTable features
    cdef Scales scales
    cdef tuple names
    cdef Table keys  # of each value: a category's hash, or 0 for a number
    cdef Table centres  # of each value: its number
    cdef Table texts
    cdef Table last_rows  # when each value was last seen
    cdef Table states  # a row an attribute
    cdef Table now  # the attributes of the newest row's stamp

    cdef int observe(self, dict row, Stamp* stamp) except -1
    cdef int look_up(self, dict row, Stamp* stamp) except -1
    cdef object describe(self, int attribute, int value)
    cdef bytes write_mark(self, int attribute, int value)
    cdef int read_marks(self, bytes text, uint64_t* marks) except -1
    cdef void marks_of(self, const Stamp* stamp, uint64_t* marks) noexcept
