# Linear discriminant analysis on the focus. It allows for correlated sensors, which no other expert does,
# and needs few labels. The shared covariance is refitted now and then; the class centres follow every label.

cimport cython

from recurra.core.arena cimport Part, Table
from recurra.core.exemplars cimport Exemplars
from recurra.core.focus cimport Focus
from recurra.core.plan cimport Plan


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
