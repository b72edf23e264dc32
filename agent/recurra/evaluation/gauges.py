"""Measures that follow a replay through time: recent accuracy, memory, and the tracking of true concepts."""

from collections import Counter
from typing import Any

from recurra.core.reading.labels import label_key

MAX_POINTS = 200
MAX_TRUE_CONCEPTS = 1000


class Curve:
    """Evenly spaced points, thinned as the stream grows."""

    def __init__(self) -> None:
        self.points: list[tuple[int, float]] = []
        self._offered = 0
        self._step = 1

    def offer(self, row: int, value: float) -> None:
        self._offered += 1
        if self._offered % self._step == 0:
            self.points.append((row, value))
            if len(self.points) == MAX_POINTS:
                self.points, self._step = self.points[1::2], 2 * self._step


class RecentAccuracy:
    """Over the last `window` outcomes, or over all with each `fading` times the weight of the next."""

    def __init__(self, window: int | None, fading: float | None) -> None:
        self._window, self._fading = window, fading
        self._outcomes = bytearray(window or 0)
        self._count = 0
        self._right = self._weight = 0.0
        self._curve = Curve()

    def add(self, row: int, right: bool) -> None:
        if self._fading:
            self._right, self._weight = self._fading * self._right + right, self._fading * self._weight + 1
        else:
            place = self._count % len(self._outcomes)
            self._right += right - self._outcomes[place]
            self._outcomes[place] = right
            self._count += 1
            self._weight = min(self._count, len(self._outcomes))
        self._curve.offer(row, self._right / self._weight)

    def summary(self) -> dict[str, Any]:
        accuracy = self._right / self._weight if self._weight else None
        return {"window": self._window, "fading": self._fading, "accuracy": accuracy, "curve": self._curve.points}


class RamHours:
    """The model's memory in GiB, integrated over time."""

    def __init__(self, now: float) -> None:
        self.total = 0.0
        self._last = now

    def add(self, now: float, size: int) -> None:
        self.total += size / 2**30 * (now - self._last) / 3600
        self._last = now


class ConceptTracking:
    """The first switch after a true change is its detection; any other switch is a false alarm."""

    def __init__(self) -> None:
        from recurra.core.streams.windows import LandmarkWindow, Reservoir

        self._truth: str | None = None
        self._truths: Counter[str] = Counter()
        self._undetected_since: int | None = None
        self._changes = self._false_alarms = 0
        self._delays, self._delay_sample = LandmarkWindow(), Reservoir(1001)
        self._rows: dict[int | None, Counter[str]] = {}  # by the learner's concept, then by the true one

    def see_truth(self, row: int, value: object) -> None:
        """Before the row is predicted. A row that states no concept stays under the last."""
        truth = label_key(value)
        if truth is None or truth == self._truth:
            return
        if truth not in self._truths and len(self._truths) >= MAX_TRUE_CONCEPTS:
            raise OverflowError(f"more than {MAX_TRUE_CONCEPTS:,} different values")
        if self._truth is not None:
            self._changes += 1
            self._undetected_since = row
        self._truth = truth

    def see_concept(self, concept: int | None) -> None:
        if self._truth is not None:
            self._truths[self._truth] += 1
            self._rows.setdefault(concept, Counter())[self._truth] += 1

    def see_event(self, row: int, event: dict[str, Any]) -> None:
        if event["event"] == "concept_merged":
            self._rows.setdefault(event["into"], Counter()).update(self._rows.pop(event["concept"], ()))
        elif event["event"] in ("concept_new", "concept_recalled"):
            if self._undetected_since is None:
                self._false_alarms += 1
            else:
                self._delays.add(row - self._undetected_since)
                self._delay_sample.add(row - self._undetected_since)
                self._undetected_since = None

    def summary(self) -> dict[str, Any]:
        best = dict.fromkeys(self._truths, 0.0)
        for rows in self._rows.values():
            for truth, shared in rows.items():
                best[truth] = max(best[truth], 2 * shared / (rows.total() + self._truths[truth]))
        delays = sorted(self._delay_sample.sample())
        return {
            "true_concepts": len(best),
            "changes": self._changes,
            "detected": self._delays.count,
            "false_alarms": self._false_alarms,
            "mean_delay": self._delays.mean if delays else None,
            "median_delay": delays[len(delays) // 2] if delays else None,
            "concept_f1": sum(best.values()) / len(best) if best else None,
        }
