# The stored concepts, and their share of the budget.
#
# Every concept keeps its model and a few rows. What memory is left buys more rows, for the most recently
# used concepts first, so idle ones shrink before any is lost. When even that does not fit, the least useful go.

cimport cython
from libc.stdint cimport int64_t

from recurra.core.arena cimport Part
from recurra.core.concept cimport Concept
from recurra.core.documents cimport Documents
from recurra.core.events cimport Events
from recurra.core.grower cimport Grower
from recurra.core.plan cimport Plan
from recurra.core.scales cimport Scales
from recurra.core.tracker cimport Tracker
from recurra.core.transitions cimport Transitions


@cython.final
cdef class Repository(Part):
    cdef Plan plan
    cdef Scales scales
    cdef Grower grower
    cdef Documents documents
    cdef Transitions transitions
    cdef Tracker tracker
    cdef Events events
    cdef list slots  # a Concept for each state; None for "something new"
    cdef public int64_t last_id
    cdef int64_t spared_id  # under memory pressure, concepts up to this id are not discarded
    cdef public int active  # the state that is reported as in force; NEW before the first concept
    cdef public int settled  # the state that the last settled label went to

    cdef int open_slots(self, int states) except -1
    cdef int create(self) except -1
    cdef int reopen(self, Concept earlier) except -1
    cdef int remove(self, int state, int heir) except -1
    cdef int fit_budget(self, int favoured) except -1
    cdef int64_t concept_bytes(self) except -1
    cdef int64_t spare_bytes(self) except? -1
    cdef int state_of(self, object id) except -1
    cdef list live_states(self)
    cdef double utility(self, int state) noexcept

    cdef inline Concept at(self, int state):
        return <Concept>self.slots[state]

    cdef inline bint is_live(self, int state) noexcept:
        return self.transitions.live.f32(0)[state] != 0
