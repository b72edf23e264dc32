"""The latest labelled rows: CVFDT's window, MReC's warning rows, and the candidates of exhaustive splits."""

cimport cython
from libc.stdint cimport INT16_MIN
from libc.string cimport memcpy

from recurra.core.base.arena cimport I16, U8, Arena
from recurra.core.base.code cimport Recoding


@cython.final
cdef class Ring(Part):
    COUNTERS = ("capacity", "count", "first")

    def __init__(self, Arena arena, Plan plan):
        super().__init__(arena, "ring")
        self.plan = plan
        self.codes = self.table("codes", I16)
        self.labels = self.table("labels", U8)

    def check_sizes(self):
        self.require(0 <= self.count <= self.capacity <= 1 << 20 and 0 <= self.first < max(1, self.capacity), "size")

    cdef int declare(self) except -1:
        self.codes.want(self.capacity, self.plan.width)
        self.labels.want(self.capacity, 1)
        return 0

    cdef int check(self) except -1:
        for place in range(self.count):
            self.require(self.label_at(place) < self.plan.classes, "label")
        return 0

    cdef int vacate(self) except -1:
        self.old_width = self.codes.columns
        if self.capacity != self.codes.rows:
            self.codes.rotate(self.first, self.codes.rows)
            self.labels.rotate(self.first, self.codes.rows)
            self.first = 0
        return 0

    cdef int settle(self) except -1:
        for column in range(self.old_width or self.plan.width, self.plan.width):
            mark_missing(self, column)
        return 0

    cdef void recode(self, const Recoding* change) noexcept:
        if change.erase:
            mark_missing(self, change.column)
        else:
            self.codes.recode(change, self.codes.rows)

    cdef void push(self, const int16_t* codes, int label) noexcept:
        if not self.capacity:
            return
        if self.count == self.capacity:
            self.drop()
        cdef int slot = (self.first + self.count) % self.capacity
        memcpy(self.codes.i16(slot), codes, self.codes.stride)
        self.labels.u8(0)[slot] = label
        self.count += 1

    cdef void drop(self) noexcept:
        self.first = (self.first + 1) % self.codes.rows
        self.count -= 1


cdef void mark_missing(Ring ring, int column) noexcept:
    cdef int slot
    for slot in range(ring.codes.rows):
        ring.codes.i16(slot)[column] = INT16_MIN
