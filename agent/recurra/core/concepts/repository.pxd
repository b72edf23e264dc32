# The stored concepts, and their share of the budget.
#
# Every concept keeps its model and a few rows. What memory is left buys more rows, for the most recently
# used concepts first, so idle ones shrink before any is lost. When even that does not fit, the least useful go.

cimport cython
from libc.stdint cimport int64_t

from recurra.core.concepts.catalogue cimport Catalogue
from recurra.core.concepts.concept cimport Concept
from recurra.core.concepts.tracker cimport Tracker
from recurra.core.experts.documents cimport Documents
from recurra.core.experts.grower cimport Grower
from recurra.core.reading.scales cimport Scales


@cython.final
cdef class Repository(Catalogue):
    cdef Scales scales
    cdef Grower grower
    cdef Documents documents
    cdef Tracker tracker

    cdef int create(self) except -1
    cdef int reopen(self, Concept earlier) except -1
    cdef int fit_budget(self, int favoured) except -1
    cdef int64_t concept_bytes(self) except -1
    cdef int64_t spare_bytes(self) except? -1

    cdef inline Concept at(self, int state):
        return <Concept>self.slots[state]
