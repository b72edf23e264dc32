"""The last samples of a few channels, and statistics over them.

All memory is allocated when the window is made. Adding a sample only stores it; the statistics are
computed in two passes when asked for, so they do not drift over a year or suffer from a large offset.
"""

from cpython.float cimport PyFloat_AS_DOUBLE, PyFloat_Check
from cpython.long cimport PyLong_CheckExact
from cpython.mem cimport PyMem_Free, PyMem_Malloc
from libc.math cimport INFINITY, M_PI, NAN, cos, fabs, isnan, sin, sqrt

from recurra.core.base.moments cimport Moments, moments_add, moments_correlation, no_moments

# Larger values count as missing: their squares would overflow.
cdef double LARGEST = 1e100


cdef double number_in(object value) except? -1:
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


cdef class Window:
    cdef tuple channels
    cdef Py_ssize_t size     # samples in a full window
    cdef Py_ssize_t padded   # the power of two that the Fourier transform works on
    cdef Py_ssize_t head     # where the next sample goes; once full, also the oldest sample
    cdef double rate         # samples a second
    cdef double* samples     # one ring of `size` for each channel; NaN is missing. Owns the arrays below too
    cdef double* taper       # a Hann window of `size`
    cdef double* real        # scratch for the transform, `padded` each
    cdef double* imaginary
    cdef double* cosines     # the transform's twiddle factors, `padded` / 2 each
    cdef double* sines
    cdef readonly Py_ssize_t count  # samples held

    def __cinit__(self, channels, Py_ssize_t size, double rate):
        cdef Py_ssize_t i
        self.channels = tuple(channels)
        if not (2 <= size <= 65536 and len(self.channels) <= 1024 and rate > 0):
            raise ValueError("a window needs 2 to 65536 samples, at most 1024 channels and a positive rate")
        self.size = size
        self.rate = rate
        self.padded = 2
        while self.padded < size:
            self.padded *= 2
        self.samples = <double*> PyMem_Malloc(((len(self.channels) + 1) * size + 3 * self.padded) * sizeof(double))
        if self.samples == NULL:
            raise MemoryError
        self.taper = self.samples + len(self.channels) * size
        self.real = self.taper + size
        self.imaginary = self.real + self.padded
        self.cosines = self.imaginary + self.padded
        self.sines = self.cosines + self.padded // 2
        for i in range(size):
            self.taper[i] = 0.5 - 0.5 * cos(2 * M_PI * i / size)
        for i in range(self.padded // 2):
            self.cosines[i] = cos(2 * M_PI * i / self.padded)
            self.sines[i] = -sin(2 * M_PI * i / self.padded)

    def __dealloc__(self):
        PyMem_Free(self.samples)

    def add(self, dict sample not None):
        """Stores the sample's channels, and says whether it had any. One that has none is not a sample."""
        cdef Py_ssize_t channel
        cdef bint found = False
        for name in self.channels:
            if name in sample:
                found = True
                break
        if not found:
            return False
        for channel in range(len(self.channels)):
            self.samples[channel * self.size + self.head] = number_in(sample.get(self.channels[channel]))
        self.head = self.head + 1 if self.head + 1 < self.size else 0
        self.count = min(self.count + 1, self.size)
        return True

    def clear(self):
        self.head = self.count = 0

    def statistics(self, name):
        """Mean, standard deviation, least, greatest, and the least-squares slope a second. NaN where undefined."""
        cdef const double* ring = self.ring(name)
        cdef Py_ssize_t i, present = 0
        cdef double value, mean = self.mean(ring), middle = 0, low = INFINITY, high = -INFINITY
        cdef double squares = 0, products = 0, spread = 0
        for i in range(self.count):
            if not isnan(self.at(ring, i)):
                present += 1
                middle += i
        if present == 0:
            return NAN, NAN, NAN, NAN, NAN
        middle /= present
        for i in range(self.count):
            value = self.at(ring, i)
            if not isnan(value):
                low = min(low, value)
                high = max(high, value)
                squares += (value - mean) * (value - mean)
                products += (value - mean) * (i - middle)
                spread += (i - middle) * (i - middle)
        return mean, sqrt(squares / present), low, high, products / spread * self.rate if present > 1 else NAN

    def correlation(self, first_name, second_name):
        """Pearson's coefficient over the samples that have both channels; 0 if either is constant."""
        cdef const double* first = self.ring(first_name)
        cdef const double* second = self.ring(second_name)
        cdef Py_ssize_t i
        cdef Moments moments = no_moments()
        for i in range(self.count):
            if not (isnan(first[i]) or isnan(second[i])):
                moments_add(&moments, first[i], second[i])
        return moments_correlation(&moments)

    def band_energies(self, name, bands):
        """The channel's mean square in each (low, high) band, in Hz. A sine of amplitude A gives A * A / 2.

        The mean is removed, missing samples take the mean, and a Hann taper limits leakage between bands.
        A band holds its low edge but not its high one, except at half the rate.
        """
        cdef const double* ring = self.ring(name)
        cdef Py_ssize_t i, half = self.padded // 2
        cdef double value, low, high, frequency, energy, mean = self.mean(ring), taper_energy = 0
        if isnan(mean):
            return [NAN] * len(bands)
        for i in range(self.padded):
            value = self.at(ring, i) if i < self.count else NAN
            self.real[i] = 0 if isnan(value) else (value - mean) * self.taper[i]
            self.imaginary[i] = 0
            if not isnan(value):
                taper_energy += self.taper[i] * self.taper[i]
        self.transform()
        energies = []
        for low, high in bands:
            energy = 0
            for i in range(half + 1):
                frequency = i * self.rate / self.padded
                if low <= frequency and (frequency < high or (i == half and frequency == high)):
                    value = self.real[i] * self.real[i] + self.imaginary[i] * self.imaginary[i]
                    # Every bin but the two ends has a mirror image at a negative frequency.
                    energy += value if i == 0 or i == half else 2 * value
            energies.append(energy / (self.padded * taper_energy))
        return energies

    cdef const double* ring(self, name) except NULL:
        cdef Py_ssize_t channel = self.channels.index(name)
        return self.samples + channel * self.size

    cdef inline double at(self, const double* ring, Py_ssize_t age_order) noexcept:
        """A sample, counting from the oldest."""
        cdef Py_ssize_t place = self.head - self.count + age_order
        return ring[place if place >= 0 else place + self.size]

    cdef double mean(self, const double* ring) noexcept:
        # Summed as differences from one sample, so that a constant channel has exactly no deviation.
        cdef Py_ssize_t i, present = 0
        cdef double origin = NAN, total = 0
        for i in range(self.count):
            if not isnan(ring[i]):
                if present == 0:
                    origin = ring[i]
                total += ring[i] - origin
                present += 1
        return origin + total / present if present else NAN

    cdef void transform(self) noexcept:
        """A radix-2 fast Fourier transform of real input, in place."""
        cdef Py_ssize_t i, bit, start, upper, lower, stride, mirrored = 0, span = 1
        cdef double turned_real, turned_imaginary
        cdef double* real = self.real
        cdef double* imaginary = self.imaginary
        for i in range(1, self.padded):
            bit = self.padded >> 1
            while mirrored & bit:
                mirrored ^= bit
                bit >>= 1
            mirrored |= bit
            if i < mirrored:
                real[i], real[mirrored] = real[mirrored], real[i]
        while span < self.padded:
            stride = self.padded // (2 * span)
            for start in range(stride):
                for i in range(span):
                    upper = 2 * span * start + i
                    lower = upper + span
                    turned_real = real[lower] * self.cosines[i * stride] - imaginary[lower] * self.sines[i * stride]
                    turned_imaginary = (
                        real[lower] * self.sines[i * stride] + imaginary[lower] * self.cosines[i * stride]
                    )
                    real[lower] = real[upper] - turned_real
                    imaginary[lower] = imaginary[upper] - turned_imaginary
                    real[upper] += turned_real
                    imaginary[upper] += turned_imaginary
            span *= 2
