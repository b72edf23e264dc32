"""Recognises a stream whose labels are all corrections."""

cimport cython

from recurra.core.base.arena cimport Arena
from recurra.core.base.numeric cimport clamp, quick_log

cdef float CONVINCED = 5  # log-odds


@cython.final
cdef class Corrections(Part):
    COUNTERS = ("suspicion", "delay", "corrected", "expected_errors", "next_row")

    def __init__(self, Arena arena, Plan plan):
        super().__init__(arena, "corrections")
        self.plan = plan

    cdef void note_label(self, bint contradicts, int64_t delay) noexcept:
        """Even blind guesses are right now and then, so a long run of contradictions is no accident."""
        cdef float surprise = -quick_log(1 - <float>1 / max(2, self.plan.classes))
        self.suspicion = clamp(self.suspicion + (surprise if contradicts else -2), 0, 2 * CONVINCED)
        self.delay = max(<float>delay, self.delay * <float>0.95)

    cdef int64_t take_due_row(self) noexcept:
        """The next row whose label is overdue, or -1."""
        cdef int64_t due = self.plan.rows - <int64_t>clamp(self.delay + <float>0.5, 0, 1e9)
        if self.suspicion < CONVINCED:
            self.next_row = due
        if self.next_row >= due:
            return -1
        self.next_row = max(self.next_row, due - 2) + 1
        return self.next_row - 1

    cdef void note_outcome(self, float confidence, bint corrected) noexcept:
        cdef float fading = 0.99 if corrected else 1
        self.corrected = self.corrected * fading + corrected
        self.expected_errors = self.expected_errors * fading + 1 - confidence

    cdef float diligence(self) noexcept:
        # Set a little low: too high a figure makes the model surer, which raises the figure further.
        return clamp(<float>0.8 * (self.corrected + 1) / (self.expected_errors + 4), 0.001, 0.9)
