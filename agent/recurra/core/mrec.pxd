# The default learner: experts on the recent past and the concept memory, under one mixer.

cimport cython
from libc.stdint cimport int16_t, int64_t, uint8_t

from recurra.core.arena cimport Part, Table
from recurra.core.context cimport Stamp
from recurra.core.effort cimport Effort
from recurra.core.memory cimport ConceptMemory
from recurra.core.plan cimport Plan
from recurra.core.recent cimport RecentExperts
from recurra.core.repository cimport Repository
from recurra.core.rhythm cimport Rhythm
from recurra.core.scales cimport Scales


@cython.final
cdef class MReC(Part):
    cdef Plan plan
    cdef Scales scales
    cdef Rhythm rhythm
    cdef RecentExperts recent
    cdef ConceptMemory memory
    cdef Repository repository
    cdef Effort effort
    cdef readonly str strategy
    cdef Table mixer
    cdef Table probabilities  # of the last prediction
    cdef Table row_codes  # the row to learn
    cdef Table scores  # the standardised codes of the row in hand
    cdef Table evidence  # working space
    cdef public int planned_states  # the concept slots for which the budget was last divided
    cdef int64_t predicted_row  # the row whose working results are all still valid, or -1

    cdef int set_strategy(self, str name) except -1
    cdef int fit_budget(self) except -1
    cdef int predict(self, const int16_t* codes, const Stamp* stamp, uint8_t* stored) except -1
    cdef void recall(self, const uint8_t* stored, int classes, float* probabilities) noexcept
    cdef float learn_mixer(self, const uint8_t* stored, int64_t row, int label) noexcept
    cdef float learn_silence(self, const uint8_t* stored, int predicted, float diligence) noexcept
    cdef int learn(self, const Stamp* stamp, int label, float expected) except -1
    cdef int confirm(self, const Stamp* stamp, int label) except -1
