"""When to save: soon after the start, so that a short run is safe, and seldom later, to spare an SD card."""

import math

DEFAULT_INTERVAL = 900.0
_FIRST_INTERVAL = 2.0
_SLOWER_WITHOUT_LABELS = 4  # rows alone change little: running statistics, and the rows that await a label


class SaveSchedule:
    def __init__(self, interval: float, now: float) -> None:
        self._longest = interval
        self._interval = min(_FIRST_INTERVAL, interval)
        self._last = now

    def due(self, new_labels: bool, new_rows: bool) -> float:
        if new_labels:
            return self._last + self._interval
        return self._last + self._interval * _SLOWER_WITHOUT_LABELS if new_rows else math.inf

    def restart(self, now: float) -> None:
        """A save was tried. If it failed, trying again at once would not help."""
        self._last = now
        self._interval = min(2 * self._interval, self._longest)
