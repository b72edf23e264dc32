# The default learner: experts on the recent past and the concept memory, under one mixer.

cimport cython
from libc.stdint cimport int64_t, uint8_t

from recurra.core.base.arena cimport Table
from recurra.core.concepts.memory cimport ConceptMemory
from recurra.core.concepts.repository cimport Repository
from recurra.core.experts.recent cimport RecentExperts
from recurra.core.learners.learner cimport Learner
from recurra.core.learners.rhythm cimport Rhythm
from recurra.core.reading.context cimport Stamp


@cython.final
cdef class MReC(Learner):
    cdef Rhythm rhythm
    cdef RecentExperts recent
    cdef ConceptMemory memory
    cdef Repository repository
    cdef Table mixer
    cdef int weights_kept  # through the last rearrangement: words may have brought more experts
    cdef Table scores  # the standardised codes of the row in hand
    cdef Table evidence  # working space
    cdef public int planned_states  # the concept slots for which the budget was last divided

    cdef void recall(self, const uint8_t* stored, int classes, float* probabilities) noexcept
    cdef float learn_mixer(self, const uint8_t* stored, int64_t row, int label) noexcept
    cdef float learn_silence(self, const uint8_t* stored, int predicted, float diligence) noexcept
    cdef int confirm(self, const Stamp* stamp, int label) except -1
