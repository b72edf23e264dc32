# What every repository of concepts has in common, whatever their models: slots, records, and which to discard.

from libc.stdint cimport int64_t

from recurra.core.base.arena cimport Part, Table
from recurra.core.base.events cimport Events
from recurra.core.base.plan cimport Plan
from recurra.core.concepts.transitions cimport Transitions


cdef enum:
    MAX_CONCEPTS = 24


cdef class Record(Part):
    cdef Table title  # the name that its user gave it
    cdef public int64_t id  # 0 while the slot is free
    cdef public int64_t labels, episodes
    cdef public int64_t last_row  # when it last learned
    cdef public bint pinned
    cdef public float accuracy

    cdef void absorb_record(self, Record other) noexcept


cdef class Catalogue(Part):
    cdef Plan plan
    cdef Transitions transitions
    cdef Events events
    cdef list slots  # a Record for each state; None for "something new"
    cdef bint oldest_first  # discard by age, not by utility
    cdef public int64_t last_id
    cdef int64_t spared_id  # under memory pressure, concepts up to this id are not discarded
    cdef public int active  # the state that is reported as in force; NEW before the first concept
    cdef public int settled  # the state that the last settled label went to

    cdef Record new_record(self, str name)
    cdef int open_slots(self, int states) except -1
    cdef int free_slot(self, int most) except -1
    cdef int remove(self, int state, int heir) except -1
    cdef int discard_one(self, int spared, bint even_pinned) except -1
    cdef int state_of(self, object id) except -1
    cdef list live_states(self)
    cdef double utility(self, int state) noexcept

    cdef inline Record record(self, int state):
        return <Record>self.slots[state]

    cdef inline bint is_live(self, int state) noexcept:
        return self.transitions.live.f32(0)[state] != 0
