"""The ring of rows that await a label."""

cimport cython

from recurra.core.arena cimport I16, I64, U8, U32, U64, Arena
from recurra.core.code cimport Recoding
from recurra.core.plan cimport EXPERTS


@cython.final
cdef class Waiting(Part):
    COUNTERS = ("count", "cursor")

    def __init__(self, Arena arena, Plan plan):
        super().__init__(arena, "waiting")
        self.plan = plan
        self.keys = self.table("keys", U64)
        self.codes = self.table("codes", I16)
        self.evidence = self.table("evidence", U8)
        self.stamps = self.table("stamps", U32)
        self.handles = self.table("handles", I64)
        self.notes = self.table("notes", U8)

    cdef int declare(self) except -1:
        cdef int rows = self.plan.waiting_rows
        self.keys.want(rows, 1)
        self.codes.want(rows, self.plan.width)
        self.evidence.want(rows, self.plan.class_room * EXPERTS)
        self.stamps.want(rows, self.plan.attributes)
        self.handles.want(rows, self.plan.word_slots > 0)
        self.notes.want(rows, NOTES)
        return 0

    cdef int check(self) except -1:
        self.require(0 <= self.count <= min(self.plan.waiting_rows, self.plan.rows), "count")
        self.require(self.cursor == self.count or 0 < self.cursor < self.count == self.plan.waiting_rows, "cursor")
        for slot in range(self.count):
            self.require(self.notes.u8(slot)[<int>PREDICTED] < max(1, self.plan.classes), "prediction")
        return 0

    cdef int vacate(self) except -1:
        cdef Table table
        cdef int kept = min(self.count, self.plan.waiting_rows)
        if self.count and self.keys.rows != self.plan.waiting_rows:
            for table in self.saved_tables.values():
                table.rotate((self.cursor + self.count - kept) % self.count, self.count)
            self.count = self.cursor = kept
        return 0

    cdef void recode(self, const Recoding* change) noexcept:
        self.codes.recode(change, self.count)

    cdef int add(self, uint64_t key, const Stamp* stamp) noexcept:
        """Returns the slot of the stream's next row. The caller fills in its codes, evidence and notes."""
        cdef int attribute, slot = self.cursor if self.cursor < self.keys.rows else 0
        self.cursor = slot + 1
        self.count = max(self.count, self.cursor)
        self.keys.u64(0)[slot] = key
        self.notes.u32(0)[slot] = 0
        for attribute in range(self.plan.attributes):
            self.stamps.u32(slot)[attribute] = stamp.attributes[attribute]
        return slot

    cdef int find(self, uint64_t key, bint unlabelled) noexcept:
        """The slot of the newest row with this key, or -1."""
        cdef int slot = search(self, key, unlabelled, 0, self.cursor)
        return slot if slot >= 0 else search(self, key, unlabelled, self.cursor, self.count)

    cdef int slot_of_row(self, int64_t row) noexcept:
        cdef int64_t age = self.plan.rows - 1 - row
        return (self.cursor - 1 - age + self.count) % self.count if 0 <= age < self.count else -1

    cdef void read_stamp(self, int slot, Stamp* stamp) noexcept:
        cdef int attribute, age = self.cursor - 1 - slot
        stamp.row = self.plan.rows - 1 - (age if age >= 0 else age + self.count)
        for attribute in range(8):
            stamp.attributes[attribute] = self.stamps.u32(slot)[attribute] if attribute < self.plan.attributes else 0


cdef inline int search(Waiting waiting, uint64_t key, bint unlabelled, int start, int end) noexcept:
    cdef const uint64_t* keys = waiting.keys.u64(0)
    cdef int slot
    for slot in reversed(range(start, end)):
        if keys[slot] == key and not (unlabelled and waiting.notes.u8(slot)[<int>LABELLED]):
            return slot
    return -1
