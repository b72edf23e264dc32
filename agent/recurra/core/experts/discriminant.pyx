"""Gaussian classes with one shared covariance."""

cimport cython
from libc.math cimport sqrtf
from libc.string cimport memcpy, memset

from recurra.core.base.arena cimport F32, Arena
from recurra.core.base.numeric cimport CLASS_ROOM, LANES, quick_log, softmax
from recurra.core.base.plan cimport MAX_FOCUS

cdef int FITTED_ROWS = 512
cdef float LEAST_RATE = 0.002  # at which a centre follows its class

ctypedef float Square[MAX_FOCUS][MAX_FOCUS]


@cython.final
cdef class Discriminant(Part):
    def __init__(self, Arena arena, Plan plan, Focus focus):
        super().__init__(arena, "discriminant")
        self.plan = plan
        self.focus = focus
        self.whitening = self.table("whitening", F32)
        self.centres = self.table("centres", F32)
        self.counts = self.table("counts", F32)

    cdef int declare(self) except -1:
        self.whitening.want(self.plan.focus_width, self.plan.focus_width)
        self.centres.want(self.plan.class_room, self.plan.focus_width)
        self.counts.want(1, self.plan.class_room)
        return 0

    cdef void refit(self, Exemplars ring) noexcept:
        cdef Square scatter
        cdef float[MAX_FOCUS] point
        cdef int age, slot, label, rows = min(ring.count, FITTED_ROWS)
        memset(scatter, 0, sizeof(scatter))
        self.centres.clear()
        self.counts.clear()
        for age in reversed(range(rows)):
            slot = ring.slot_at(age * ring.count // rows)
            label = ring.label_at(slot)
            self.focus.project(ring.codes.i16(slot), point)
            if self.counts.f32(0)[label] > 0:
                add_scatter(scatter, point, self.centres.f32(label), self.counts.f32(0)[label], self.focus.count)
            self.learn(point, label)
        invert_root(scatter, self.focus.count, rows, self.whitening)
        for label in range(self.plan.classes):
            memcpy(point, self.centres.f32(label), self.centres.stride)
            self.whiten(point, self.centres.f32(label))

    cdef void whiten(self, const float* point, float* whitened) noexcept:
        cdef float[LANES] sums
        cdef const float* row
        cdef int block, index, lane
        for block in range(self.plan.focus_width // LANES):
            for lane in range(LANES):
                sums[lane] = 0
            for index in range((block + 1) * LANES):  # the matrix is triangular
                row = self.whitening.f32(index) + block * LANES
                for lane in range(LANES):
                    sums[lane] += point[index] * row[lane]
            memcpy(whitened + block * LANES, sums, sizeof(sums))

    cdef void vote(self, const float* whitened, float* votes, int stride) noexcept:
        cdef float[CLASS_ROOM] scores
        cdef float[4] sums
        cdef const float* centre
        cdef float offset
        cdef int label, block, lane
        for label in range(self.plan.classes):
            centre = self.centres.f32(label)
            for lane in range(4):
                sums[lane] = 0
            for block in range(self.plan.focus_width >> 2):
                for lane in range(4):
                    offset = whitened[4 * block + lane] - centre[4 * block + lane]
                    sums[lane] += offset * offset
            scores[label] = (sums[0] + sums[2]) + (sums[1] + sums[3])
        for label in range(self.plan.classes):  # half the prior: runs of one class make the counts too sure
            scores[label] = (quick_log(self.counts.f32(0)[label] + <float>0.01) - scores[label]) / 2
        softmax(scores, self.plan.classes)
        for label in range(self.plan.classes):
            votes[label * stride] = scores[label]

    cdef void learn(self, const float* whitened, int label) noexcept:
        cdef float* centre = self.centres.f32(label)
        cdef int index
        self.counts.f32(0)[label] += 1
        cdef float rate = max(1 / self.counts.f32(0)[label], LEAST_RATE)
        for index in range(self.plan.focus_width & ~7):
            centre[index] += rate * (whitened[index] - centre[index])


cdef inline void add_scatter(Square scatter, const float* point, const float* centre, float count, int size) noexcept:
    """Welford's update, on the lower triangle."""
    cdef float[MAX_FOCUS] offsets
    cdef int row, column
    cdef float factor, weight = count / (count + 1)
    for row in range((size + 7) & ~7):
        offsets[row] = point[row] - centre[row]
    for row in range(size):
        factor = offsets[row] * weight
        for column in range((row + 4) & ~3):
            scatter[row][column] += factor * offsets[column]


cdef void invert_root(Square scatter, int size, int rows, Table whitening) noexcept:
    """The inverse of the covariance's Cholesky factor. The fewer the rows, the more it is shrunk towards a sphere."""
    cdef int row, column, inner
    cdef float total, ridge = <float>0.01 + <float>size / (rows + 1)
    for row in range(size):
        for column in range(row + 1):
            total = scatter[row][column] / (rows + 1) + (ridge if row == column else 0)
            for inner in range(column):
                total -= scatter[row][inner] * scatter[column][inner]
            scatter[row][column] = sqrtf(max(total, ridge)) if row == column else total / scatter[column][column]
    whitening.clear()
    for column in range(size):
        for row in range(column, size):
            total = row == column
            for inner in range(column, row):
                total -= scatter[row][inner] * whitening.f32(column)[inner]
            whitening.f32(column)[row] = total / scatter[row][row]
