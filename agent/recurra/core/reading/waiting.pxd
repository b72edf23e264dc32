# The newest rows, kept until their labels come, each with the experts' evidence as it was at its prediction.
# The mixer must learn from that: evidence worked out when the label arrives would be fresher than any
# prediction ever has.

cimport cython
from libc.stdint cimport int64_t, uint64_t

from recurra.core.base.arena cimport Part, Table
from recurra.core.base.plan cimport Plan
from recurra.core.reading.context cimport Stamp


cdef enum Note:
    LABELLED
    KNOWN_CLASSES  # those for which the row has evidence
    PREDICTED  # the class
    CONFIDENCE  # in 255ths
    NOTES


@cython.final
cdef class Waiting(Part):
    cdef Plan plan
    cdef Table keys  # a hash of the row's id or, without one, of its values
    cdef Table codes
    cdef Table evidence
    cdef Table stamps  # the context attributes
    cdef Table handles  # of the rows' words
    cdef Table notes
    # A hash index. Each holds a slot + 1, or 0; a chain runs from the newest row to older ones.
    cdef Table heads, links
    cdef bint keeps_evidence  # a byte for each class's each expert
    cdef public int count
    cdef public int cursor  # the slot after the newest row's

    cdef int add(self, uint64_t key, const Stamp* stamp) noexcept
    cdef int find(self, uint64_t key, bint unlabelled) noexcept
    cdef int slot_of_row(self, int64_t row) noexcept
    cdef void read_stamp(self, int slot, Stamp* stamp) noexcept


cdef uint64_t id_key(object id) except 0
