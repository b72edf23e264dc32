# The parts of a model. They all keep their tables in its one arena.

from libc.stdint cimport uint64_t

from recurra.core.base.arena cimport Arena
from recurra.core.base.events cimport Events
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


cdef class Assembly:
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

    cdef int assemble(self, Py_ssize_t budget, tuple context, tuple text, uint64_t seed, str learner) except -1
    cdef int refit(self) except -1
    cdef int require_default(self, str purpose) except -1
