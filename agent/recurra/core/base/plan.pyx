"""How the budget is divided among waiting rows, recent experts and concepts."""

cimport cython

from recurra.core.base.arena cimport Arena
from recurra.core.base.numeric cimport LANES, MAX_CLASSES, round_up, scramble

cdef int MAX_WIDTH = 32768  # a tree node holds its column in 15 bits
cdef int USUAL_ROWS = 2048  # more than these cost time and gain little
cdef int USUAL_LEAVES = 128
cdef int RECENT_TREES = 8  # more add nothing to the concepts' own


cdef int rows_within(double size, int row_bytes, int least, int most) noexcept:
    """In steps of 3 to 6%, so that a small change elsewhere seldom makes a table change its size."""
    cdef int rows = <int>max(<double>least, min(<double>most, size / row_bytes)), step = 1
    while 32 * step <= rows:
        step *= 2
    return rows - rows % step


@cython.final
cdef class Plan(Part):
    COUNTERS = (
        "columns", "width", "classes", "class_room", "name_bytes", "label_bytes", "states",
        "waiting_rows", "recent_rows", "focus_width", "recent_trees", "recent_leaves",
        "concept_rows", "concept_trees", "concept_leaves", "rows", "labels", "dice",
        "sparse", "selector", "selector_limit", "stored_words", "word_slots", "concept_word_slots",
    )

    def __init__(self, Arena arena, int attributes, uint64_t seed):
        super().__init__(arena, "plan")
        self.width = LANES
        self.class_room = 2
        self.name_bytes = self.label_bytes = 16
        self.attributes = attributes
        self.states = 1
        self.dice = scramble(seed)

    cdef int max_width(self) noexcept:
        """Leaves room for a few hundred rows, and for linear models of all the classes."""
        cdef Py_ssize_t room = self.arena.capacity - 16384 - 2048 * self.attributes
        room = room // 2 if self.has_text or self.sparse else room
        return min(MAX_WIDTH, room // max(1024, 48 * self.class_room) // LANES * LANES)

    cdef int max_classes(self) noexcept:
        return min(<int>MAX_CLASSES, self.arena.capacity // 8192 * 2)

    cdef void divide_budget(self, double spare) noexcept:
        """Share out the bytes that the fixed tables leave. Concepts get what these shares leave in turn."""
        cdef int row_bytes = 2 * self.width
        cdef bint words = self.has_text or self.sparse
        # Labels are often a hundred rows late, so wide rows take a larger share rather than fall below that.
        cdef int note_bytes = 4 * self.attributes + (25 if words else 17)
        cdef int waiting_bytes = row_bytes + self.experts() * self.class_room + note_bytes
        cdef double waiting_share = min(0.2, 0.04 + self.arena.capacity / 12e6)
        self.waiting_rows = max(
            rows_within(waiting_share * spare / (1 + 4 * words), waiting_bytes, 16, 1 << 20),
            rows_within(0.35 * spare, waiting_bytes, 16, 128),
        )
        spare -= <double>self.waiting_rows * waiting_bytes
        spare -= divide_for_words(self, spare)

        # The recent rows make way for concepts, as these turn up.
        cdef double recent_share = max(0.42, 0.63 - 0.03 * max(0, self.states - 2))
        self.focus_width = min(self.width, <int>MAX_FOCUS)
        self.recent_rows = rows_within(recent_share * spare, row_bytes + 2 * self.focus_width + 16, 64, USUAL_ROWS)
        self.recent_rows -= self.recent_rows % SCAN_BLOCK
        self.concept_rows = rows_within(0.1 * spare, row_bytes + 2, 32, USUAL_ROWS)

        cdef int leaf_bytes = 13 + 2 * round_up(self.class_room, 4)
        cdef int leaves = rows_within(0.12 * spare, leaf_bytes, 64, RECENT_TREES * USUAL_LEAVES)
        self.recent_trees, self.recent_leaves = RECENT_TREES, leaves // RECENT_TREES
        leaves = rows_within(0.04 * spare, leaf_bytes, 32, MAX_TREES * USUAL_LEAVES)
        self.concept_trees = MAX_TREES if leaves >= 1024 else 8 if leaves >= 256 else 4
        self.concept_leaves = leaves // self.concept_trees

    def check_sizes(self):
        self.require(LANES <= self.width <= MAX_WIDTH and self.width % LANES == 0, "width")
        self.require(0 <= self.columns <= self.width, "columns")
        self.require(0 <= self.classes <= self.class_room and 2 <= self.class_room <= MAX_CLASSES, "classes")
        self.require(16 <= self.name_bytes <= 256 and 16 <= self.label_bytes <= 512, "name lengths")
        self.require(1 <= self.states <= MAX_STATES, "states")
        self.require(1 <= self.waiting_rows <= 1 << 20, "waiting_rows")
        self.require(64 <= self.recent_rows <= MAX_EXEMPLARS and self.recent_rows % SCAN_BLOCK == 0, "recent_rows")
        self.require(16 <= self.concept_rows <= MAX_EXEMPLARS, "concept_rows")
        self.require(self.focus_width == min(self.width, <int>MAX_FOCUS), "focus_width")
        for trees, leaves in (self.recent_trees, self.recent_leaves), (self.concept_trees, self.concept_leaves):
            self.require(4 <= trees <= MAX_TREES and trees % 4 == 0 and 2 <= leaves <= MAX_LEAVES, "forest size")
        cdef bint words = self.has_text or self.sparse
        self.require(1024 * words <= self.stored_words <= words << 24, "stored_words")
        self.require(words <= self.word_slots <= words << 24, "word slots")
        self.require(8 * words <= self.concept_word_slots <= words << 24, "word slots")
        self.require(self.concept_word_slots % 8 == 0 and 0 <= self.selector <= 2, "selector")
        self.require(self.rows >= 0 and self.labels >= 0, "counts")


cdef double divide_for_words(Plan plan, double spare) noexcept:
    """Returns the bytes that it set aside."""
    cdef int slot_bytes = 12 + 8 * plan.class_room
    if not (plan.has_text or plan.sparse):
        plan.stored_words = plan.word_slots = plan.concept_word_slots = 0
        return 0
    plan.stored_words = min(1 << 22, plan.arena.capacity // 24)  # one of the fixed tables
    plan.word_slots = 8 * rows_within(0.66 * spare, 8 * (slot_bytes + 16), 1, 1 << 17)
    plan.concept_word_slots = 8 * rows_within(0.05 * spare, 8 * slot_bytes, 1, 1 << 14)
    return 0.85 * spare
