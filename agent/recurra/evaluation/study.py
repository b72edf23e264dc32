"""A replay with further measures: recent accuracy, periodic holdout, and detection of the true concept's changes."""

from typing import Any

from recurra.evaluation.gauges import ConceptTracking, Curve, RecentAccuracy
from recurra.evaluation.replay import Played, Replay
from recurra.formats.source import FileError
from recurra.pipeline.flow import Pipeline


class Study(Replay):
    def __init__(
        self,
        pipeline: Pipeline,
        label_share: float = 1.0,
        label_delay: int = 0,
        *,
        window: int | None = None,
        fading: float | None = None,
        holdout: tuple[int, int] | None = None,
        true_concept: str | None = None,
    ) -> None:
        """With `holdout` (tested, period), the last rows of each period are only scored, and the rest only learned."""
        super().__init__(pipeline, label_share, label_delay, pipeline.model.seed)
        self._recent = RecentAccuracy(window, fading) if window or fading else None
        self._holdout, self._first_row = holdout, pipeline.model.rows
        self._test = self._test_rows = self._test_right = 0
        self._tests = Curve()
        self._position = 0  # of the newest row
        self._truth_column, self._tracking = true_concept, ConceptTracking()
        if true_concept:
            self.true_concept = (true_concept,)

    def row(self, line: int, values: dict[str, Any], label: Any = None, id: object = None) -> None:
        self._position = self.rows
        if column := self._truth_column:
            truth = values.get(column) if column in self.pipeline.model.context else values.pop(column, None)
            try:
                self._tracking.see_truth(self.rows, truth)
            except OverflowError as error:
                raise FileError(f"--true-concept {column!r} has {error}") from None
            except ValueError as error:
                self.pipeline.reject(line, f"{column}: {error}")
                return
        super().row(line, values, label, id)
        self._tracking.see_concept(self.pipeline.model.concept)

    def finish(self) -> None:
        super().finish()
        self._close_test()

    def findings(self) -> dict[str, Any]:
        found: dict[str, Any] = {}
        if self._recent:
            found["recent"] = self._recent.summary()
        if self._holdout:
            found["holdout"] = {"tested": self._holdout[0], "period": self._holdout[1], "curve": self._tests.points}
        if self._truth_column:
            found["tracking"] = self._tracking.summary()
        return found

    def on_event(self, event: dict[str, Any]) -> None:
        super().on_event(event)
        if self._truth_column:
            self._tracking.see_event(self._position, event)

    def judge(self, row: Played) -> None:
        place = row.number - self._first_row
        if self._holdout is None:
            right = self.score(row)
            self.send(row)
        else:
            tested, period = self._holdout
            if place % period < period - tested:
                self.send(row)
                return
            if place // period > self._test:
                self._close_test()
                self._test = place // period
            right = self.score(row)
            self._test_rows += 1
            self._test_right += right
        if self._recent:
            self._recent.add(place + 1, right)

    def _close_test(self) -> None:
        if self._holdout and self._test_rows:
            end = min(self.rows, (self._test + 1) * self._holdout[1])
            self._tests.offer(end, self._test_right / self._test_rows)
        self._test_rows = self._test_right = 0
