"""Joins sources that report at different rates: a row holds the latest value of each that has not expired."""

import math
from itertools import islice

from recurra.config import Config
from recurra.config.sources import SourceConfig
from recurra.core.reading.labels import label_key
from recurra.rows.items import Reading, Row, Values

SETTLE = 0.25  # Seconds allowed for a burst of first readings to arrive, before they make a row.


class _Held:
    """One source's latest values, oldest first, and when each expires."""

    def __init__(self, config: SourceConfig, max_fields: int) -> None:
        self.values: Values = {}
        self._expiries: dict[str, float] = {}
        self._first_expiry = math.inf  # No later than the earliest expiry.
        self._merge = config.merge
        self._max_fields = max_fields

    def update(self, reading: Reading) -> None:
        if not self._merge:
            self.values, self._first_expiry = reading.values, reading.expires
            return
        for name in reading.values:
            self._expiries.pop(name, None)
            self._expiries[name] = reading.expires
        self.values.update(reading.values)
        self._first_expiry = min(self._first_expiry, reading.expires)
        self._drop(list(islice(self._expiries, max(0, len(self._expiries) - self._max_fields))))

    def fresh(self, now: float) -> Values:
        if now > self._first_expiry:
            self._drop([name for name, expiry in self._expiries.items() if now > expiry])
            self._first_expiry = min(self._expiries.values(), default=math.inf)
            if not self._merge:
                self.values = {}
        return self.values

    def _drop(self, names: list[str]) -> None:
        for name in names:
            del self.values[name], self._expiries[name]


class Join:
    def __init__(self, config: Config, max_fields: int) -> None:
        sources = config.sources
        self.deadline = math.inf
        self.slowdown = 1
        self._every = config.rows.every
        self._held = {name: _Held(source, max(1, max_fields // len(sources))) for name, source in sources.items()}
        self._label_holders = {name for name, source in sources.items() if source.hold_label}
        self._held_label: tuple[object, float] = (None, 0.0)
        windowed = [name for name, source in sources.items() if source.window]
        self._triggers = set(() if self._every else config.rows.trigger or windowed or sources)

    def add(self, reading: Reading) -> Row | None:
        label = reading.label
        if label is not None and reading.source in self._label_holders:
            self._held_label = (None if label_key(label) is None else label, reading.expires)
            label = None
        if not reading.values:
            return None
        self._held[reading.source].update(reading)
        triggers = reading.source in self._triggers
        if reading.late and (triggers or label is not None):
            own = self._held[reading.source].fresh(reading.at)
            if label is None and reading.source in self._label_holders:
                label = self._held_label[0]
            return Row(dict(own), reading.id, label, reading.at)
        # A label belongs to the values that it came with, so it makes a row whatever the trigger.
        if label is not None or (triggers and not reading.stored):
            if not self._every:
                self.deadline = math.inf
            return self._row(reading.at, reading.id, label)
        if self.deadline == math.inf and (triggers or self._every):
            self.deadline = reading.at + SETTLE
        return None

    def tick(self, now: float) -> Row | None:
        """The row that the clock calls for. With nothing fresh there is none, and the clock rests until a reading."""
        if now < self.deadline:
            return None
        row = self._row(now, None, None)
        if self._every and row.values:
            step = self._every * self.slowdown
            self.deadline = self.deadline + step if self.deadline + step > now else now + step
        else:
            self.deadline = math.inf
        return row if row.values else None

    def _row(self, now: float, id: object, label: object) -> Row:
        values: Values = {}
        for held in self._held.values():
            values.update(held.fresh(now))
        if label is None and now <= self._held_label[1]:
            label = self._held_label[0]
        return Row(values, id, label, now)
