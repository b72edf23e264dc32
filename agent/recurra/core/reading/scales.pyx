"""Per-feature coding and running statistics."""

cimport cython
from libc.math cimport fabs, fabsf, isfinite, sqrtf
from libc.stdint cimport int32_t

from recurra.core.base.arena cimport F32, F64, Arena
from recurra.core.base.code cimport CODE_LIMIT, CODE_UNIT, Recoding, from_code, to_code
from recurra.core.base.numeric cimport clamp


cdef enum Frame:
    ORIGIN
    GAIN  # 1 / unit
    LOWEST  # reading since the column's last review
    HIGHEST
    FRAMES


cdef enum Moment:
    MEAN
    VARIANCE
    PRECISION  # 1 / deviation
    COUNT  # samples, up to the horizon
    UNREVIEWED  # samples since the last review
    BLURRED  # samples in a row that differed while their codes did not
    LAST_CODE
    MOMENTS


cdef enum:
    YOUTH = 512  # rows
    HORIZON = 5000  # samples

cdef float UNIT_DEVIATIONS = 1.6
cdef double UNSET_GAIN = 1e300  # of a column that has been constant: any change saturates its code
cdef double LARGEST = 1.7e308


@cython.final
cdef class Scales(Part):
    COUNTERS = ("young_rows", "samples", "label_arrived", "recoded")

    def __init__(self, Arena arena, Plan plan):
        super().__init__(arena, "scales")
        self.plan = plan
        self.frames = self.table("frames", F64)
        self.moments = self.table("moments", F32)

    cdef int declare(self) except -1:
        self.frames.want(FRAMES, self.plan.width)
        self.moments.want(MOMENTS, self.plan.width)
        return 0

    cdef int check(self) except -1:
        self.require(0 <= self.young_rows <= YOUTH and 0 <= self.samples <= 64, "counters")
        for column in range(self.plan.width):
            self.require(fabsf(self.moments.f32(MEAN)[column]) <= CODE_LIMIT, "mean")
            self.require(self.moments.f32(VARIANCE)[column] >= 0 and self.moments.f32(COUNT)[column] >= 0, "variance")
        return 0

    cdef void open(self, int column, double first, bint is_category) noexcept:
        cdef int moment
        for moment in range(<int>MOMENTS):
            self.moments.f32(moment)[column] = 0
        self.frames.f64(ORIGIN)[column] = 0 if is_category else first
        self.frames.f64(GAIN)[column] = 1 if is_category else UNSET_GAIN
        if is_category:  # it was 0 in all earlier rows
            self.moments.f32(COUNT)[column] = min(<float>self.plan.rows, <float>YOUTH)
        start_review_period(self, column)
        self.young_rows = YOUTH

    cdef void encode(self, const double* readings, int16_t* codes) noexcept:
        """A missing reading (NaN) takes the mean."""
        cdef const double* origins = self.frames.f64(ORIGIN)
        cdef const double* gains = self.frames.f64(GAIN)
        cdef const float* means = self.moments.f32(MEAN)
        cdef int column
        cdef float z
        cdef int32_t code, mean
        for column in range(self.plan.width & ~7):
            z = <float>((readings[column] - origins[column]) * gains[column])
            code = to_code(z)
            mean = <int32_t>means[column]
            codes[column] = <int16_t>(mean ^ (code ^ mean) & -<int32_t>(z == z))  # a choice would not vectorise

    cdef int observe(self, const double* readings, int16_t* codes) except -1:
        """Encode a new row of the stream, and learn from its readings."""
        if self.samples >= (1 if self.young_rows else 64):
            review(self)
        self.encode(readings, codes)
        if saturates(codes, self.plan.width):
            set_first_units(self, readings)
            self.encode(readings, codes)
        if self.young_rows or self.label_arrived:
            sample(self, readings, codes)
            self.young_rows = max(0, self.young_rows - 1)
            self.label_arrived = False
            self.samples += 1
        return 0

    cdef void standardise(self, const int16_t* codes, float* scores) noexcept:
        cdef const float* means = self.moments.f32(MEAN)
        cdef const float* precisions = self.moments.f32(PRECISION)
        cdef int column
        for column in range(self.plan.width & ~7):
            scores[column] = clamp((<float>codes[column] - means[column]) * precisions[column], -4, 4)

    cdef Recoding change_from(self, Scales earlier, int column) noexcept:
        return recoding(earlier, column, self.frames.f64(ORIGIN)[column], self.frames.f64(GAIN)[column])

    cdef double decode(self, int column, float code) noexcept:
        return self.frames.f64(ORIGIN)[column] + from_code(code) / self.frames.f64(GAIN)[column]

    cdef double deviation(self, int column) noexcept:
        """In the units of the readings."""
        cdef float mean = self.moments.f32(MEAN)[column], spread = sqrtf(self.moments.f32(VARIANCE)[column])
        return (from_code(mean + spread) - from_code(mean - spread)) / 2 / self.frames.f64(GAIN)[column]

    cdef const float* means(self) noexcept:
        return self.moments.f32(MEAN)

    cdef const float* precisions(self) noexcept:
        return self.moments.f32(PRECISION)


cdef inline bint saturates(const int16_t* codes, int width) noexcept:
    cdef int column
    cdef int16_t low = 0, high = 0
    for column in range(width & ~7):
        low = min(low, codes[column])
        high = max(high, codes[column])
    return low == -CODE_LIMIT or high == CODE_LIMIT


cdef void set_first_units(Scales scales, const double* readings) noexcept:
    """A column's first change sets its unit. All its stored codes are 0, and stay right."""
    cdef int column
    cdef double change
    for column in range(scales.plan.columns):
        change = fabs(readings[column] - scales.frames.f64(ORIGIN)[column])
        if scales.frames.f64(GAIN)[column] == UNSET_GAIN and change > 1e-290:
            scales.frames.f64(GAIN)[column] = 1 / min(change, 1e300)


cdef void sample(Scales scales, const double* readings, const int16_t* codes) noexcept:
    cdef int column, width = scales.plan.width & ~7
    cdef double* lowest = scales.frames.f64(LOWEST)
    cdef double* highest = scales.frames.f64(HIGHEST)
    cdef float* means = scales.moments.f32(MEAN)
    cdef float* variances = scales.moments.f32(VARIANCE)
    cdef float* precisions = scales.moments.f32(PRECISION)
    cdef float* counts = scales.moments.f32(COUNT)
    cdef float* unreviewed = scales.moments.f32(UNREVIEWED)
    cdef float* last_codes = scales.moments.f32(LAST_CODE)
    cdef float present, rate, offset, horizon = HORIZON
    cdef double reading
    for column in range(width):
        reading = readings[column]
        lowest[column] = reading if reading < lowest[column] else lowest[column]
        highest[column] = reading if reading > highest[column] else highest[column]
    for column in range(width):
        offset = <float>readings[column]
        present = 1 if offset == offset else 0
        unreviewed[column] += present
        counts[column] = min(counts[column] + present, horizon)
        precisions[column] = present / max(counts[column], <float>1)  # the rate, until the next loop
    for column in range(width):  # a sensor stuck at a far value, such as 65535, must not move the frame
        offset = codes[column]
        present = 0 if (offset == last_codes[column]) & (fabsf(offset) > 6 * CODE_UNIT) else 1
        precisions[column] *= present
        last_codes[column] = offset
    for column in range(width):
        rate = precisions[column]
        offset = clamp(<float>codes[column] - means[column], -8 * CODE_UNIT, 8 * CODE_UNIT)
        means[column] += rate * offset
        # The floor keeps a column that has gone quiet out of denormal numbers.
        variances[column] = max((<float>1 - rate) * (variances[column] + rate * offset * offset), <float>1)
        precisions[column] = <float>1 / sqrtf(variances[column])


cdef void start_review_period(Scales scales, int column) noexcept:
    scales.frames.f64(LOWEST)[column] = LARGEST
    scales.frames.f64(HIGHEST)[column] = -LARGEST
    scales.moments.f32(UNREVIEWED)[column] = 0


cdef int review(Scales scales) except -1:
    """Look at each column after 4, 8, 16... samples, then after every 256."""
    cdef int column
    cdef const float* counts = scales.moments.f32(COUNT)
    scales.samples = 0
    for column in range(scales.plan.columns):
        if scales.moments.f32(UNREVIEWED)[column] >= clamp(counts[column] / 2, 4, 256):
            if scales.frames.f64(HIGHEST)[column] > scales.frames.f64(LOWEST)[column]:
                review_column(scales, column)
            start_review_period(scales, column)
    return 0


cdef int review_column(Scales scales, int column) except -1:
    cdef double origin = scales.frames.f64(ORIGIN)[column], gain = scales.frames.f64(GAIN)[column]
    cdef double low = scales.frames.f64(LOWEST)[column], high = scales.frames.f64(HIGHEST)[column]
    cdef float mean = scales.moments.f32(MEAN)[column], deviation = sqrtf(scales.moments.f32(VARIANCE)[column])
    cdef float* blurred = scales.moments.f32(BLURRED) + column

    if to_code(<float>((high - origin) * gain)) - to_code(<float>((low - origin) * gain)) <= 2:
        # A wild first reading, or a sentinel during warm-up, set a frame in which the real readings are one point.
        blurred[0] += scales.moments.f32(UNREVIEWED)[column]
        if blurred[0] >= scales.moments.f32(COUNT)[column] / 2:
            reframe(scales, column, low / 2 + high / 2, (high - low) / 3)
            scales.moments.f32(COUNT)[column] = 4
        return 0
    blurred[0] = 0
    cdef float wanted = CODE_UNIT / UNIT_DEVIATIONS
    if fabsf(mean) > 1.5 * wanted or not wanted / 6 < deviation < wanted * 2.5:
        reframe(scales, column, scales.decode(column, mean), scales.deviation(column))
    return 0


cdef inline Recoding recoding(Scales scales, int column, double origin, double gain) noexcept:
    return Recoding(
        column, False, gain / scales.frames.f64(GAIN)[column], (scales.frames.f64(ORIGIN)[column] - origin) * gain
    )


cdef int reframe(Scales scales, int column, double centre, double deviation) except -1:
    cdef double gain = 1 / (UNIT_DEVIATIONS * deviation)
    cdef Recoding change = recoding(scales, column, centre, gain)
    if not (isfinite(centre) and 1e-300 <= gain < 1e290):
        return 0
    scales.arena.recode(&change)
    scales.frames.f64(ORIGIN)[column] = centre
    scales.frames.f64(GAIN)[column] = gain
    scales.moments.f32(MEAN)[column] = scales.moments.f32(BLURRED)[column] = 0
    scales.moments.f32(VARIANCE)[column] = (CODE_UNIT / UNIT_DEVIATIONS) ** 2
    scales.moments.f32(PRECISION)[column] = UNIT_DEVIATIONS / CODE_UNIT
    scales.recoded = True
    return 0
