cimport cython

from recurra.core.base.arena cimport Part, Table
from recurra.core.base.plan cimport Plan


@cython.final
cdef class Linear(Part):
    cdef Plan plan
    cdef Table weights  # a row a class
    cdef Table biases
    cdef public bint present  # a free concept slot takes no memory

    cdef void predict(self, const float* scores, float* probabilities) noexcept
    cdef void learn(self, const float* scores, const float* probabilities, int label, float step) noexcept
    cdef void clear(self) noexcept
