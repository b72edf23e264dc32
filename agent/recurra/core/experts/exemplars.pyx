"""A ring of labelled rows that keeps room for every class."""

cimport cython
from libc.string cimport memcpy

from recurra.core.base.arena cimport I16, U8, U16, Arena
from recurra.core.base.code cimport Recoding
from recurra.core.base.numeric cimport random_below
from recurra.core.base.plan cimport MAX_EXEMPLARS

cdef int SCARCE_ROWS = 48  # a class with no more rows than this loses none


@cython.final
cdef class Exemplars(Part):
    COUNTERS = ("capacity", "count", "cursor", "kept")

    def __init__(self, Arena arena, str name, Plan plan, float lasting_share):
        super().__init__(arena, name)
        self.plan = plan
        self.lasting_share = lasting_share
        self.codes = self.table("codes", I16)
        self.labels = self.table("labels", U8)
        self.class_counts = self.scratch(U16)

    def check_sizes(self):
        self.require(0 <= self.count <= self.capacity <= MAX_EXEMPLARS, "count")
        self.require(0 <= self.kept <= self.count, "kept")
        self.require(self.cursor == self.count or 0 <= self.cursor < self.count == self.capacity, "cursor")

    cdef int declare(self) except -1:
        self.codes.want(self.capacity, self.plan.width)
        self.labels.want(self.capacity, 2)
        self.class_counts.want(1, self.plan.class_room)
        return 0

    cdef int filled_rows(self, Table table) noexcept:
        return max(0, min(self.count, table.rows))

    cdef int check(self) except -1:
        for slot in range(self.count):
            self.require(self.label_at(slot) < self.plan.classes, "label")
        return 0

    cdef int vacate(self) except -1:
        """Put the rows in order, and drop the oldest that need not be kept."""
        cdef int slot, label, survivors = 0, excess = self.count - self.capacity
        if self.capacity == self.codes.rows:
            return 0
        self.codes.rotate(self.cursor, self.count)
        self.labels.rotate(self.cursor, self.count)
        for slot in range(self.count):
            label = self.label_at(slot)
            if excess > 0 and not is_scarce(self, label):
                self.class_counts.u16(0)[label] -= 1
                excess -= 1
            else:
                self.codes.copy_row(slot, survivors)
                self.labels.copy_row(slot, survivors)
                survivors += 1
        self.count = self.cursor = survivors
        self.kept = 0
        return 0

    cdef int settle(self) except -1:
        cdef int slot
        self.class_counts.clear()
        for slot in range(self.count):
            self.class_counts.u16(0)[self.label_at(slot)] += 1
        return 0

    cdef void recode(self, const Recoding* change) noexcept:
        self.codes.recode(change, self.count)

    cdef void clear(self) noexcept:
        self.count = self.cursor = self.kept = 0
        self.class_counts.clear()

    cdef int add(self, const int16_t* codes, int label, bint surprising) noexcept:
        """Returns the row's slot."""
        self.moved_to = -1
        self.class_counts.u16(0)[label] += 1
        if self.count < self.capacity:
            self.count += 1
        else:
            if self.cursor == self.capacity:
                self.cursor = 0
            free_cursor_slot(self)
        memcpy(self.codes.i16(self.cursor), codes, self.codes.stride)
        self.labels.u8(self.cursor)[0] = label
        self.labels.u8(self.cursor)[1] = surprising
        self.cursor += 1
        return self.cursor - 1


cdef inline bint is_scarce(Exemplars ring, int label) noexcept:
    """Scarce rows fill at most half the ring, so there is always another to drop."""
    cdef int count = ring.class_counts.u16(0)[label]
    return count <= SCARCE_ROWS and count * 2 * ring.plan.classes <= ring.capacity


cdef void free_cursor_slot(Exemplars ring) noexcept:
    """Drop the row that is leaving the newest stretch or, if that one lasts, the reserve's row at the cursor."""
    cdef int oldest, victim, room = <int>(ring.capacity * ring.lasting_share)
    cdef bint needed = is_scarce(ring, ring.label_at(ring.cursor)), scarce, lasts
    while True:
        victim = oldest = (ring.cursor + ring.kept) % ring.capacity
        scarce = is_scarce(ring, ring.label_at(oldest))
        lasts = scarce or random_below(&ring.plan.dice, 10) < (5 if ring.labels.u8(oldest)[1] else 1)
        if lasts and ring.kept < room or scarce and needed:
            ring.kept = (ring.kept + 1) % ring.capacity
            continue
        if not needed and (lasts or ring.kept > room):
            victim = ring.cursor
            ring.kept -= not lasts
        break
    ring.class_counts.u16(0)[ring.label_at(victim)] -= 1
    if victim != ring.cursor:
        ring.codes.copy_row(ring.cursor, victim)
        ring.labels.copy_row(ring.cursor, victim)
        ring.moved_to = victim
