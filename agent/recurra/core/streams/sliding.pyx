"""The last samples of a few channels, and statistics over them.

Adding a sample only stores it. The statistics are merged from summaries of a few stretches of the ring, so asking
after every sample costs the same for any length of window. Nothing is ever subtracted from a summary and none outlives
a lap of the ring, so they do not drift over a year or suffer from a large offset.
"""

cimport cython
from cpython.float cimport PyFloat_AS_DOUBLE, PyFloat_Check
from cpython.long cimport PyLong_CheckExact
from cpython.mem cimport PyMem_Free, PyMem_Malloc
from libc.math cimport INFINITY, M_PI, NAN, ceil, cos, fabs, isnan, sin, sqrt

from recurra.core.base.moments cimport Moments, moments_correlation, no_moments

# Larger values count as missing: their squares would overflow.
cdef double LARGEST = 1e100
cdef object ABSENT = object()


cdef inline double number_in(object value) except? -1:
    """The value as a double, or NaN if it is not a usable number."""
    cdef double number
    if PyFloat_Check(value):
        number = PyFloat_AS_DOUBLE(value)
    elif PyLong_CheckExact(value) or isinstance(value, str):
        try:
            number = float(value)
        except (ValueError, OverflowError):
            return NAN
    else:
        return NAN
    return number if fabs(number) <= LARGEST else NAN


def is_number(value):
    return not isnan(number_in(value))


cdef enum:
    BLOCK = 32  # samples


cdef struct Summary:
    Moments moments   # of the samples that have both x and y
    double low, high  # of x


cdef inline Summary summary_of(Moments moments, double low, double high) noexcept:
    cdef Summary summary
    summary.moments, summary.low, summary.high = moments, low, high
    return summary


cdef inline Summary no_summary() noexcept:
    return summary_of(no_moments(), INFINITY, -INFINITY)


cdef Summary summarise(const double* x, const double* y, Py_ssize_t start, Py_ssize_t end) noexcept:
    # Summed as differences from the first sample, so that a constant channel has exactly no deviation.
    cdef Moments moments
    cdef Py_ssize_t i, count = 0
    cdef double dx, dy, sum_x = 0, sum_y = 0, xx = 0, yy = 0, xy = 0, low = INFINITY, high = -INFINITY
    while start < end and isnan(x[start] + y[start]):
        start += 1
    if start >= end:
        return no_summary()
    for i in range(start, end):
        dx, dy = x[i] - x[start], y[i] - y[start]
        if not isnan(dx + dy):
            count += 1
            sum_x += dx
            sum_y += dy
            xx += dx * dx
            yy += dy * dy
            xy += dx * dy
            low = min(low, x[i])
            high = max(high, x[i])
    dx, dy = sum_x / count, sum_y / count
    moments = Moments(count, x[start] + dx, y[start] + dy, xx - sum_x * dx, yy - sum_y * dy, xy - sum_x * dy)
    return summary_of(moments, low, high)


cdef Summary merged(Summary first, Summary second) noexcept:
    """By the pairwise update of Chan, Golub and LeVeque."""
    cdef Moments a = first.moments, b = second.moments
    if a.count == 0 or b.count == 0:
        return second if a.count == 0 else first
    cdef double share = b.count / (a.count + b.count), weight = a.count * share
    cdef double dx = b.mean_x - a.mean_x, dy = b.mean_y - a.mean_y
    a.count += b.count
    a.mean_x += dx * share
    a.mean_y += dy * share
    a.squares_x += b.squares_x + dx * dx * weight
    a.squares_y += b.squares_y + dy * dy * weight
    a.products += b.products + dx * dy * weight
    return summary_of(a, min(first.low, second.low), max(first.high, second.high))


cdef void* allocate(size_t size) except NULL:
    cdef void* memory = PyMem_Malloc(size)
    if memory == NULL:
        raise MemoryError
    return memory


@cython.final
cdef class Pair:
    """Two of a window's rings, with the summaries that are still good. Places before the head are of this lap."""

    cdef const double* x
    cdef const double* y
    cdef double y_a_lap      # what y gains in a lap, if it is the place in the ring
    cdef long long lap       # that the summaries are for
    cdef Summary newer       # of the places before `reached`
    cdef Py_ssize_t reached
    cdef Summary* older      # for each block after the head's: of the last lap's samples from there on

    def __cinit__(self, Py_ssize_t size):
        self.lap = -1
        self.older = <Summary*> allocate((size // BLOCK + 2) * sizeof(Summary))

    def __dealloc__(self):
        PyMem_Free(self.older)

    cdef Summary summary(self, Window window) noexcept:
        cdef Py_ssize_t block, size = window.size, head = window.head
        cdef Py_ssize_t next_block = head // BLOCK + 1, blocks = (size + BLOCK - 1) // BLOCK
        cdef Summary older
        if self.lap != window.lap:
            self.lap, self.newer, self.reached = window.lap, no_summary(), 0
            if window.is_wrapped:
                self.older[max(blocks, next_block)] = no_summary()
                for block in range(blocks - 1, next_block - 1, -1):
                    older = summarise(self.x, self.y, block * BLOCK, min(size, (block + 1) * BLOCK))
                    self.older[block] = merged(older, self.older[block + 1])
        self.newer, self.reached = merged(self.newer, summarise(self.x, self.y, self.reached, head)), head
        if not window.is_wrapped:
            return self.newer
        older = merged(summarise(self.x, self.y, head, min(size, next_block * BLOCK)), self.older[next_block])
        older.moments.mean_y -= self.y_a_lap
        return merged(older, self.newer)


@cython.final
cdef class Window:
    cdef tuple channels
    cdef Py_ssize_t size  # samples in a full window
    cdef Py_ssize_t head  # just after the newest sample; from 1 to `size` once there is one
    cdef long long lap    # changes whenever the head goes back to the start
    cdef bint is_wrapped  # the places from the head on hold the last lap's samples
    cdef double rate      # samples a second
    cdef double* samples  # a ring of `size` for each channel, in which NaN is missing; then one of the places 0, 1, ...
    cdef dict pairs       # by a channel's name for it and the places, or by two names
    cdef Spectrum spectrum

    def __cinit__(self, channels, Py_ssize_t size, double rate):
        cdef Py_ssize_t place
        self.channels = tuple(channels)
        if not (2 <= size <= 65536 and len(self.channels) <= 1024 and rate > 0):
            raise ValueError("a window needs 2 to 65536 samples, at most 1024 channels and a positive rate")
        self.size, self.rate, self.pairs = size, rate, {}
        self.samples = <double*> allocate((len(self.channels) + 1) * size * sizeof(double))
        for place in range(size):
            self.samples[len(self.channels) * size + place] = place

    def __dealloc__(self):
        PyMem_Free(self.samples)

    def add(self, dict sample not None):
        """Stores the sample's channels, and returns how many it had. One that has none is not a sample."""
        cdef Py_ssize_t channel, found = 0
        for name in self.channels:
            if name in sample:
                break
        else:
            return 0
        if self.head == self.size:
            self.head, self.is_wrapped = 0, True
            self.lap += 1
        for channel in range(len(self.channels)):
            value = sample.get(self.channels[channel], ABSENT)
            found += value is not ABSENT
            self.samples[channel * self.size + self.head] = number_in(value)
        self.head += 1
        return found

    def clear(self):
        self.head, self.is_wrapped = 0, False
        self.lap += 1

    def statistics(self, name):
        """Mean, standard deviation, least, greatest, and the least-squares slope a second. NaN where undefined."""
        cdef Summary summary = self.summary(name, None)
        cdef Moments moments = summary.moments
        if moments.count == 0:
            return NAN, NAN, NAN, NAN, NAN
        cdef double slope = moments.products / moments.squares_y * self.rate if moments.count > 1 else NAN
        return moments.mean_x, sqrt(moments.squares_x / moments.count), summary.low, summary.high, slope

    def correlation(self, first_name, second_name):
        """Pearson's coefficient over the samples that have both channels; 0 if either is constant."""
        cdef Summary summary = self.summary(first_name, second_name)
        return moments_correlation(&summary.moments)

    def band_energies(self, name, bands):
        """The channel's mean square in each (low, high) band, in Hz. A sine of amplitude A gives A * A / 2.

        The mean is removed, missing samples take the mean, and a Hann taper limits leakage between bands.
        A band holds its low edge but not its high one, except at half the rate.
        """
        cdef Moments moments = self.summary(name, None).moments
        if moments.count == 0:
            return [NAN] * len(bands)
        if self.spectrum is None:
            self.spectrum = Spectrum(self.size)
        self.spectrum.load(self.ring(name), self.head, self.size if self.is_wrapped else self.head, moments.mean_x)
        self.spectrum.transform()
        return [self.spectrum.energy(low, high, self.rate) for low, high in bands]

    cdef Summary summary(self, first_name, second_name) except *:
        key = first_name if second_name is None else (first_name, second_name)
        cdef Pair pair = self.pairs.get(key)
        if pair is None:
            pair = Pair(self.size)
            pair.x, pair.y = self.ring(first_name), self.ring(second_name)
            pair.y_a_lap = self.size if second_name is None else 0
            self.pairs[key] = pair
        return pair.summary(self)

    cdef const double* ring(self, name) except NULL:
        """With None, that of the places."""
        cdef Py_ssize_t channel = len(self.channels) if name is None else self.channels.index(name)
        return self.samples + channel * self.size


@cython.final
cdef class Spectrum:
    """A fast Fourier transform of real samples, taken in pairs as half as many complex ones."""

    cdef Py_ssize_t half      # of the power of two that the samples are padded to
    cdef double* taper        # a Hann window. Owns the arrays below too
    cdef double* tapered      # the samples, oldest first; 2 * half
    cdef double* real         # `half` each
    cdef double* imaginary
    cdef double* cosines      # 2 * half each. The twiddle factors for a span of n start at n
    cdef double* sines
    cdef int* mirrored        # each place of `real` with its bits reversed
    cdef double taper_energy  # over the samples that are present

    def __cinit__(self, Py_ssize_t size):
        cdef Py_ssize_t i, span = 1, half = 1
        while 2 * half < size:
            half *= 2
        self.half = half
        self.taper = <double*> allocate((size + 8 * half) * sizeof(double) + half * sizeof(int))
        self.tapered = self.taper + size
        self.real, self.imaginary = self.tapered + 2 * half, self.tapered + 3 * half
        self.cosines, self.sines = self.tapered + 4 * half, self.tapered + 6 * half
        self.mirrored = <int*> (self.tapered + 8 * half)
        for i in range(size):
            self.taper[i] = 0.5 - 0.5 * cos(2 * M_PI * i / size)
        self.mirrored[0] = 0
        for i in range(1, half):
            self.mirrored[i] = self.mirrored[i >> 1] >> 1 | (i & 1) * (half >> 1)
        while span <= half:
            for i in range(span):
                self.cosines[span + i], self.sines[span + i] = cos(M_PI * i / span), -sin(M_PI * i / span)
            span *= 2

    def __dealloc__(self):
        PyMem_Free(self.taper)

    cdef void load(self, const double* ring, Py_ssize_t head, Py_ssize_t count, double mean) noexcept:
        cdef Py_ssize_t i, older = count - head
        self.taper_energy = apply_taper(ring + head, self.taper, self.tapered, older, mean)
        self.taper_energy += apply_taper(ring, self.taper + older, self.tapered + older, head, mean)
        for i in range(count, 2 * self.half):
            self.tapered[i] = 0

    cdef void transform(self) noexcept:
        cdef Py_ssize_t i, start, span = 1
        cdef const double* pair
        cdef double* real = self.real
        cdef double* imaginary = self.imaginary
        if self.half < 4:
            for i in range(self.half):
                real[i], imaginary[i] = self.tapered[2 * i], self.tapered[2 * i + 1]
        else:
            span = 4
            for i in range(self.half // 4):
                pair = self.tapered + 2 * self.mirrored[4 * i]
                transform_four(pair, self.half // 2, real + 4 * i, imaginary + 4 * i)
        while span < self.half:
            start = 0
            while start < self.half:
                butterflies(real + start, imaginary + start, self.cosines + span, self.sines + span, span)
                start += 2 * span
            span *= 2

    cdef double energy(self, double low, double high, double rate) noexcept:
        cdef Py_ssize_t i, half = self.half
        cdef Py_ssize_t first = <Py_ssize_t> min(max(ceil(2 * half * low / rate), 0), half + 1)
        cdef Py_ssize_t end = <Py_ssize_t> min(max(ceil(2 * half * high / rate), 0), half)
        cdef const double* real = self.real
        cdef const double* imaginary = self.imaginary
        cdef double odd_real, odd_imaginary, bin_real, bin_imaginary, total = 0
        for i in range(max(first, 1), end):
            # Twice the bin. It has a mirror image at a negative frequency, which the two ends have not.
            odd_real, odd_imaginary = imaginary[i] + imaginary[half - i], real[half - i] - real[i]
            bin_real = real[i] + real[half - i]
            bin_real += odd_real * self.cosines[half + i] - odd_imaginary * self.sines[half + i]
            bin_imaginary = imaginary[i] - imaginary[half - i]
            bin_imaginary += odd_real * self.sines[half + i] + odd_imaginary * self.cosines[half + i]
            total += bin_real * bin_real + bin_imaginary * bin_imaginary
        total /= 2
        if first == 0 < end:
            total += (real[0] + imaginary[0]) * (real[0] + imaginary[0])
        if first <= half and 2 * high >= rate:
            total += (real[0] - imaginary[0]) * (real[0] - imaginary[0])
        return total / (2 * half * self.taper_energy)


cdef double apply_taper(
    const double* samples, const double* taper, double* tapered, Py_ssize_t count, double mean
) noexcept:
    """Returns the taper's energy over the samples that are present."""
    cdef Py_ssize_t i
    cdef double energy = 0
    for i in range(count):
        tapered[i] = 0 if isnan(samples[i]) else (samples[i] - mean) * taper[i]
        energy += 0 if isnan(samples[i]) else taper[i] * taper[i]
    return energy


cdef inline void transform_four(const double* pairs, Py_ssize_t apart, double* real, double* imaginary) noexcept:
    """The first two stages at once: their twiddle factors are only 1 and -i."""
    cdef const double* a = pairs
    cdef const double* b = pairs + apart
    cdef const double* c = pairs + 2 * apart
    cdef const double* d = pairs + 3 * apart
    cdef double even_sum = a[0] + c[0], even_gap = a[0] - c[0], odd_sum = b[0] + d[0], odd_gap = b[0] - d[0]
    cdef double even_sum_i = a[1] + c[1], even_gap_i = a[1] - c[1], odd_sum_i = b[1] + d[1], odd_gap_i = b[1] - d[1]
    real[0], imaginary[0] = even_sum + odd_sum, even_sum_i + odd_sum_i
    real[1], imaginary[1] = even_gap + odd_gap_i, even_gap_i - odd_gap
    real[2], imaginary[2] = even_sum - odd_sum, even_sum_i - odd_sum_i
    real[3], imaginary[3] = even_gap - odd_gap_i, even_gap_i + odd_gap


cdef inline void butterflies(
    double* real, double* imaginary, const double* cosines, const double* sines, Py_ssize_t span
) noexcept:
    """Two at a time, with every load before any store, which lets the compiler use one vector for both."""
    cdef Py_ssize_t pair, i, lane
    cdef double upper_real[2]
    cdef double upper_imaginary[2]
    cdef double turned_real[2]
    cdef double turned_imaginary[2]
    if span == 1:
        real[0], real[1] = real[0] + real[1], real[0] - real[1]
        imaginary[0], imaginary[1] = imaginary[0] + imaginary[1], imaginary[0] - imaginary[1]
    for pair in range(span // 2):
        for lane in range(2):
            i = 2 * pair + lane
            upper_real[lane], upper_imaginary[lane] = real[i], imaginary[i]
            turned_real[lane] = real[span + i] * cosines[i] - imaginary[span + i] * sines[i]
            turned_imaginary[lane] = real[span + i] * sines[i] + imaginary[span + i] * cosines[i]
        for lane in range(2):
            real[2 * pair + lane] = upper_real[lane] + turned_real[lane]
        for lane in range(2):
            imaginary[2 * pair + lane] = upper_imaginary[lane] + turned_imaginary[lane]
        for lane in range(2):
            real[span + 2 * pair + lane] = upper_real[lane] - turned_real[lane]
        for lane in range(2):
            imaginary[span + 2 * pair + lane] = upper_imaginary[lane] - turned_imaginary[lane]
