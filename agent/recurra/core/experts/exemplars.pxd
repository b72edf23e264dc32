# A ring of labelled rows. The newest stand behind the cursor, in strict order of arrival. A row that grows too
# old for that stretch may last longer, in a reserve just ahead of the cursor: always if its class is scarce,
# often if its label was a surprise, and now and then otherwise. So the ring spans far more than its length.

cimport cython
from libc.stdint cimport int16_t

from recurra.core.base.arena cimport Part, Table
from recurra.core.base.plan cimport Plan


cdef inline bint is_surprise(float probability) noexcept nogil:
    return probability < <float>0.8


@cython.final
cdef class Exemplars(Part):
    cdef Plan plan
    cdef Table codes
    cdef Table labels  # and whether the label was a surprise
    cdef float lasting_share  # of the capacity, for the reserve
    cdef Table class_counts
    cdef public int capacity  # the owner sets it, before a rearrangement
    cdef public int count
    cdef public int cursor  # the slot that the next row takes
    cdef public int kept  # rows in the reserve
    cdef int moved_to  # where the last `add` moved an older row, or -1

    cdef int add(self, const int16_t* codes, int label, bint surprising) noexcept
    cdef void clear(self) noexcept

    cdef inline int slot_at(self, int age) noexcept:
        """Age 0 is the newest row."""
        cdef int slot = self.cursor - 1 - age
        return slot + self.count if slot < 0 else slot

    cdef inline int label_at(self, int slot) noexcept:
        return self.labels.u8(0)[2 * slot]
