"""Takes a board's samples once each and in order, and ties its labels to the rows that they were pressed for."""

import math
import struct
import time
from collections.abc import Callable
from typing import Any, NamedTuple

from recurra.config import Config
from recurra.config.sources import MAX_CHANNELS
from recurra.rows import Label
from recurra.sources.feed import Feed
from recurra.sources.labels import usable_label

LATE_SECONDS = 5.0  # What is older than this on arrival no longer describes the present.


class Channels(NamedTuple):
    boot: bytes  # New at each start of the board, from which its samples are numbered.
    rate: float
    names: list[str]


class Intake:
    def __init__(self, config: Config, feed: Feed, clock: Callable[[], float] = time.monotonic) -> None:
        self.channels: Channels | None = None
        self.next_sample = 0
        self.stored_token = b""  # Of the last label that is safe on the disk.
        counts = ("gaps", "lost", "missed", "late", "damaged", "replayed", "restarts")
        self.facts: dict[str, Any] = {**dict.fromkeys(counts, 0), "alone": None, "trouble": None}
        feed.details = self.facts
        self._feed = feed
        self._clock = clock
        self._source = config.sources[feed.name]
        # A late sample must not be joined with what other sources say now.
        self._makes_rows_alone = len(config.sources) == 1 and not config.rows.every
        # A row is dated by its arrival, so one that is very late would fall into the wrong label's span.
        self._oldest_taken = (
            min(self._source.max_age, self._source.label_last or math.inf) if self._makes_rows_alone else 0
        )
        self._is_first_contact = True
        self._taken_token = b""
        self._newest_row = -math.inf  # The number of samples that the board had taken by then.
        self._on_time_until = -math.inf  # When a sample last came without delay.

    def meet(self, channels: Channels) -> None:
        names, window = channels.names, self._source.window
        if not (0 < len(names) <= MAX_CHANNELS and all(type(name) is str for name in names) and channels.rate > 0):
            raise TypeError
        if window and abs(channels.rate / window.rate - 1) > 0.001:
            raise ValueError(f"the board samples {channels.rate:g} times a second; window.rate is {window.rate:g}")
        if self.channels and self.channels.boot != channels.boot:
            self.facts["restarts"] += 1
            self.next_sample, self._newest_row = 0, -math.inf
            self._feed.restart_windows()
        self.channels = channels

    def take_samples(self, first: int, taken: int, data: bytes) -> None:
        """`first` is the oldest that the board holds and has not seen confirmed; `taken` is how far it has got."""
        assert self.channels
        samples = self._unpack(data)
        if first > self.next_sample:
            if not self._is_first_contact:
                self.facts["gaps"] += 1
                self.facts["lost"] += first - self.next_sample
            self.next_sample = first
            self._feed.restart_windows()
        self._is_first_contact = False
        for sample in samples[self.next_sample - first :]:
            self.next_sample += 1
            age = (taken - self.next_sample) / self.channels.rate
            if age <= LATE_SECONDS:
                self._on_time_until = self._clock()
            elif age > self._oldest_taken:
                self.facts["late"] += 1
                self._feed.restart_windows()
                continue
            if self._deliver(sample):
                self._newest_row = self.next_sample

    def take_label(self, token: bytes, value: str, sample: bytes, taken: int | None, age_ms: int | None) -> None:
        """The board repeats a label until `stored_token` is its token."""
        if token == self._taken_token:
            return
        feed, self._taken_token = self._feed, token

        def put_label() -> None:
            if usable_label(value) is None:
                raise ValueError(f"a button's label cannot be {value!r}")
            ago = self._place(value, sample, taken, math.inf if age_ms is None else age_ms / 1000)
            feed.placed_label(Label(value, ago=ago, source=feed.name, receipt=(feed.name, token.hex())))

        feed.inbox.with_receipt(lambda: setattr(self, "stored_token", token), put_label)

    def _place(self, value: str, sample: bytes, taken: int | None, age: float) -> tuple[float, float] | None:
        """The span that a label is for, in seconds before now; or None for the newest row."""
        last, window = self._source.label_last, self._source.window
        if age <= LATE_SECONDS and last:
            return last + age, 0.0
        if last and taken is not None and self._on_time_until > self._clock() - age - last:
            return last + age, age
        if self._makes_rows_alone:
            step = window.step_samples if window else 1
            if taken is not None and 0 <= taken - self._newest_row < step:
                return None
            if sample and not window and self._deliver(self._unpack(sample)[0]):
                self._newest_row = -math.inf
                return None
        if age <= LATE_SECONDS:
            return None
        if age == math.inf:
            raise ValueError(f"the label {value!r} was pressed before the board restarted, so its rows are not known")
        return (last or max(LATE_SECONDS, self._source.period())) + age, age

    def _unpack(self, data: bytes) -> list[tuple[float, ...]]:
        assert self.channels
        try:
            return list(struct.iter_unpack(f"<{len(self.channels.names)}f", data))
        except struct.error:
            raise TypeError from None

    def _deliver(self, sample: tuple[float, ...]) -> bool:
        """Returns whether the sample completed a reading."""
        assert self.channels
        values: dict[str, Any] = dict(zip(self.channels.names, sample, strict=True))
        if not math.isfinite(sum(sample)):
            present = {name: value for name, value in values.items() if math.isfinite(value)}
            self.facts["missed"] += not present
            # In a window a missing value still takes its place in time.
            values = (dict.fromkeys(values) if self._source.window else {}) | present
        delivered = self._feed.delivered
        self._feed.reading(values)
        return self._feed.delivered > delivered
