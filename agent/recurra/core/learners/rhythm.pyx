"""The timing of labels."""

cimport cython

from recurra.core.base.arena cimport Arena


@cython.final
cdef class Rhythm(Part):
    COUNTERS = (
        "last_label", "last_row", "usual_age", "arrival_label", "arrival_row", "span_labels", "errors", "usual_errors"
    )

    def __init__(self, Arena arena, Plan plan):
        super().__init__(arena, "rhythm")
        self.plan = plan

    def check_sizes(self):
        self.require(0 <= self.last_label < max(1, self.plan.classes), "last label")

    cdef void note_arrival(self, int label) noexcept:
        """Equal labels that arrive together are one judgement, such as "the last 20 minutes"."""
        cdef bint together = self.plan.rows == self.arrival_row and label == self.arrival_label
        self.span_labels = self.span_labels + 1 if together else 1
        self.arrival_row, self.arrival_label = self.plan.rows, label

    cdef void note_learned(self, int64_t row, int label) noexcept:
        cdef float rate = max(<float>0.02, <float>1 / self.plan.labels)
        self.usual_age += rate * (self.plan.rows - self.last_row - self.usual_age)
        if row >= self.last_row:
            self.last_label, self.last_row = label, row

    cdef void note_outcome(self, bint wrong) noexcept:
        self.errors += (wrong + <float>1e-9 - self.errors) / 16
        self.usual_errors += (self.errors - self.usual_errors) / 256

    cdef float freshness(self, int64_t row) noexcept:
        """1 while labels come as usual, falling to 0 once they have stopped.

        The mixer only ever sees rows that get labels, so it cannot learn that short memories go stale without them.
        """
        cdef float lapse = max(0, row - self.last_row) / (4 * (max(self.usual_age, <float>0) + 3))
        return 1 / (1 + lapse * lapse)
