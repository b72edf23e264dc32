"""The sufficient statistics of Naive Bayes and of a Hoeffding tree's nodes."""

cimport cython
from libc.math cimport fabsf, sqrtf
from libc.stdint cimport uint64_t

from recurra.core.base.arena cimport F32, U8, U16, Arena
from recurra.core.base.code cimport CODE_UNIT, Recoding, from_code
from recurra.core.base.numeric cimport clamp, dot, quick_log

cdef float USUAL_VARIANCE = 0.4  # of a column, in its own unit; it stands in until a class has two readings
cdef float LEAST_VARIANCE = 1e-5  # a few steps of a code, squared
cdef float LARGEST_TERM = 1e4  # so that one wild reading leaves precision for the others
# A Gaussian never forgets, so a reading thousands of deviations out counts as missing, as the code INT16_MIN does.
cdef float WILD_CODE = 12 * CODE_UNIT


@cython.final
cdef class Gaussians(Part):
    COUNTERS = ("capacity",)

    def __init__(self, Arena arena, Plan plan, FeatureTable features, Scales scales):
        super().__init__(arena, "gaussians")
        self.plan, self.features, self.scales = plan, features, scales
        self.counts = self.table("counts", F32)
        self.means = self.table("means", F32)
        self.variances = self.table("variances", F32)
        self.lows = self.table("lows", F32)
        self.highs = self.table("highs", F32)
        self.taken = self.scratch(U8)
        self.values = self.scratch(F32)
        self.present = self.scratch(F32)
        self.numeric = self.scratch(F32)
        self.terms = self.scratch(F32)
        self.categories = self.scratch(U16)

    def check_sizes(self):
        self.require(0 <= self.capacity < 65535, "capacity")

    cdef int declare(self) except -1:
        cdef Table table
        for table in self.saved_tables.values():
            table.want(self.capacity, self.plan.width)
        for table in self.values, self.present, self.numeric, self.terms, self.categories:
            table.want(1, self.plan.width)
        self.taken.want(1, self.capacity)
        return 0

    cdef int check(self) except -1:
        cdef Py_ssize_t cell
        for cell in range(<Py_ssize_t>self.capacity * self.plan.width):
            if self.counts.f32(0)[cell] < 0 or self.variances.f32(0)[cell] < 0:
                self.require(False, "statistics")
        return 0

    cdef void recode(self, const Recoding* change) noexcept:
        cdef int row, column = change.column
        cdef double far, wild = from_code(WILD_CODE)
        if self.is_category(column) and not change.erase:
            return
        for row in range(self.counts.rows):
            far = abs(self.means.f32(row)[column] * change.gain + change.shift)
            far += sqrtf(self.variances.f32(row)[column]) * change.gain  # a wild first reading shows only now
            if change.erase or not self.counts.f32(row)[column] or not far < wild:
                self.counts.f32(row)[column] = self.means.f32(row)[column] = self.variances.f32(row)[column] = 0
                continue
            self.means.f32(row)[column] = rescaled(self.means.f32(row)[column], change.gain, change.shift)
            self.lows.f32(row)[column] = rescaled(self.lows.f32(row)[column], change.gain, change.shift)
            self.highs.f32(row)[column] = rescaled(self.highs.f32(row)[column], change.gain, change.shift)
            self.variances.f32(row)[column] = min(1e12, self.variances.f32(row)[column] * change.gain * change.gain)

    cdef void take_up(self, const int16_t* codes) noexcept:
        """At the tables' width, not the plan's: CVFDT forgets rows between a widening and its rearrangement."""
        cdef float* values = self.values.f32(0)
        cdef float* present = self.present.f32(0)
        cdef float* numeric = self.numeric.f32(0)
        cdef int column, block, width = self.values.columns & ~7
        cdef float code, wild = WILD_CODE
        for column in range(width):
            code = codes[column]
            present[column] = numeric[column] = 1 if fabsf(code) < wild else 0
            values[column] = clamp(from_code(code), -1e6, 1e6) * present[column]
        self.category_count = 0
        for block in range(width >> 3):
            if not (<const uint64_t*>self.features.is_category.data)[block]:
                continue
            for column in range(8 * block, 8 * block + 8):
                if self.is_category(column) and present[column]:
                    values[column], numeric[column] = self.value_of(codes, column), 0
                    self.categories.u16(0)[self.category_count] = column
                    self.category_count += values[column] != 0

    cdef float value_of(self, const int16_t* codes, int column) noexcept:
        if self.is_category(column):
            return self.scales.decode(column, codes[column]) > 0.5
        return clamp(from_code(codes[column]), -1e6, 1e6)

    cdef int claim(self) noexcept:
        """The lowest free profile, emptied, or 0."""
        if self.used >= self.capacity:
            return 0
        while self.taken.u8(0)[self.first_free]:
            self.first_free += 1
        self.taken.u8(0)[self.first_free] = True
        self.used += 1
        self.counts.clear_row(self.first_free)
        self.means.clear_row(self.first_free)
        self.variances.clear_row(self.first_free)
        return self.first_free + 1

    cdef void release(self, int profile) noexcept:
        self.taken.u8(0)[profile - 1] = False
        self.used -= 1
        self.first_free = min(self.first_free, profile - 1)

    cdef int move_down(self, int profile) noexcept:
        """Move a profile to the lowest free place, of which there must be one."""
        cdef Table table
        cdef int target = self.claim()
        for table in self.saved_tables.values():
            table.copy_row(profile - 1, target - 1)
        self.release(profile)
        return target

    cdef void add(self, int profile) noexcept:
        cdef const float* values = self.values.f32(0)
        cdef const float* present = self.present.f32(0)
        cdef float* counts = self.counts.f32(profile - 1)
        cdef float* lows = self.lows.f32(profile - 1)
        cdef float* highs = self.highs.f32(profile - 1)
        cdef int column
        cdef float value, low, high, margin
        for column in range(self.values.columns & ~7):
            value, low, high = values[column], lows[column], highs[column]
            margin = (<float>1 - present[column]) * <float>1e9  # a missing value widens no range
            low = low if counts[column] > <float>0 else value
            high = high if counts[column] > <float>0 else value
            lows[column] = min(low, value + margin)
            highs[column] = max(high, value - margin)
        weigh_in(self, profile - 1, 1)

    cdef void subtract(self, int profile) noexcept:
        """Undo `add`, except for the range."""
        weigh_in(self, profile - 1, -1)

    cdef float log_likelihood(self, int profile, float rows) noexcept:
        """Of the row in hand, up to a constant, for a class that the node has seen in `rows` rows."""
        cdef const float* values = self.values.f32(0)
        cdef const float* counts = self.counts.f32(profile - 1)
        cdef const float* means = self.means.f32(profile - 1)
        cdef const float* variances = self.variances.f32(profile - 1)
        cdef float* terms = self.terms.f32(0)
        cdef int index, column, width = self.values.columns & ~7
        cdef float variance, gap, count, usual = USUAL_VARIANCE, least = LEAST_VARIANCE, largest = LARGEST_TERM
        for column in range(width):
            count = counts[column]
            variance = variances[column] * count / max(count - <float>1, <float>1) + least
            variance = variance if count > <float>1 else usual
            gap = values[column] - means[column]
            terms[column] = min(gap * gap / variance, largest) + quick_log(variance)
        cdef float total = <float>-0.5 * dot(terms, self.numeric.f32(0), width)
        for index in range(self.category_count):
            column = self.categories.u16(0)[index]
            total += quick_log((max(means[column], <float>0) * counts[column] + 1) / (max(rows, counts[column]) + 2))
        return total


cdef inline void weigh_in(Gaussians pool, int row, float weight) noexcept:
    """Welford's update, which a weight of -1 reverses. It holds variances, not sums, which a float would outgrow."""
    cdef const float* values = pool.values.f32(0)
    cdef const float* present = pool.present.f32(0)
    cdef float* counts = pool.counts.f32(row)
    cdef float* means = pool.means.f32(row)
    cdef float* variances = pool.variances.f32(row)
    cdef int column
    cdef float count, rate, gap, variance
    for column in range(pool.values.columns & ~7):
        count = max(counts[column] + weight * present[column], <float>0)
        rate = weight * present[column] / max(count, <float>1)
        gap = values[column] - means[column]
        variance = clamp((<float>1 - rate) * (variances[column] + rate * gap * gap), 0, 1e12)
        counts[column] = count
        means[column] = clamp(means[column] + rate * gap, -1e6, 1e6) * min(count, <float>1)
        variances[column] = variance * min(count, <float>1)
