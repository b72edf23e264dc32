"""DDM, Page-Hinkley and ADWIN."""

cimport cython
from libc.math cimport fabs, ldexp, log, sqrt

from recurra.core.base.arena cimport F64, Arena, Table
from recurra.core.base.moments cimport Moments
from recurra.core.streams.windows cimport LEVELS, TiltedWindow, checked_number


cdef enum:
    ADWIN_CLOCK = 32  # values between searches for a cut
    ADWIN_SIDE = 5  # the fewest values on either side of one


cdef class Detector(Summary):
    COUNTERS = ("drift_detected", "warning_detected", "count", "suspect")

    def update(self, double value):
        """Take the next value, and say whether it raises the alarm."""
        return self.observe(checked_number(value))

    cdef int check(self) except -1:
        return self.require(self.count >= 0 and self.suspect >= 0, "counts")

    cdef bint observe(self, double value) noexcept:
        if self.drift_detected:
            self.restart()
        self.count += 1
        self.drift_detected = self.test(value)
        return self.drift_detected

    cdef void restart(self) noexcept:
        cdef Table table
        self.drift_detected = self.warning_detected = False
        self.count = self.suspect = 0
        for table in self.tables:
            table.clear()

    cdef bint test(self, double value) noexcept:
        return False


cdef struct Control:
    double rate
    double best_rate, best_deviation


@cython.final
cdef class DDM(Detector):
    """Statistical process control of an error rate (Gama, Medas, Castillo and Rodrigues, 2004). 1 is an error."""

    cdef Table cells
    cdef int silence
    cdef double warning, drift

    def __init__(self, int silence=30, double warning=2, double drift=3, Arena arena=None):
        if not (silence >= 0 and 0 < warning <= drift):
            raise ValueError("DDM needs silence >= 0 and 0 < warning <= drift")
        super().__init__(arena, "ddm")
        self.silence, self.warning, self.drift = silence, warning, drift
        self.cells = self.table("cells", F64)
        self.lay_out()

    cdef int declare(self) except -1:
        self.cells.want(1, sizeof(Control) // sizeof(double))
        return 0

    def update(self, double value):
        if not 0 <= value <= 1:
            raise ValueError(f"DDM watches errors, from 0 to 1, not {value}")
        return self.observe(value)

    cdef bint test(self, double value) noexcept:
        cdef Control* control = <Control*>self.cells.data
        control.rate += (1.0 / self.count) * (value - control.rate)
        if self.count <= self.silence:
            return False
        cdef double deviation = sqrt(control.rate * (1 - control.rate) / self.count), level = control.rate + deviation
        if self.count == self.silence + 1 or level <= control.best_rate + control.best_deviation:
            control.best_rate, control.best_deviation = control.rate, deviation
        cdef bint warned = level > control.best_rate + self.warning * control.best_deviation
        cdef bint drifted = level > control.best_rate + self.drift * control.best_deviation
        self.suspect = self.suspect + 1 if warned else 0
        self.warning_detected = warned and not drifted
        return drifted


cdef struct Side:
    double sum, lowest
    double lowest_at


cdef struct Sums:
    double mean
    Side[2] sides  # for a rise, and for a fall


@cython.final
cdef class PageHinkley(Detector):
    """Sums the differences from the mean, less `tolerance`; alarms when the sum rises `threshold` above its low."""

    cdef Table cells
    cdef int silence, sides
    cdef double tolerance, threshold, fading

    def __init__(
        self, int silence=30, double tolerance=0.005, double threshold=50, double fading=0.9999, bint rise_only=False,
        Arena arena=None
    ):
        if not (silence >= 0 and tolerance >= 0 and threshold > 0 and 0 < fading <= 1):
            raise ValueError("Page-Hinkley needs silence >= 0, tolerance >= 0, threshold > 0 and 0 < fading <= 1")
        super().__init__(arena, "page-hinkley")
        self.silence, self.tolerance, self.threshold, self.fading = silence, tolerance, threshold, fading
        self.sides = 1 if rise_only else 2
        self.cells = self.table("cells", F64)
        self.lay_out()

    cdef int declare(self) except -1:
        self.cells.want(1, sizeof(Sums) // sizeof(double))
        return 0

    cdef bint test(self, double value) noexcept:
        cdef Sums* sums = <Sums*>self.cells.data
        cdef Side* side
        cdef int index
        cdef bint drifted = False
        sums.mean += (1.0 / self.count) * (value - sums.mean)
        for index in range(self.sides):
            side = &sums.sides[index]
            side.sum = self.fading * side.sum + (sums.mean - value if index else value - sums.mean) - self.tolerance
            if self.count == 1 or side.sum < side.lowest:
                side.lowest, side.lowest_at = side.sum, self.count
            if self.count >= self.silence and side.sum - side.lowest > self.threshold:
                self.suspect = <int64_t>max(0.0, min(self.count - side.lowest_at, <double>self.count))
                drifted = True
        return drifted


@cython.final
cdef class ADWIN(Detector):
    """An adaptive window (Bifet and Gavaldà, 2007): it sheds its older part when that differs from the newer."""

    cdef TiltedWindow window
    cdef double delta

    def __init__(self, double delta=0.002, Arena arena=None):
        if not 0 < delta < 1:
            raise ValueError("ADWIN needs 0 < delta < 1")
        super().__init__(arena, "adwin")
        self.delta = delta
        self.window = TiltedWindow(self.arena)
        self.lay_out()

    @property
    def width(self):
        return int(self.window.overall().count)

    @property
    def mean(self):
        return self.window.overall().mean_x

    cdef void restart(self) noexcept:
        Detector.restart(self)
        self.window.reset()

    cdef bint test(self, double value) noexcept:
        self.window.push(value)
        if self.count % ADWIN_CLOCK or not has_cut(self):
            return False
        self.window.drop_oldest()
        while has_cut(self):
            self.window.drop_oldest()
        self.suspect = <int64_t>self.window.overall().count
        return True


cdef bint has_cut(ADWIN detector) noexcept:
    cdef TiltedWindow window = detector.window
    cdef Moments whole = window.overall()
    cdef double older = 0, older_total = 0, newer, gap, spread
    cdef double variance = whole.squares_x / whole.count, caution = log(2 * log(whole.count) / detector.delta)
    cdef int level, bucket
    for level in reversed(range(LEVELS)):
        for bucket in range(window.sizes.u8(0)[level]):
            older += ldexp(1, level)
            older_total += window.totals.f64(level)[bucket]
            newer = whole.count - older
            if older >= ADWIN_SIDE and newer >= ADWIN_SIDE:
                gap = older_total / older - (whole.mean_x * whole.count - older_total) / newer
                spread = caution * (1 / (older - ADWIN_SIDE + 1) + 1 / (newer - ADWIN_SIDE + 1))
                if fabs(gap) > sqrt(2 * spread * variance) + spread * 2 / 3:
                    return True
    return False
