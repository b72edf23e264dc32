"""Votes of the nearest recent rows, at three horizons."""

cimport cython
from libc.math cimport sqrtf
from libc.stdint cimport int16_t, int32_t
from libc.string cimport memcpy

from recurra.core.base.arena cimport F32, I16, Arena
from recurra.core.base.numeric cimport LANES, round_up
from recurra.core.base.plan cimport MAX_FOCUS, SCAN_BLOCK
from recurra.core.experts.focus cimport REACH


cdef enum:
    FAR = 32767  # beyond any real distance
    VOTERS = 5


@cython.final
cdef class Neighbours(Part):
    def __init__(self, Arena arena, Plan plan, Focus focus, Exemplars ring):
        super().__init__(arena, "neighbours")
        self.plan = plan
        self.focus = focus
        self.ring = ring
        self.weights = self.table("weights", F32)
        self.blocks = self.scratch(I16)
        self.distances = self.scratch(I16)

    cdef int declare(self) except -1:
        self.weights.want(1, self.plan.focus_width)
        self.blocks.want(self.plan.recent_rows // SCAN_BLOCK, (self.plan.focus_width + 1) * SCAN_BLOCK)
        self.distances.want(1, 2 * self.plan.recent_rows + SCAN_BLOCK)
        return 0

    cdef int check(self) except -1:
        for index in range(self.plan.focus_width):
            self.require(0 <= self.weights.f32(0)[index] <= FAR // (2 * REACH), "weight")
        self.outdated = True
        return 0

    cdef int settle(self) except -1:
        cdef int slot
        for slot in range(self.ring.count if self.outdated else 0):
            self.copy_row(slot)
        self.outdated = False
        return 0

    cdef void reweigh(self, const float* importances) noexcept:
        """Follow a new focus."""
        cdef float* weights = self.weights.f32(0)
        cdef int index, count = self.focus.count
        cdef float mean = 1e-9, total = 0
        self.weights.clear()
        for index in range(count):
            weights[index] = importances[self.focus.columns.u16(0)[index]]
            mean += weights[index] / count
        for index in range(count):
            weights[index] = sqrtf(weights[index] / mean + <float>0.01)
            weights[index] *= sqrtf(weights[index])
            total += weights[index]
        for index in range(count):  # so that no distance reaches FAR
            weights[index] *= (FAR - MAX_FOCUS) / (2 * REACH * total)
        for index in range(self.ring.count):
            self.copy_row(index)

    cdef void place(self, int slot, const float* point) noexcept:
        cdef int16_t[MAX_FOCUS] steps
        cdef int16_t* cell = self.blocks.i16(slot // SCAN_BLOCK) + slot % SCAN_BLOCK
        cdef int index
        cell[0] = weigh(self, point, steps)
        for index in range(self.focus.count):
            cell[(index + 1) * SCAN_BLOCK] = steps[index]

    cdef void copy_row(self, int slot) noexcept:
        cdef float[MAX_FOCUS] point
        self.focus.project(self.ring.codes.i16(slot), point)
        self.place(slot, point)

    cdef void vote(self, const float* point, const Effort* effort, float* votes, int stride) noexcept:
        """Add to `votes[class * stride + horizon]`, for the newest 32 rows, the newest 256, and all in reach."""
        cdef int16_t[SCAN_BLOCK] nearest, ages
        cdef int lane, horizon, start = 0, end, rows = min(effort.reach, self.ring.count)
        cdef const int16_t* newest = measure(self, point, rows)
        for lane in range(SCAN_BLOCK):
            nearest[lane] = FAR
            ages[lane] = 0
        for horizon in range(3):
            end = min(rows, SCAN_BLOCK if horizon == 0 else 256 if horizon == 1 else rows)
            keep_nearest(newest, start, end, nearest, ages)
            start = round_up(end, SCAN_BLOCK)
            if horizon != 1 or not effort.frugal:
                cast_votes(self.ring, nearest, ages, votes + horizon, stride)


cdef inline int16_t weigh(Neighbours search, const float* point, int16_t* steps) noexcept:
    """A point's weighted coordinates, none negative. Returns their sum."""
    cdef const float* weights = search.weights.f32(0)
    cdef int index
    cdef int16_t total = 0
    for index in range(search.plan.focus_width & ~7):
        steps[index] = <int16_t><int32_t>((point[index] + REACH) * weights[index])
        total += steps[index]
    return total


cdef const int16_t* measure(Neighbours search, const float* point, int rows) noexcept:
    """Distances to the newest `rows` rows. That of age `a` stands at `result[-1 - a]`; a block of FAR follows."""
    cdef int16_t[MAX_FOCUS] steps
    cdef int16_t[MAX_FOCUS][LANES] spread
    cdef int16_t total = weigh(search, point, steps)
    cdef int16_t* distances = search.distances.i16(0) + SCAN_BLOCK
    cdef int index, lane, cursor = search.ring.cursor, count = search.ring.count
    for index in range(search.focus.count):
        for lane in range(LANES):
            spread[index][lane] = steps[index]
    # The slots behind the cursor are written one lap on, which unrolls the ring.
    measure_slots(search, &spread[0][0], total, count + cursor - rows, count, distances)
    measure_slots(search, &spread[0][0], total, max(0, cursor - rows), cursor, distances + count)
    distances += count + cursor
    for lane in range(SCAN_BLOCK):
        distances[lane - rows - SCAN_BLOCK] = FAR
    return distances


cdef void measure_slots(
    Neighbours search, const int16_t* spread, int16_t total, int start, int end, int16_t* distances
) noexcept:
    cdef int16_t[SCAN_BLOCK] overlap
    cdef const int16_t* sums
    cdef const int16_t* column
    cdef int block, index, part, lane, count = search.focus.count
    if start >= end:
        return
    for block in range(start // SCAN_BLOCK, (end + SCAN_BLOCK - 1) // SCAN_BLOCK):
        sums = search.blocks.i16(block)
        for lane in range(SCAN_BLOCK):
            overlap[lane] = 0
        for index in range(count):
            column = sums + (index + 1) * SCAN_BLOCK
            for part in range(SCAN_BLOCK // LANES):
                for lane in range(LANES):
                    overlap[part * LANES + lane] += min(column[part * LANES + lane], spread[index * LANES + lane])
        for lane in range(SCAN_BLOCK):
            overlap[lane] = sums[lane] + total - 2 * overlap[lane]
        memcpy(distances + block * SCAN_BLOCK, overlap, sizeof(overlap))


cdef inline void keep_nearest(const int16_t* newest, int start, int end, int16_t* nearest, int16_t* ages) noexcept:
    """Of equally near rows, the newer stays."""
    cdef const int16_t* distances
    cdef int block, lane
    cdef int16_t age
    for block in range(start // SCAN_BLOCK, (end + SCAN_BLOCK - 1) // SCAN_BLOCK):
        distances = newest - (block + 1) * SCAN_BLOCK
        age = block * SCAN_BLOCK
        for lane in range(SCAN_BLOCK):
            ages[lane] = max(ages[lane], <int16_t>(age & -(distances[lane] < nearest[lane])))
            nearest[lane] = min(nearest[lane], distances[lane])


cdef inline void cast_votes(
    Exemplars ring, const int16_t* nearest, const int16_t* block_ages, float* votes, int stride
) noexcept:
    cdef int16_t[SCAN_BLOCK] distances, ages
    cdef int16_t distance, age
    cdef int rank, lane
    cdef float closest = 1, ratio
    for lane in range(SCAN_BLOCK):
        distances[lane] = nearest[lane]
        ages[lane] = block_ages[lane] + (SCAN_BLOCK - 1 - lane)
    for rank in range(min(<int>VOTERS, ring.count)):
        distance = age = FAR
        for lane in range(SCAN_BLOCK):
            distance = min(distance, distances[lane])
        for lane in range(SCAN_BLOCK):
            age = min(age, <int16_t>(ages[lane] | (FAR & -(distances[lane] != distance))))
        for lane in range(SCAN_BLOCK):
            distances[lane] = FAR if ages[lane] == age else distances[lane]
        if age >= ring.count:
            break
        if rank == 0:
            closest = max(<float>distance, <float>0) + 1
        ratio = closest / (max(<float>distance, <float>0) + 1)
        ratio *= ratio
        ratio *= ratio
        ratio *= ratio  # the eighth power: distances in many dimensions are all much alike
        votes[ring.label_at(ring.slot_at(age)) * stride] += ratio / (<float>1 + <float>0.3 * rank)
