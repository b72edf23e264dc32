"""The base of every learner."""

from recurra.core.base.arena cimport F32, I16, Arena
from recurra.core.base.plan cimport MAX_TREES

STRATEGIES = {
    "full": Effort(trees=MAX_TREES, patience=1, scouting=2, frugal=False, active_only=False),
    "saver": Effort(trees=8, patience=8, scouting=0.1, frugal=True, active_only=False),
    "survival": Effort(trees=8, patience=8, scouting=0.1, frugal=True, active_only=True),
}


cdef class Learner(Part):
    def __init__(self, Arena arena, str name, Scales scales):
        super().__init__(arena, name)
        self.plan = scales.plan
        self.scales = scales
        self.set_strategy("full")
        self.probabilities = self.table("probabilities", F32)
        self.row_codes = self.scratch(I16)

    cdef int declare(self) except -1:
        self.probabilities.want(1, self.plan.class_room)
        self.row_codes.want(1, self.plan.width)
        return 0

    cdef int settle(self) except -1:
        self.predicted_row = -1
        return 0

    cdef int set_strategy(self, str name) except -1:
        if name not in STRATEGIES:
            raise ValueError(f"there is no strategy {name!r}; choose from: {', '.join(STRATEGIES)}")
        self.strategy, self.effort = name, STRATEGIES[name]
        self.predicted_row = -1
        return 0

    cdef int fit_budget(self) except -1:
        raise NotImplementedError

    cdef int predict(self, const int16_t* codes, const Stamp* stamp, uint8_t* stored) except -1:
        raise NotImplementedError

    cdef int learn(self, const Stamp* stamp, int label, float expected) except -1:
        raise NotImplementedError

    cdef const float* usefulness(self, int state) noexcept:
        return NULL

    cdef float belief_in(self, int state) noexcept:
        return state == self.catalogue.active
