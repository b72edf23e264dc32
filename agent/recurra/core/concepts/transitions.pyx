"""The transition model of the concept filter."""

cimport cython
from libc.stdint cimport int32_t
from libc.stdlib cimport llabs

from recurra.core.base.arena cimport F32, Arena
from recurra.core.base.numeric cimport clamp, normalise, quick_exp
from recurra.core.base.plan cimport MAX_CONTEXT, MAX_STATES
from recurra.core.reading.context cimport FULL_CHANGE, VALUES

# Before there is evidence: a switch in a thousand rows, and at nine in ten changes of context.
cdef float ROW_RATE = 0.001
cdef float CHANGE_RATE = 2.3
# Where a switch leads. With context, these are episodes added to those that were seen.
cdef float NEW_ODDS = 0.35
cdef float UNSEEN_EPISODES = 0.4
cdef float NEW_EPISODES = 0.6


cdef enum Cause:
    SWITCHES
    EXPOSURE
    EPISODE  # how much of its count the present episode has earned
    CAUSE_FIELDS


@cython.final
cdef class Transitions(Part):
    def __init__(self, Arena arena, Plan plan):
        super().__init__(arena, "transitions")
        self.plan = plan
        self.live = self.scratch(F32)
        self.episodes = self.table("episodes", F32)
        self.causes = self.table("causes", F32)

    cdef int declare(self) except -1:
        self.live.want(1, MAX_STATES)
        self.episodes.want(self.plan.attributes * VALUES, self.plan.states)
        self.causes.want(self.plan.attributes + 1, CAUSE_FIELDS)
        return 0

    cdef float between(self, const Stamp* start, const Stamp* end, float* destinations) noexcept:
        """The chance of no switch between two stamps. Fills in where a switch would lead."""
        cdef float[MAX_STATES] here, anywhere
        cdef int cause, state, value, states = self.plan.states
        cdef float pressure = 0, concepts = 0
        cdef bint informed = False
        for cause in range(self.plan.attributes + 1):
            pressure += rate(self, cause) * mass(self, cause, start, end)
        for state in range(states):
            destinations[state] = self.live.f32(0)[state]
            concepts += destinations[state]
        destinations[<int>NEW] = max(concepts, <float>1) * NEW_ODDS

        for cause in range(self.plan.attributes):
            value = end.attributes[cause] % VALUES
            if not value:
                continue
            smooth(self, cause * VALUES + value, concepts, here)
            if informed:  # naive Bayes: a further attribute counts by how its value differs from all values
                smooth(self, cause * VALUES, concepts, anywhere)
                for state in range(1, states):
                    destinations[state] *= here[state] / (anywhere[state] + <float>1e-9)
            else:
                for state in range(states):
                    destinations[state] = here[state]
            informed = True
        normalise(destinations, states)
        # Short steps are the common case, and there the series is the more exact.
        return 1 / (1 + pressure * (1 + pressure / 2)) if pressure < 0.25 else quick_exp(-pressure)

    cdef void learn(self, const Stamp* start, int before, const Stamp* end, int after) noexcept:
        """Two labels in a row were settled on these concepts. `before` is NEW if the first one's is gone."""
        cdef float[MAX_STATES] destinations
        cdef float[MAX_CONTEXT + 1] chances
        cdef float* cause
        cdef float total = 1e-9, amount, share, speed, waited
        cdef int index
        self.between(start, end, destinations)
        for index in range(self.plan.attributes + 1):
            amount = rate(self, index) * mass(self, index, start, end)
            chances[index] = amount / (1 + amount / 2) if amount < 0.25 else 1 - quick_exp(-amount)
            total += chances[index]

        for index in range(self.plan.attributes + 1 if before != NEW else 0):
            cause = self.causes.f32(index)
            speed, amount = rate(self, index), mass(self, index, start, end)
            if after == before:  # a switch that led back to the same concept would have looked the same
                cause[<int>EXPOSURE] += min(amount, 3 / speed) * (1 - destinations[before])
                continue
            share = chances[index] / total
            waited = 1 / (2 / (amount + <float>1e-9) + speed / 2)  # about the expected mass before the switch
            cause[<int>SWITCHES] = cause[<int>SWITCHES] * <float>0.98 + share
            cause[<int>EXPOSURE] *= <float>0.98
            cause[<int>EXPOSURE] += share * waited + (1 - share) * min(amount, 3 / speed)

        for index in range(self.plan.attributes):
            count_episode(self, index, start, end, after, after != before)

    cdef void forget_value(self, int attribute, int value) noexcept:
        self.episodes.clear_row(attribute * VALUES + value)

    cdef void forget_state(self, int state, int heir) noexcept:
        cdef int row
        self.live.f32(0)[state] = 0
        for row in range(self.episodes.rows if state < self.episodes.columns else 0):
            if heir != NEW:
                self.episodes.f32(row)[heir] += self.episodes.f32(row)[state]
            self.episodes.f32(row)[state] = 0

    cdef int usual_value(self, int attribute, int state) noexcept:
        """The value under which a concept was seen most, or 0."""
        cdef int value, best = 0
        cdef float most = 0
        for value in range(1, VALUES):
            if self.episodes.f32(attribute * VALUES + value)[state] > most:
                best, most = value, self.episodes.f32(attribute * VALUES + value)[state]
        return best


cdef inline float rate(Transitions model, int index) noexcept:
    cdef const float* cause = model.causes.f32(index)
    if index < model.plan.attributes:
        return clamp((cause[<int>SWITCHES] + 1) / (cause[<int>EXPOSURE] + 1 / CHANGE_RATE), 0.001, 30)
    return clamp((cause[<int>SWITCHES] + 2) / (cause[<int>EXPOSURE] + 2 / ROW_RATE), ROW_RATE / 10, ROW_RATE * 4)


cdef inline float mass(Transitions model, int index, const Stamp* start, const Stamp* end) noexcept:
    if index == model.plan.attributes:
        return <float>llabs(end.row - start.row)
    cdef int32_t change = end.attributes[index] // VALUES * VALUES - start.attributes[index] // VALUES * VALUES
    return <float>llabs(change) / (FULL_CHANGE * VALUES)


cdef inline void smooth(Transitions model, int row, float concepts, float* shares) noexcept:
    cdef const float* episodes = model.episodes.f32(row)
    cdef int state
    for state in range(model.plan.states):
        shares[state] = model.live.f32(0)[state] * (episodes[state] + UNSEEN_EPISODES / max(concepts, <float>1))
    shares[<int>NEW] = NEW_EPISODES
    normalise(shares, model.plan.states)


cdef void count_episode(
    Transitions model, int attribute, const Stamp* start, const Stamp* end, int state, bint switched
) noexcept:
    """An episode earns its count of 1 over its first hundred rows, so a flicker earns little."""
    cdef float* earned = model.causes.f32(attribute) + <int>EPISODE
    cdef int row, other, value = end.attributes[attribute] % VALUES
    cdef float* episodes
    if switched or end.attributes[attribute] != start.attributes[attribute]:
        earned[0] = 0
    cdef float gain = min(<float>max(1, llabs(end.row - start.row)) / 100, 1 - earned[0])
    if not value or gain <= 0:
        return
    earned[0] += gain
    for row in range(2):  # the sum over all values, then the value's own
        episodes = model.episodes.f32(attribute * VALUES + row * value)
        episodes[state] += gain
        if episodes[state] > 32:  # old habits fade
            for other in range(model.plan.states):
                episodes[other] = episodes[other] / 2 if episodes[other] > <float>1e-3 else 0
