# The sizes that the parts of a model share. The first group follows the stream; the second is derived
# from it and from the budget.

cimport cython
from libc.stdint cimport int64_t, uint64_t

from recurra.core.base.arena cimport Part


cdef enum:
    PLAIN_EXPERTS = 8  # inputs of the main mixer
    EXPERTS = 12  # with those on words, padded to a multiple of 4
    MAX_TREES = 16
    MAX_LEAVES = 256
    MAX_CONTEXT = 8  # context attributes
    MAX_STATES = 32  # "something new", then the stored concepts
    MAX_FOCUS = 32  # columns that the neighbour search and the discriminant look at
    SCAN_BLOCK = 32  # rows that the search compares at a time
    MAX_EXEMPLARS = 4096


@cython.final
cdef class Plan(Part):
    cdef public int columns  # feature columns handed out
    cdef public int width  # room for columns: a multiple of LANES
    cdef public int classes
    cdef public int class_room
    cdef public int name_bytes, label_bytes  # room for the longest of each
    cdef int attributes  # of the context
    cdef public int states  # 1 + concept slots opened
    cdef bint has_text  # some field is declared to hold text
    cdef public bint sparse  # rows have turned out to be bags of names
    cdef public int selector
    cdef public float selector_limit

    cdef public int stored_words, word_slots, concept_word_slots  # 0 without words
    cdef public int waiting_rows, recent_rows, focus_width
    cdef public int recent_trees, recent_leaves
    cdef public int concept_rows, concept_trees, concept_leaves

    cdef public int64_t rows, labels  # seen so far
    cdef public uint64_t dice  # state of the random generator

    cdef int max_width(self) noexcept
    cdef int max_classes(self) noexcept
    cdef void divide_budget(self, double spare) noexcept

    cdef inline int experts(self) noexcept:
        return EXPERTS if self.has_text or self.sparse else PLAIN_EXPERTS
