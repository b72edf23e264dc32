# The way of a row and of a label through the parts of a model. `Model` is its Python face.

from libc.stdint cimport int64_t, uint64_t

from recurra.core.base.arena cimport Arena
from recurra.core.base.events cimport Events
from recurra.core.base.numeric cimport CLASS_ROOM
from recurra.core.base.plan cimport Plan
from recurra.core.experts.documents cimport Documents
from recurra.core.learners.corrections cimport Corrections
from recurra.core.learners.learner cimport Learner
from recurra.core.learners.mrec cimport MReC
from recurra.core.reading.admission cimport Admission
from recurra.core.reading.context cimport Context
from recurra.core.reading.features cimport FeatureTable
from recurra.core.reading.labels cimport ClassTable
from recurra.core.reading.novelty cimport Novelty
from recurra.core.reading.scales cimport Scales
from recurra.core.reading.waiting cimport Waiting
from recurra.core.sharing.community cimport Community


cdef class Engine:
    cdef Arena arena
    cdef Plan plan
    cdef Events events
    cdef FeatureTable feature_table
    cdef Admission admission
    cdef ClassTable class_table
    cdef Scales scales
    cdef Context context_table
    cdef Documents documents
    cdef Waiting waiting
    cdef Learner learner

    # Only with the default learner; otherwise None.
    cdef Novelty novelty
    cdef Corrections corrections
    cdef MReC mrec
    cdef Community community

    # The last prediction.
    cdef object prediction
    cdef readonly double confidence
    cdef list candidates  # the labels that it chose among
    cdef int candidate_count
    cdef float[CLASS_ROOM] shares  # their probabilities

    cdef int assemble(self, Py_ssize_t budget, tuple context, tuple text, uint64_t seed, str learner) except -1
    cdef int take_row(self, dict row, uint64_t key) except -1
    cdef int find_waiting(self, uint64_t key, bint unlabelled) noexcept
    cdef int check_label(self, int label, object given) except -1
    cdef int learn_waiting(self, int slot, int label, object given) except -1
    cdef int learn_from_history(self, dict row, int64_t number, int label, object given) except -1
    cdef int refit(self) except -1
