"""Votes of the nearest recent rows, at three horizons."""

cimport cython
from libc.math cimport sqrtf
from libc.stdint cimport int16_t, int32_t
from libc.string cimport memcpy

from recurra.core.base.arena cimport F32, I16, Arena
from recurra.core.base.numeric cimport LANES
from recurra.core.base.plan cimport MAX_FOCUS, SCAN_BLOCK
from recurra.core.experts.focus cimport REACH


cdef enum:
    FAR = 32767  # beyond any real distance
    VOTERS = 5

cdef struct Lanes:
    # For each lane: its nearest row so far, and the age of that row's block.
    int16_t[SCAN_BLOCK] distances, ages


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

    cdef void vote_near(self, const float* point, float* votes, int stride) noexcept:
        """Add to `votes[class * stride]` for the newest 32 rows, and to the next cell for the newest NEAR_ROWS."""
        cdef Lanes lanes
        cdef int rows = min(<int>NEAR_ROWS, self.ring.count)
        cdef const int16_t* newest = measure(self, point, rows)
        open_lanes(&lanes, newest)
        cast_votes(self.ring, &lanes, votes, stride)
        keep_nearest(&lanes, newest, rows)
        cast_votes(self.ring, &lanes, votes + 1, stride)

    cdef void vote_far(self, const float* point, float* votes) noexcept:
        """Add to `votes[class]`, for the whole ring."""
        cdef Lanes lanes
        cdef const int16_t* newest = measure(self, point, self.ring.count)
        open_lanes(&lanes, newest)
        keep_nearest(&lanes, newest, self.ring.count)
        cast_votes(self.ring, &lanes, votes, 1)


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


cdef inline void open_lanes(Lanes* lanes, const int16_t* newest) noexcept:
    cdef int lane
    for lane in range(SCAN_BLOCK):
        lanes.distances[lane] = newest[lane - SCAN_BLOCK]
        lanes.ages[lane] = 0


cdef inline void keep_nearest(Lanes* lanes, const int16_t* newest, int rows) noexcept:
    """Of equally near rows, the newer stays."""
    cdef Lanes kept = lanes[0]  # a copy, which the compiler knows to be apart from the distances
    cdef const int16_t* distances
    cdef int block, lane
    cdef int16_t age
    for block in range(1, (rows + SCAN_BLOCK - 1) // SCAN_BLOCK):
        distances = newest - (block + 1) * SCAN_BLOCK
        age = block * SCAN_BLOCK
        for lane in range(SCAN_BLOCK):
            kept.ages[lane] = max(kept.ages[lane], <int16_t>(age & -(distances[lane] < kept.distances[lane])))
            kept.distances[lane] = min(kept.distances[lane], distances[lane])
    lanes[0] = kept


cdef inline void cast_votes(Exemplars ring, const Lanes* lanes, float* votes, int stride) noexcept:
    cdef int16_t[SCAN_BLOCK] distances, ages
    cdef int16_t distance, age
    cdef int rank, lane
    cdef float closest = 1, ratio
    for lane in range(SCAN_BLOCK):
        distances[lane] = lanes.distances[lane]
        ages[lane] = lanes.ages[lane] + (SCAN_BLOCK - 1 - lane)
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
