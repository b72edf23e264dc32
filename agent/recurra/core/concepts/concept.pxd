# One stored concept: a linear model, a forest and a vocabulary, mixed, with the rows to regrow the forest from.

cimport cython
from libc.stdint cimport int16_t, int64_t, uint16_t

from recurra.core.base.arena cimport Table
from recurra.core.base.effort cimport Effort
from recurra.core.base.plan cimport Plan
from recurra.core.concepts.catalogue cimport Record
from recurra.core.experts.documents cimport Documents
from recurra.core.experts.exemplars cimport Exemplars
from recurra.core.experts.forest cimport Forest
from recurra.core.experts.grower cimport Grower
from recurra.core.experts.linear cimport Linear
from recurra.core.experts.vocabulary cimport Vocabulary
from recurra.core.reading.scales cimport Scales


@cython.final
cdef class Concept(Record):
    cdef int slot  # in the repository
    cdef Plan plan
    cdef Scales scales
    cdef Grower grower
    cdef Documents documents
    cdef Linear linear
    cdef Vocabulary vocabulary  # its own words
    cdef Forest forest
    cdef Exemplars exemplars
    cdef Table mixer
    cdef Table importances
    cdef Table class_labels  # labels learned, by class
    cdef Table probabilities  # from the last `predict`

    cdef int expected_rows  # between `open` and `start`
    cdef public int64_t grown_row, grown_labels  # when a tree was last regrown
    cdef public int64_t compared_labels  # when it was last compared with the others
    cdef public float fit  # recent mean probability of the true class, before learning it

    cdef void open(self, int64_t id, int expected_rows) noexcept
    cdef void start(self) noexcept
    cdef void close(self) noexcept
    cdef const float* predict(self, const int16_t* codes, const float* scores, int trees) noexcept
    cdef void learn(self, const int16_t* codes, const float* scores, int label, const Effort* effort) noexcept
    cdef void grow(self, const Effort* effort) noexcept
    cdef void grow_stumps(self) noexcept
