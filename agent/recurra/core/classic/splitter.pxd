# Chooses splits by information gain, once the Hoeffding bound says that the best column is the best.

cimport cython

from recurra.core.base.arena cimport Part, Table
from recurra.core.base.numeric cimport CLASS_ROOM
from recurra.core.base.plan cimport Plan
from recurra.core.classic.grove cimport Grove
from recurra.core.classic.ring cimport Ring


cdef struct Split:
    int column  # -1 for none
    double threshold, gain
    double second_gain  # of the next best column
    double present_gain  # of the split that the node has now
    double bound
    double entropy  # of the node, times its rows
    double[2][CLASS_ROOM] sides  # the classes' counts in the two children


@cython.final
cdef class Splitter(Part):
    cdef Plan plan
    cdef Grove grove
    cdef Ring ring  # for exhaustive splits; None for Gaussian ones
    cdef Table places, order  # working space for those
    cdef int grace
    cdef double delta, tie

    cdef void learn(self, int root, int label) noexcept
    cdef void try_leaf(self, int root, int leaf, bint windowed) noexcept
    cdef void find(self, int root, int node, Split* best) noexcept
    cdef void divide(self, int node, const Split* split, bint windowed) noexcept
