"""The `unfamiliar_input` event."""

cimport cython
from libc.math cimport fabsf
from libc.stdint cimport int32_t
from libc.string cimport memcpy

from recurra.core.base.arena cimport I16, Arena
from recurra.core.base.code cimport Recoding


cdef enum:
    SAMPLING = 4  # one row in this many is looked at, until one is strange
    STRANGE_RUN = 3  # fewer strange rows than this are a glitch
    QUIET_ROWS = 256  # no event at the start of a stream, or soon after another
    STEPS = 16  # of distance, in a deviation

cdef float LEAST_RADIUS = 0.5


@cython.final
cdef class Novelty(Part):
    COUNTERS = ("count", "strange_rows", "quiet_until", "radius")

    def __init__(self, Arena arena, Plan plan, Scales scales, FeatureTable features, Events events):
        super().__init__(arena, "novelty")
        self.plan = plan
        self.scales = scales
        self.features = features
        self.events = events
        self.prototypes = self.table("prototypes", I16)
        self.quiet_until = QUIET_ROWS
        self.radius = LEAST_RADIUS

    cdef int declare(self) except -1:
        self.prototypes.want(max(8, min(32, 1024 // self.plan.width)), self.plan.width)
        return 0

    cdef int check(self) except -1:
        self.require(0 <= self.count < self.prototypes.rows and 0 <= self.strange_rows < STRANGE_RUN, "counts")
        return 0

    cdef int settle(self) except -1:
        self.count = min(self.count, self.prototypes.rows - 1)
        return 0

    cdef void recode(self, const Recoding* change) noexcept:
        self.prototypes.recode(change, self.count)

    cdef int observe(self, const int16_t* codes) except -1:
        cdef int index, nearest = 0
        cdef float distance, least = 1e9
        if self.plan.rows % SAMPLING and not self.strange_rows:
            return 0
        for index in range(self.count):
            distance = distance_between(self, codes, self.prototypes.i16(index))
            if distance <= self.radius:
                self.strange_rows = 0
                return 0
            if distance < least:
                nearest, least = index, distance
        if least > self.radius * 1.5 + min(self.radius, <float>1) and self.plan.rows >= self.quiet_until and self.count:
            self.strange_rows += 1
            if self.strange_rows < STRANGE_RUN:
                return 0
            report(self, codes, self.prototypes.i16(nearest), least)
        self.strange_rows = 0
        memcpy(self.prototypes.i16(self.count), codes, self.prototypes.stride)
        self.count += 1
        if self.count == self.prototypes.rows:
            drop_nearest(self)
        return 0


cdef inline float distance_between(Novelty novelty, const int16_t* one, const int16_t* other) noexcept:
    cdef const float* precisions = novelty.scales.precisions()
    cdef int column
    cdef int32_t largest = 0  # whole steps, because a maximum of integers vectorises
    for column in range(novelty.plan.width & ~7):
        largest = max(largest, <int32_t>(fabsf(<float>(one[column] - other[column])) * precisions[column] * STEPS))
    return <float>largest / STEPS


cdef void drop_nearest(Novelty novelty) noexcept:
    """Of the two nearest prototypes one goes, and the radius grows to cover it."""
    cdef int one, other, victim = 0
    cdef float distance, least = 1e9
    for one in range(novelty.count):
        for other in range(one):
            distance = distance_between(novelty, novelty.prototypes.i16(one), novelty.prototypes.i16(other))
            if distance < least:
                victim, least = one, distance
    novelty.count -= 1
    novelty.prototypes.copy_row(novelty.count, victim)
    novelty.radius = max(LEAST_RADIUS, least * <float>1.25)  # the slack keeps this quadratic step rare


cdef int report(Novelty novelty, const int16_t* codes, const int16_t* nearest, float distance) except -1:
    cdef const float* precisions = novelty.scales.precisions()
    gaps = [abs(codes[column] - nearest[column]) * precisions[column] for column in range(novelty.plan.width)]
    novelty.quiet_until = novelty.plan.rows + QUIET_ROWS
    return novelty.events.emit(
        "unfamiliar_input",
        {
            "feature": novelty.features.column_name(gaps.index(max(gaps))),
            "deviations": round(distance, 1),
            "usual_deviations": round(novelty.radius, 1),
        },
    )
