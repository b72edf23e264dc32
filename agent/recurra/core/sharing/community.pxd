# The peers as one adviser, mixed with the device's own answer.
#
# Peers tend to make the same mistake on the same kind of row: one person's walk looks like another's stairs.
# So the latest local labels are kept with the vote that the peers gave on them, and a row that draws a
# similar vote hears an echo of those labels. One label then corrects a whole kind of row.
#
# Classes that only peers know come after the local ones, and never enter the learner.

cimport cython
from libc.stdint cimport int16_t

from recurra.core.base.arena cimport Part, Table
from recurra.core.base.plan cimport Plan
from recurra.core.learners.mrec cimport MReC
from recurra.core.reading.context cimport Stamp
from recurra.core.reading.labels cimport ClassTable
from recurra.core.sharing.pools cimport Pools


@cython.final
cdef class Community(Part):
    cdef Plan plan
    cdef MReC learner
    cdef ClassTable class_table
    cdef Pools pools
    cdef list labels  # the local classes, then the foreign
    cdef bint active  # some slot is taken
    cdef bint seating  # a peer's tables are not filled in yet
    cdef Table titles  # a row a slot
    cdef Table echo_votes  # label n is in row n % ECHOES; square roots, in 255ths
    cdef Table echo_rows
    cdef Table mixer
    cdef Table evidence, probabilities
    cdef public bint echoes_outdated  # the peers or the classes have changed

    cdef void start_mixer(self) noexcept
    cdef int bind(self) except -1
    cdef int predict(self, const int16_t* codes, const Stamp* stamp, const float* local) except -1
    cdef int learn(self, const int16_t* codes, const Stamp* stamp, const float* local, int label) except -1
