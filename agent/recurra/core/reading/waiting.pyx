"""The ring of rows that await a label."""

cimport cython
from cpython.long cimport PyLong_AsLongLongAndOverflow, PyLong_CheckExact
from libc.stdint cimport uint32_t

from recurra.core.base.arena cimport I16, I64, U8, U32, U64, Arena
from recurra.core.base.code cimport Recoding
from recurra.core.base.numeric cimport scramble
from recurra.core.base.text cimport hash_bytes, hash_text


@cython.final
cdef class Waiting(Part):
    COUNTERS = ("count", "cursor")

    def __init__(self, Arena arena, Plan plan, bint keeps_evidence):
        super().__init__(arena, "waiting")
        self.plan = plan
        self.keeps_evidence = keeps_evidence
        self.keys = self.table("keys", U64)
        self.codes = self.table("codes", I16)
        self.evidence = self.table("evidence", U8)
        self.stamps = self.table("stamps", U32)
        self.handles = self.table("handles", I64)
        self.heads = self.scratch(U32)
        self.links = self.scratch(U32)
        self.notes = self.table("notes", U8)

    cdef int declare(self) except -1:
        cdef int rows = self.plan.waiting_rows
        self.keys.want(rows, 1)
        self.codes.want(rows, self.plan.width)
        self.evidence.want(rows, self.plan.class_room * self.plan.experts() * self.keeps_evidence)
        self.stamps.want(rows, self.plan.attributes)
        self.handles.want(rows, self.plan.word_slots > 0)
        self.heads.want(1, rows // 4 + 1)
        self.links.want(1, rows)
        self.notes.want(rows, NOTES)
        return 0

    cdef int filled_rows(self, Table table) noexcept:
        return max(0, min(self.count, table.rows))

    cdef int check(self) except -1:
        self.require(0 <= self.count <= min(self.plan.waiting_rows, self.plan.rows), "count")
        self.require(self.cursor == self.count or 0 < self.cursor < self.count == self.plan.waiting_rows, "cursor")
        for slot in range(self.count):
            self.require(self.notes.u8(slot)[<int>PREDICTED] < max(1, self.plan.classes), "prediction")
        return 0

    cdef int vacate(self) except -1:
        cdef Table table
        cdef int kept = min(self.count, self.plan.waiting_rows)
        if self.handles.columns != self.handles.wanted_columns:  # words come or go, and their experts with them
            for slot in range(self.count):
                self.notes.u8(slot)[<int>KNOWN_CLASSES] = 0
        if self.count and self.keys.rows != self.plan.waiting_rows:
            for table in self.saved_tables.values():
                table.rotate((self.cursor + self.count - kept) % self.count, self.count)
            self.count = self.cursor = kept
        return 0

    cdef int settle(self) except -1:
        cdef int age
        self.heads.clear()
        for age in reversed(range(self.count)):
            link(self, self.slot_of_row(self.plan.rows - 1 - age))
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
        link(self, slot)
        for attribute in range(self.plan.attributes):
            self.stamps.u32(slot)[attribute] = stamp.attributes[attribute]
        return slot

    cdef int find(self, uint64_t key, bint unlabelled) noexcept:
        """The slot of the newest row with this key, or -1."""
        cdef uint32_t* next = head_of(self, key)
        cdef int slot, age = -1
        while next[0]:
            slot = next[0] - 1
            if age_of(self, slot) <= age or head_of(self, self.keys.u64(0)[slot]) != head_of(self, key):
                break  # a newer row has taken that slot, so all older ones are gone too
            age = age_of(self, slot)
            if self.keys.u64(0)[slot] != key:
                next = self.links.u32(0) + slot
            elif unlabelled and self.notes.u8(slot)[<int>LABELLED]:
                next[0] = self.links.u32(0)[slot]  # or a run of equal rows would be passed again and again
            else:
                return slot
        return -1

    cdef int slot_of_row(self, int64_t row) noexcept:
        cdef int64_t age = self.plan.rows - 1 - row
        return (self.cursor - 1 - age + self.count) % self.count if 0 <= age < self.count else -1

    cdef void read_stamp(self, int slot, Stamp* stamp) noexcept:
        cdef int attribute
        stamp.row = self.plan.rows - 1 - age_of(self, slot)
        for attribute in range(8):
            stamp.attributes[attribute] = self.stamps.u32(slot)[attribute] if attribute < self.plan.attributes else 0


cdef uint64_t id_key(object id) except 0:
    """17 and "17" are the same id."""
    cdef char[20] digits
    cdef int overflow = 0, start = sizeof(digits)
    cdef int64_t number = PyLong_AsLongLongAndOverflow(id, &overflow) if PyLong_CheckExact(id) else -1
    if number < 0:
        return scramble(hash_text(str(id))) | 1
    while number or start == sizeof(digits):
        start -= 1
        digits[start] = c"0" + number % 10
        number //= 10
    return scramble(hash_bytes(digits + start, sizeof(digits) - start)) | 1


cdef inline int age_of(Waiting waiting, int slot) noexcept:
    return waiting.cursor - 1 - slot + (waiting.count if slot >= waiting.cursor else 0)


cdef inline uint32_t* head_of(Waiting waiting, uint64_t key) noexcept:
    return waiting.heads.u32(0) + (((key >> 32) * <uint64_t>waiting.heads.columns) >> 32)


cdef inline void link(Waiting waiting, int slot) noexcept:
    cdef uint32_t* head = head_of(waiting, waiting.keys.u64(0)[slot])
    waiting.links.u32(0)[slot] = head[0]
    head[0] = slot + 1
