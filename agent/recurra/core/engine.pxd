# The way of a row and of a label through the parts of a model. `Model` is its Python face.

from libc.stdint cimport int64_t, uint64_t

from recurra.core.assembly cimport Assembly
from recurra.core.base.numeric cimport CLASS_ROOM


cdef class Engine(Assembly):
    # The last prediction.
    cdef object prediction
    cdef readonly double confidence
    cdef list candidates  # the labels that it chose among
    cdef int candidate_count
    cdef float[CLASS_ROOM] shares  # their probabilities

    cdef int take_row(self, dict row, uint64_t key) except -1
    cdef int find_waiting(self, uint64_t key, bint unlabelled) noexcept
    cdef int learn_waiting(self, int slot, int label, object given) except -1
    cdef int learn_from_history(self, dict row, int64_t number, int label, object given) except -1
