# The concept memory (MReC) as one expert: the stored concepts' predictions, weighted by the filter's belief.

cimport cython
from libc.stdint cimport int16_t, int64_t, uint32_t

from recurra.core.base.arena cimport Part, Table
from recurra.core.base.effort cimport Effort
from recurra.core.base.events cimport Events
from recurra.core.base.plan cimport Plan
from recurra.core.concepts.repository cimport Repository
from recurra.core.concepts.tracker cimport Tracker
from recurra.core.concepts.transitions cimport Transitions
from recurra.core.reading.context cimport Context, Stamp
from recurra.core.reading.scales cimport Scales


@cython.final
cdef class ConceptMemory(Part):
    cdef Plan plan
    cdef Scales scales
    cdef Context context
    cdef Transitions transitions
    cdef Tracker tracker
    cdef Repository repository
    cdef Events events
    cdef Table belief  # at the newest row
    cdef Table recency  # each state's share of the latest labels
    cdef float departure  # the chance that the newest row is under a stored concept that those were not
    cdef Table scores  # working space
    cdef public float scouting  # dormant concepts that may still be scored
    cdef public int next_scouted
    cdef uint32_t predicted  # a bit for each concept that still holds its prediction for the newest row

    cdef int predict(
        self, const int16_t* codes, const float* scores, const Stamp* stamp, const Effort* effort, float* votes
    ) except -1
    cdef int learn(
        self, const int16_t* codes, const float* scores, const Stamp* stamp, int label, float weight,
        const Effort* effort
    ) except -1
    cdef int settle_overdue(self, const Effort* effort) except -1
    cdef bytes context_marks(self, int state)
