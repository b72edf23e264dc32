# A hidden-Markov filter over the stored concepts and "something new", with a queue of unsettled labels.
#
# A label moves the filter at once, but waits in the queue before it trains a concept: the labels after it
# show which concept it belonged to. The filter follows labels in their order of arrival, backwards in time
# if need be. Predictions start from the anchor, the filter as it stood at the newest labelled rows.

cimport cython
from libc.stdint cimport int16_t

from recurra.core.base.arena cimport Part, Table
from recurra.core.base.plan cimport Plan
from recurra.core.concepts.transitions cimport Transitions
from recurra.core.reading.context cimport Stamp


cdef enum:
    QUEUE = 32


cdef enum Landmark:
    FILTER = 32  # rows of `beliefs` and `stamps` after the queue's
    ANCHOR
    SETTLED  # the label that left the queue last
    LANDMARKS_END


@cython.final
cdef class Tracker(Part):
    cdef Plan plan
    cdef Transitions transitions
    cdef Table beliefs  # each state's probability just after the label
    cdef Table stayed  # for each state: the chance that, being in it at this label, there was no switch
    cdef Table stamps
    cdef Table codes
    cdef Table labels
    cdef Table handles  # of the rows' words
    cdef public int queued

    cdef void expect(self, Landmark start, const Stamp* stamp, float* belief, float* stayed) noexcept
    cdef void push(self, const Stamp* stamp, const float* belief, const int16_t* codes, int label) noexcept
    cdef void smooth(self, int* states, float* certainties) noexcept
    cdef void drop(self, int count) noexcept
    cdef void hand_over(self, int state, int heir) noexcept

    cdef inline Stamp* stamp(self, int row) noexcept:
        return <Stamp*>self.stamps.i64(row)
