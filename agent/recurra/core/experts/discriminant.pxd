# Linear discriminant analysis on the focus. It allows for correlated sensors, which no other expert does,
# and needs few labels. The shared covariance is refitted now and then; the class centres follow every label.

cimport cython

from recurra.core.base.arena cimport Part, Table
from recurra.core.base.plan cimport Plan
from recurra.core.experts.exemplars cimport Exemplars
from recurra.core.experts.focus cimport Focus


@cython.final
cdef class Discriminant(Part):
    cdef Plan plan
    cdef Focus focus
    cdef Table whitening  # row j: what coordinate j adds to the whitened point
    cdef Table centres  # whitened; a row a class
    cdef Table counts

    cdef void refit(self, Exemplars ring) noexcept
    cdef void whiten(self, const float* point, float* whitened) noexcept
    cdef void vote(self, const float* whitened, float* votes, int stride) noexcept
    cdef void learn(self, const float* whitened, int label) noexcept
