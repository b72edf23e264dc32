"""Picks the most useful columns, and projects rows onto them."""

cimport cython
from libc.stdint cimport uint16_t

from recurra.core.base.arena cimport F32, U16, Arena
from recurra.core.base.numeric cimport clamp
from recurra.core.base.plan cimport MAX_FOCUS


@cython.final
cdef class Focus(Part):
    COUNTERS = ("count",)

    def __init__(self, Arena arena, Plan plan, Scales scales):
        super().__init__(arena, "focus")
        self.plan = plan
        self.scales = scales
        self.columns = self.table("columns", U16)
        self.frame = self.table("frame", F32)

    cdef int declare(self) except -1:
        self.columns.want(1, self.plan.focus_width)
        self.frame.want(2, self.plan.focus_width)
        return 0

    cdef int check(self) except -1:
        self.require(0 <= self.count <= self.plan.focus_width, "count")
        for index in range(self.plan.focus_width):
            self.require(self.columns.u16(0)[index] < self.plan.width, "column")
        return 0

    cdef void choose(self, const float* importances) noexcept:
        cdef uint16_t* columns = self.columns.u16(0)
        cdef int column, place, room = self.plan.focus_width
        self.columns.clear()
        self.frame.clear()
        self.count = 0
        for column in range(self.plan.columns):  # an insertion sort that keeps only the best
            place = self.count
            self.count = min(self.count + 1, room)
            while place > 0 and importances[columns[place - 1]] < importances[column]:
                if place < room:
                    columns[place] = columns[place - 1]
                place -= 1
            if place < room:
                columns[place] = column
        for place in range(self.count):
            self.frame.f32(0)[place] = self.scales.means()[columns[place]]
            self.frame.f32(1)[place] = self.scales.precisions()[columns[place]]

    cdef void project(self, const int16_t* codes, float* point) noexcept:
        cdef int16_t[MAX_FOCUS] picked
        cdef const uint16_t* columns = self.columns.u16(0)
        cdef const float* means = self.frame.f32(0)
        cdef const float* precisions = self.frame.f32(1)
        cdef int index, width = self.plan.focus_width & ~7
        for index in range(width):
            picked[index] = codes[columns[index]]
        for index in range(width):
            point[index] = clamp((<float>picked[index] - means[index]) * precisions[index], -REACH, REACH)
