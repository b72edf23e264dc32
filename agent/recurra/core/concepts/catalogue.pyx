"""The records of stored concepts, and the choice of one to discard."""

from recurra.core.base.arena cimport U8, Arena
from recurra.core.base.plan cimport MAX_STATES
from recurra.core.concepts.transitions cimport NEW

cdef int TITLE_BYTES = 64
cdef double FADING_ROWS = 20_000  # idle for this long, a concept is half as likely to return


cdef class Record(Part):
    COUNTERS = ("id", "labels", "episodes", "last_row", "pinned", "accuracy")

    def __init__(self, Arena arena, str name):
        super().__init__(arena, name)
        self.title = self.table("title", U8)

    def check_sizes(self):
        self.require(self.id >= 0 and self.labels >= 0 and self.episodes >= 0, "counts")

    cdef int declare(self) except -1:
        self.title.want(1, TITLE_BYTES)
        return 0

    cdef void absorb_record(self, Record other) noexcept:
        self.labels += other.labels
        self.episodes += other.episodes
        self.last_row = max(self.last_row, other.last_row)
        if other.title.u8(0)[0]:
            self.title.write_text(0, other.title.read_text(0))


cdef class Catalogue(Part):
    COUNTERS = ("last_id", "active", "settled")

    def __init__(self, Arena arena, Transitions transitions, Events events):
        super().__init__(arena, "repository")
        self.plan = transitions.plan
        self.transitions = transitions
        self.events = events
        self.slots = [None]

    cdef int check(self) except -1:
        live = self.live_states()
        self.require(len(self.slots) == self.plan.states, "slots")
        self.require(self.active in [NEW, *live] and self.settled in [NEW, *live], "active concept")
        self.require(all([self.record(state).id <= self.last_id for state in live]), "ids")
        return 0

    cdef int settle(self) except -1:
        self.transitions.live.clear()
        for state in self.live_states():
            self.transitions.live.f32(0)[<int>state] = 1
        return 0

    cdef Record new_record(self, str name):
        return Record(self.arena, name)

    cdef int open_slots(self, int states) except -1:
        self.require(1 <= states <= MAX_STATES, "slots")
        while len(self.slots) < states:
            self.slots.append(self.new_record(f"concept{len(self.slots)}"))
        self.plan.states = states
        return 0

    cdef int free_slot(self, int most) except -1:
        """A state for one more concept, or NEW if pinned ones leave no room. A rearrangement must follow."""
        if len(self.live_states()) >= most and not self.discard_one(NEW, False):
            return NEW
        free = [state for state in range(1, self.plan.states) if not self.record(state).id]
        cdef int slot = free[0] if free else self.plan.states
        self.open_slots(max(self.plan.states, slot + 1))
        return slot

    cdef list live_states(self):
        return [state for state in range(1, len(self.slots)) if self.record(state).id]

    cdef int state_of(self, object id) except -1:
        for state in self.live_states():
            if self.record(state).id == id:
                return state
        raise ValueError(f"there is no concept {id}")

    cdef double utility(self, int state) noexcept:
        """The cost of learning it again, times the chance that it returns."""
        cdef Record record = self.record(state)
        cdef double skill = max(0.02, record.accuracy - 1.0 / max(2, self.plan.classes))
        cdef double idle = max(0, self.plan.rows - record.last_row)
        return min(record.labels, 2000) * skill * (record.episodes + 0.5) / (idle + FADING_ROWS)

    cdef int remove(self, int state, int heir) except -1:
        """Free a slot. Its place in the context history goes to `heir`."""
        self.record(state).id = self.record(state).pinned = 0
        self.transitions.forget_state(state, heir)
        self.active = heir if self.active == state else self.active
        self.settled = heir if self.settled == state else self.settled
        return 0

    cdef int discard_one(self, int spared, bint even_pinned) except -1:
        """Discard the least useful concept, and say whether there was one. Pinned and active ones go last."""
        cdef Record record
        ranking = []
        for state in self.live_states():
            record = self.record(state)
            if state != spared and (even_pinned or not (record.pinned or record.id <= self.spared_id)):
                worth = record.id if self.oldest_first else self.utility(state)
                ranking.append((record.pinned, state == self.active, worth, state))
        if not ranking:
            return False
        state = min(ranking)[3]
        record = self.record(state)
        self.events.emit(
            "concept_discarded",
            {
                "concept": record.id,
                "utility": round(self.utility(state), 4),
                "labels": record.labels,
                "idle_rows": self.plan.rows - record.last_row,
            },
        )
        self.remove(state, NEW)
        return True
