# The experts on the recent past: a linear model, a forest, nearest neighbours, a discriminant and the words.

cimport cython
from libc.stdint cimport int16_t, int64_t, uint16_t

from recurra.core.base.arena cimport Part, Table
from recurra.core.base.effort cimport Effort
from recurra.core.base.plan cimport MAX_FOCUS, MAX_TREES, Plan
from recurra.core.experts.discriminant cimport Discriminant
from recurra.core.experts.documents cimport Documents
from recurra.core.experts.exemplars cimport Exemplars
from recurra.core.experts.focus cimport Focus
from recurra.core.experts.forest cimport Forest
from recurra.core.experts.grower cimport Grower
from recurra.core.experts.linear cimport Linear
from recurra.core.experts.neighbours cimport Neighbours


cdef enum Expert:
    LINEAR
    FOREST
    NEWEST_NEIGHBOURS
    NEAR_NEIGHBOURS
    FAR_NEIGHBOURS  # the near ones stand in, unless these could change the answer
    CONCEPTS
    LAST_LABEL
    DISCRIMINANT
    WORD_WEIGHTS
    WORD_COUNTS


@cython.final
cdef class RecentExperts(Part):
    cdef Plan plan
    cdef Grower grower
    cdef Documents documents
    cdef Exemplars ring
    cdef Linear linear
    cdef Forest forest
    cdef Focus focus
    cdef Neighbours neighbours
    cdef Discriminant discriminant
    cdef Table importances
    cdef public int64_t grown_labels  # when a tree was last regrown
    cdef public int64_t focused_labels  # when the focus was last chosen

    # What `vote` found, for a label that follows at once.
    cdef Table opinions  # the linear model's probabilities, then the words' two votes
    cdef uint16_t[MAX_TREES] leaves
    cdef float[MAX_FOCUS] point, whitened

    cdef void follow_plan(self) noexcept
    cdef void refit(self) noexcept
    cdef void grow(self, const Effort* effort) noexcept
    cdef void vote(self, const int16_t* codes, const float* scores, const Effort* effort, float* votes) noexcept
    cdef void learn(
        self, const int16_t* codes, const float* scores, int label, bint voted, bint surprised, const Effort* effort
    ) noexcept
