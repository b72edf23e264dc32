# Some users give a label only when the prediction is wrong. A model trained on those alone learns the noise.
#
# When nearly every label contradicts its prediction, a row that gets none becomes evidence too: a wrong
# prediction would have been corrected with some probability, the diligence, which is estimated as
# corrections over the errors that the model expected.

cimport cython
from libc.stdint cimport int64_t

from recurra.core.base.arena cimport Part
from recurra.core.base.plan cimport Plan


@cython.final
cdef class Corrections(Part):
    cdef Plan plan
    cdef public float suspicion  # log-odds that labels are corrections only
    cdef public float delay  # rows that a label may take
    cdef public float corrected, expected_errors  # both fade
    cdef public int64_t next_row  # the oldest that has not been judged

    cdef void note_label(self, bint contradicts, int64_t delay) noexcept
    cdef int64_t take_due_row(self) noexcept
    cdef void note_outcome(self, float confidence, bint corrected) noexcept
    cdef float diligence(self) noexcept
