# A classic learner: some trees in a grove. By itself it is Naive Bayes or, given a splitter, one Hoeffding tree.
#
# It stores no evidence with a waiting row. A late label's row is predicted again, by the models as they now are.

from libc.stdint cimport int16_t

from recurra.core.base.arena cimport Table
from recurra.core.classic.gaussians cimport Gaussians
from recurra.core.classic.grove cimport Grove
from recurra.core.classic.ring cimport Ring
from recurra.core.classic.splitter cimport Splitter
from recurra.core.learners.learner cimport Learner
from recurra.core.reading.context cimport Stamp


cdef class Classic(Learner):
    cdef Gaussians gaussians
    cdef Grove grove
    cdef Ring ring
    cdef Splitter splitter  # None for Naive Bayes
    cdef Table column_scores  # working space
    cdef int wanted_ring  # rows, if the budget allows
    cdef int spare_profiles  # that one label may claim

    cdef int vote(self, const Stamp* stamp, float* probabilities) except -1  # on the row in hand
    cdef int teach(self, const Stamp* stamp, int label) except -1  # the row in hand, just voted on
    cdef int relieve(self) except -1  # free some profiles; returns whether that was possible
    cdef int drop_oldest(self) except -1  # of the ring's rows
    cdef void train(self, int root, int label) noexcept
