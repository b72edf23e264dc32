# When concepts switch, and to which: the context-concept history and the learned switch rates.
#
# A switch has a cause: the passing of rows, or a change of one context attribute. Each cause has a rate,
# estimated as switches credited to it over its exposure, so a context that means nothing soon costs nothing.

cimport cython

from recurra.core.base.arena cimport Part, Table
from recurra.core.base.plan cimport Plan
from recurra.core.reading.context cimport Stamp


cdef enum:
    NEW = 0  # the state "something new"; a stored concept's state is its slot, from 1


@cython.final
cdef class Transitions(Part):
    cdef Plan plan
    cdef Table live  # 1 for each state that holds a concept
    cdef Table episodes  # a row for each attribute's each value, a column a state; value 0 sums the others
    cdef Table causes  # a row an attribute, then one for the passing rows

    cdef float between(self, const Stamp* start, const Stamp* end, float* destinations) noexcept
    cdef void learn(self, const Stamp* start, int before, const Stamp* end, int after) noexcept
    cdef void forget_value(self, int attribute, int value) noexcept
    cdef void forget_state(self, int state, int heir) noexcept
    cdef int usual_value(self, int attribute, int state) noexcept
