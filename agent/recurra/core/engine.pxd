# The way of a row and of a label through the parts of a model. `Model` is its Python face.

from libc.stdint cimport int64_t, uint64_t

from recurra.core.admission cimport Admission
from recurra.core.arena cimport Arena
from recurra.core.community cimport Community
from recurra.core.context cimport Context
from recurra.core.corrections cimport Corrections
from recurra.core.documents cimport Documents
from recurra.core.events cimport Events
from recurra.core.features cimport FeatureTable
from recurra.core.labels cimport ClassTable
from recurra.core.learner cimport Learner
from recurra.core.mrec cimport MReC
from recurra.core.novelty cimport Novelty
from recurra.core.numeric cimport CLASS_ROOM
from recurra.core.plan cimport Plan
from recurra.core.scales cimport Scales
from recurra.core.waiting cimport Waiting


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
