"""Which concept is in force, and to which each recent label belonged."""

cimport cython
from libc.string cimport memcpy, memmove

from recurra.core.base.arena cimport F32, I16, I64, U8, U32, Arena
from recurra.core.base.code cimport Recoding
from recurra.core.base.numeric cimport index_of_max
from recurra.core.base.plan cimport MAX_STATES


@cython.final
cdef class Tracker(Part):
    COUNTERS = ("queued",)

    def __init__(self, Arena arena, Plan plan, Transitions transitions):
        super().__init__(arena, "tracker")
        self.plan = plan
        self.transitions = transitions
        self.beliefs = self.table("beliefs", F32)
        self.stayed = self.table("stayed", F32)
        self.stamps = self.table("stamps", U32)
        self.codes = self.table("codes", I16)
        self.labels = self.table("labels", U8)
        self.handles = self.table("handles", I64)

    cdef int declare(self) except -1:
        self.beliefs.want(LANDMARKS_END, self.plan.states)
        self.stayed.want(QUEUE, self.plan.states)
        self.stamps.want(LANDMARKS_END, sizeof(Stamp) // 4)
        self.codes.want(QUEUE, self.plan.width)
        self.labels.want(QUEUE, 1)
        self.handles.want(QUEUE, 1)
        return 0

    cdef int check(self) except -1:
        self.require(0 <= self.queued < QUEUE, "queue length")
        for index in range(self.queued):
            self.require(self.labels.u8(0)[index] < self.plan.classes, "label")
        for index in range(<int>LANDMARKS_END):
            self.require(0 <= self.stamp(index).row <= self.plan.rows, "row")
        return 0

    cdef void recode(self, const Recoding* change) noexcept:
        self.codes.recode(change, self.queued)

    cdef void expect(self, Landmark start, const Stamp* stamp, float* belief, float* stayed) noexcept:
        """Carry a landmark's belief to another place in the stream."""
        cdef const float* before = self.beliefs.f32(start)
        cdef float stay = self.transitions.between(self.stamp(start), stamp, belief)
        cdef int state
        for state in range(self.plan.states):
            belief[state] = stay * before[state] + (<float>1.000001 - stay) * belief[state]
            if stayed:
                stayed[state] = stay * before[state] / (belief[state] + <float>1e-20)

    cdef void push(self, const Stamp* stamp, const float* belief, const int16_t* codes, int label) noexcept:
        """Queue a label, whose row of `stayed` is filled in already."""
        place(self, self.queued, stamp, belief)
        place(self, FILTER, stamp, belief)
        if stamp.row + 300 >= self.stamp(ANCHOR).row:
            place(self, ANCHOR, stamp, belief)
        memcpy(self.codes.i16(self.queued), codes, self.codes.stride)
        self.labels.u8(0)[self.queued] = label
        self.queued += 1

    cdef void smooth(self, int* states, float* certainties) noexcept:
        """The likeliest state of each queued label, given all of them: a backward pass."""
        cdef float[MAX_STATES] belief
        cdef const float* stayed
        cdef float switched
        cdef int index, state
        memcpy(belief, self.beliefs.f32(self.queued - 1), self.beliefs.stride)
        for index in reversed(range(self.queued)):
            states[index] = index_of_max(belief, self.plan.states)
            certainties[index] = belief[states[index]]
            stayed = self.stayed.f32(index)
            switched = 1e-9
            for state in range(self.plan.states):
                switched += belief[state] * (1 - stayed[state])
            for state in range(self.plan.states if index else 0):
                belief[state] = belief[state] * stayed[state] + self.beliefs.f32(index - 1)[state] * switched

    cdef void drop(self, int count) noexcept:
        """Take the oldest labels off the queue."""
        self.queued -= count
        shift_up(self.beliefs, count, self.queued)
        shift_up(self.stayed, count, self.queued)
        shift_up(self.stamps, count, self.queued)
        shift_up(self.codes, count, self.queued)
        shift_up(self.labels, count, self.queued)
        shift_up(self.handles, count, self.queued)

    cdef void hand_over(self, int state, int heir) noexcept:
        """Give one state's probability to another, in the queue too."""
        cdef float* belief
        cdef int row
        for row in range(<int>LANDMARKS_END if state < self.beliefs.columns else 0):
            belief = self.beliefs.f32(row)
            if row < QUEUE and belief[state] > belief[heir]:
                self.stayed.f32(row)[heir] = self.stayed.f32(row)[state]
            belief[heir] += belief[state]
            belief[state] = 0


cdef inline void place(Tracker tracker, int row, const Stamp* stamp, const float* belief) noexcept:
    tracker.stamp(row)[0] = stamp[0]
    memcpy(tracker.beliefs.f32(row), belief, tracker.beliefs.stride)


cdef inline void shift_up(Table table, int first, int count) noexcept:
    memmove(table.u8(0), table.u8(first), count * table.stride)
