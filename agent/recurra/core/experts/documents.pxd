# Turns text fields and sparse rows into bags of words, and keeps the bags of rows that may yet get a label.
#
# Stored bags lie one after another in a ring. A handle says where a bag began and how long it is, and goes
# stale when the ring comes round. A long bag is cut, so that the ring always holds at least 128.

cimport cython
from libc.stdint cimport int64_t

from recurra.core.base.arena cimport Part, Table
from recurra.core.base.plan cimport Plan
from recurra.core.experts.vocabulary cimport Bag, Vocabulary


@cython.final
cdef class Documents(Part):
    cdef Plan plan
    cdef tuple fields  # those that hold text
    cdef Vocabulary vocabulary  # of the recent experts
    cdef Table ring
    cdef Table keys  # of the row last read
    cdef Table slots
    cdef Table seen  # a hash set, to drop repeats
    cdef public int64_t written  # keys, ever
    cdef Bag bag  # the one in hand: every model votes on this
    cdef int64_t handle  # of its stored form

    cdef int read(self, dict row) except -1
    cdef bint holds(self, int64_t handle) noexcept
    cdef void take_up(self, int64_t handle) noexcept
    cdef str spell(self, object key)
