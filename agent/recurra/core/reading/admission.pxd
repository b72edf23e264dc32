# Decides which names get a column.
#
# A new name takes a spare column at once. Only one that has been seen before widens the table, so
# unique ids cost nothing. When the table is as wide as the budget allows, the least useful columns go to
# newcomers, a few at a time. Rows that each bring many new names and few of the old are bags of
# words: once that is clear, their names go to the vocabulary instead.

cimport cython
from libc.stdint cimport int64_t

from recurra.core.base.arena cimport Part, Table
from recurra.core.base.events cimport Events
from recurra.core.base.plan cimport Plan
from recurra.core.reading.features cimport FeatureTable
from recurra.core.reading.scales cimport Scales


@cython.final
cdef class Admission(Part):
    cdef Plan plan
    cdef FeatureTable features
    cdef Scales scales
    cdef Events events
    cdef Table history  # a row for each Mark
    cdef public int64_t next_exchange  # row at which a full table next tries newcomers; 0 until it first fills
    cdef public int bag_rows  # how many more of the latest rows with strangers looked like bags of words than not

    cdef bint finds_sparse(self, int fields) noexcept
    cdef bint is_due(self) noexcept
    cdef list make_room(self, dict row, const float* usefulness)
    cdef int admit(self, list placements) except -1
    cdef int narrow(self) except -1
    cdef void mark_present(self) noexcept
