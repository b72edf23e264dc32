# What the engine asks of a learner. The engine reads and codes the rows, keeps them until their labels come,
# and owns the tables of features, classes and context.

from libc.stdint cimport int16_t, int64_t, uint8_t

from recurra.core.base.arena cimport Part, Table
from recurra.core.base.effort cimport Effort
from recurra.core.base.plan cimport Plan
from recurra.core.concepts.catalogue cimport Catalogue
from recurra.core.reading.context cimport Stamp
from recurra.core.reading.scales cimport Scales


cdef class Learner(Part):
    cdef Plan plan
    cdef Scales scales
    cdef Catalogue catalogue  # None if it stores no concepts
    cdef Effort effort
    cdef readonly str strategy
    cdef Table probabilities  # of the last prediction
    cdef Table row_codes  # the row to learn
    cdef int64_t predicted_row  # the row whose working results are all still valid, or -1

    cdef int set_strategy(self, str name) except -1
    cdef int fit_budget(self) except -1  # rearrange the arena after a change of features, classes or budget
    # Fill in `probabilities`. Returns whether it stored evidence, to be handed back with the label.
    cdef int predict(self, const int16_t* codes, const Stamp* stamp, uint8_t* stored) except -1
    # Learn the row in `row_codes`, whose label had the probability `expected`.
    cdef int learn(self, const Stamp* stamp, int label, float expected) except -1
    cdef const float* usefulness(self, int state) noexcept  # of each column, to a concept; to the whole for NEW
    cdef float belief_in(self, int state) noexcept
