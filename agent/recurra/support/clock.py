"""The agent's clocks. Timers use the monotonic one; the wall clock only names times, and may be set at any moment."""

import time

_LEAST_STEP = 2.0  # seconds; NTP corrects less than this by slewing


class Clock:
    def __init__(self) -> None:
        self._offset = self.wall() - self.since_boot()

    def now(self) -> float:
        return time.monotonic()

    def wall(self) -> float:
        return time.time()

    def since_boot(self) -> float:
        """Unlike `now`, this goes on while a phone sleeps, so that waking up does not look like a step."""
        return time.clock_gettime(getattr(time, "CLOCK_BOOTTIME", time.CLOCK_MONOTONIC))

    def take_step(self) -> float:
        """By how many seconds the wall clock was set since the last call; usually 0."""
        before = self.since_boot()
        offset = self.wall() - before
        if self.since_boot() - before > _LEAST_STEP / 2:  # the process was stopped between the two readings
            return 0.0
        step, self._offset = offset - self._offset, offset
        return step if abs(step) >= _LEAST_STEP else 0.0


class SimulatedClock(Clock):
    """Stands still until advanced, so that a day of the agent's life can be played in seconds."""

    def __init__(self, wall: float = 1_750_000_000.0) -> None:
        self._wall_at_start = wall
        self._elapsed = 0.0
        super().__init__()

    def advance(self, seconds: float) -> None:
        self._elapsed += seconds

    def step(self, seconds: float) -> None:
        """Set the wall clock forward or back."""
        self._wall_at_start += seconds

    def now(self) -> float:
        return self._elapsed

    def wall(self) -> float:
        return self._wall_at_start + self._elapsed

    since_boot = now
