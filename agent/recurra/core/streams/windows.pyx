"""Landmark and tilted windows, and reservoir sampling. The sliding window is `recurra.core.streams.sliding`."""

cimport cython
from libc.math cimport NAN, fabs, ldexp
from libc.string cimport memmove

from recurra.core.base.arena cimport F64, U8, Arena
from recurra.core.base.moments cimport moments_add, moments_correlation, no_moments
from recurra.core.base.numeric cimport random_bits, scramble

cdef int OWN_BYTES = 8192
MAX_RESERVOIR = 1 << 24


cdef double checked_number(double value) except? -1:
    if not fabs(value) <= 1e100:
        raise ValueError(f"{value} is not a number from -1e100 to 1e100")
    return value


cdef class Summary(Part):
    def __init__(self, Arena arena, str name, Py_ssize_t extra_bytes=0):
        self.alone = arena is None
        super().__init__(Arena(OWN_BYTES + extra_bytes) if self.alone else arena, name)

    cdef int lay_out(self) except -1:
        return self.arena.rearrange() if self.alone else 0

    def state(self):
        """All that it holds, as dicts of numbers and bytes."""
        return {
            name: {key: bytes(value) if isinstance(value, memoryview) else value for key, value in part.items()}
            for name, part in self.arena.dump().items()
        }

    def load_state(self, dict state not None):
        """Take up the `state` of one with the same settings, or raise ValueError and stay as it was."""
        before = self.state()
        try:
            self.arena.load(state)
        except (ValueError, KeyError, TypeError, OverflowError) as error:
            self.arena.load(before)
            raise ValueError(f"this is not the state of such a {type(self).__name__}: {error}") from None


@cython.final
cdef class LandmarkWindow(Summary):
    """Incremental statistics of all values since the landmark, which `clear` moves to now."""

    def __init__(self):
        super().__init__(None, "landmark")
        self.cells = self.table("cells", F64)
        self.lay_out()

    cdef int declare(self) except -1:
        self.cells.want(1, sizeof(Moments) // sizeof(double))
        return 0

    def add(self, double value, double paired=0):
        moments_add(self.moments(), checked_number(value), checked_number(paired))

    def clear(self):
        self.cells.clear()

    @property
    def count(self):
        return int(self.moments().count)

    @property
    def mean(self):
        return self.moments().mean_x if self.moments().count else NAN

    @property
    def variance(self):
        """The sample variance."""
        return self.moments().squares_x / (self.moments().count - 1) if self.moments().count > 1 else NAN

    @property
    def correlation(self):
        """Between the values and those paired with them."""
        return moments_correlation(self.moments())


@cython.final
cdef class TiltedWindow(Summary):
    """The whole past in logarithmic space: recent values one by one, older ones in buckets of 2, 4, 8 and so on."""

    def __init__(self, Arena arena=None):
        super().__init__(arena, "tilted")
        self.sizes = self.table("sizes", U8)
        self.totals = self.table("totals", F64)
        self.squares = self.table("squares", F64)
        self.lay_out()

    cdef int declare(self) except -1:
        self.sizes.want(1, LEVELS)
        self.totals.want(LEVELS, LEVEL_BUCKETS + 1)
        self.squares.want(LEVELS, LEVEL_BUCKETS + 1)
        return 0

    cdef int check(self) except -1:
        for level in range(LEVELS):
            self.require(self.sizes.u8(0)[level] <= LEVEL_BUCKETS, "level")
        return 0

    cdef void push(self, double value) noexcept:
        cdef double total = value, squares = 0, gap
        cdef int level, size
        for level in range(LEVELS):
            size = self.sizes.u8(0)[level]
            self.totals.f64(level)[size], self.squares.f64(level)[size] = total, squares
            self.sizes.u8(0)[level] = size + 1
            if size < LEVEL_BUCKETS:
                return
            total = self.totals.f64(level)[0] + self.totals.f64(level)[1]
            gap = self.totals.f64(level)[0] - self.totals.f64(level)[1]
            squares = self.squares.f64(level)[0] + self.squares.f64(level)[1] + ldexp(gap * gap, -level - 1)
            drop_buckets(self, level, 2)

    cdef void drop_oldest(self) noexcept:
        cdef int level
        for level in reversed(range(LEVELS)):
            if self.sizes.u8(0)[level]:
                drop_buckets(self, level, 1)
                return

    cdef void reset(self) noexcept:
        self.sizes.clear()

    cdef Moments overall(self) noexcept:
        cdef Moments whole = no_moments()
        cdef int level, bucket
        cdef double total = 0, count, gap
        for level in range(LEVELS):
            for bucket in range(self.sizes.u8(0)[level]):
                count = ldexp(1, level)
                gap = self.totals.f64(level)[bucket] / count - whole.mean_x
                whole.squares_x += self.squares.f64(level)[bucket]
                whole.squares_x += gap * gap * count * whole.count / (count + whole.count)
                whole.count += count
                total += self.totals.f64(level)[bucket]
                whole.mean_x = total / whole.count
        return whole

    def add(self, double value):
        self.push(checked_number(value))

    def buckets(self):
        """Each bucket's count and mean, oldest first."""
        cdef int level, bucket
        return [
            (int(ldexp(1, level)), ldexp(self.totals.f64(level)[bucket], -level))
            for level in reversed(range(LEVELS))
            for bucket in range(self.sizes.u8(0)[level])
        ]


cdef void drop_buckets(TiltedWindow window, int level, int count) noexcept:
    window.sizes.u8(0)[level] -= count
    cdef size_t size = window.sizes.u8(0)[level] * sizeof(double)
    memmove(window.totals.f64(level), window.totals.f64(level) + count, size)
    memmove(window.squares.f64(level), window.squares.f64(level) + count, size)


@cython.final
cdef class Reservoir(Summary):
    """A uniform sample of `size` values from a stream of unknown length (Vitter's algorithm R)."""

    COUNTERS = ("count", "dice")

    def __init__(self, int size, uint64_t seed=0):
        if not 1 <= size <= MAX_RESERVOIR:
            raise ValueError(f"a reservoir holds 1 to {MAX_RESERVOIR} values, not {size}")
        super().__init__(None, "reservoir", size * sizeof(double))
        self.size, self.dice = size, scramble(seed)
        self.kept = self.table("kept", F64)
        self.lay_out()

    cdef int declare(self) except -1:
        self.kept.want(1, self.size)
        return 0

    cdef int check(self) except -1:
        return self.require(self.count >= 0, "count")

    def add(self, double value):
        checked_number(value)
        cdef int64_t place = self.count
        if place >= self.size:
            place = random_bits(&self.dice) % <uint64_t>(self.count + 1)
        if place < self.size:
            self.kept.f64(0)[place] = value
        self.count += 1

    def sample(self):
        return [self.kept.f64(0)[place] for place in range(min(self.count, self.size))]
