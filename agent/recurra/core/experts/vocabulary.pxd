# MReC-DFS: a model over words, or over the names in sparse rows, with an unbounded vocabulary in bounded memory.
#
# Each word that has a slot keeps its count in each class. These give its chi-square score, and feed a Naive Bayes
# vote; a weight for each class feeds a linear vote. The selector sets a threshold: a word below it gives up its slot
# when a newcomer needs one. A word can only be in one bucket of WAYS slots, so the work for a row follows the
# words in it, not the vocabulary.

cimport cython
from libc.stdint cimport int64_t, uint32_t

from recurra.core.base.arena cimport Part, Table
from recurra.core.base.plan cimport Plan


cdef enum:
    WAYS = 8
    MAX_WORDS = 2048  # in a bag
    SPELLING_BYTES = 16


cdef enum Selector:
    ADAPTIVE  # the threshold is a percentile of the present scores, which rises as the table fills
    BEST  # it is the score of the Nth best word
    FIXED


cdef struct Bag:
    # The distinct words of a row.
    const uint32_t* keys
    int count
    int* slots  # working space: two rows of `room`, for the concepts and for the recent experts
    int room


@cython.final
cdef class Vocabulary(Part):
    cdef Plan plan
    cdef bint spelled  # it keeps the words' text, for display
    cdef Table keys  # 0 in a free slot
    cdef Table entries  # a row a slot: the Entry fields, then a weight and a count for each class
    cdef Table spellings
    cdef Table totals  # a row for each Total
    cdef public int slots  # the owner sets it, before a rearrangement
    cdef public float threshold
    cdef public int64_t labels
    cdef tuple evacuated  # the tables' contents, while the number of slots changes

    cdef int find(self, uint32_t key) noexcept
    cdef void vote(self, Bag bag, float* linear, float* bayes) noexcept
    cdef void learn(self, Bag bag, const float* linear, int label) noexcept
    cdef void clear(self) noexcept
    cdef int evacuate_to(self, Vocabulary other) except -1
    cdef list best_keys(self, int count)
    cdef int selected(self) noexcept
