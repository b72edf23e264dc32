# What the arrival of labels says about them: how far apart they come, whether one is part of a span, and
# whether the model has lately been wrong more often than usual.

cimport cython
from libc.stdint cimport int64_t

from recurra.core.base.arena cimport Part
from recurra.core.base.plan cimport Plan


@cython.final
cdef class Rhythm(Part):
    cdef Plan plan
    cdef public int last_label  # that of the newest labelled row
    cdef public int64_t last_row
    cdef public float usual_age  # of that row, when the next label arrives
    cdef public int arrival_label
    cdef public int64_t arrival_row, span_labels
    cdef public float errors, usual_errors

    cdef void note_arrival(self, int label) noexcept
    cdef void note_learned(self, int64_t row, int label) noexcept
    cdef void note_outcome(self, bint wrong) noexcept
    cdef float freshness(self, int64_t row) noexcept

    cdef inline float weight(self) noexcept:
        """Of the label in hand."""
        return <float>1 / max(1, self.span_labels)

    cdef inline bint is_troubled(self) noexcept:
        return self.errors > self.usual_errors + <float>0.25
