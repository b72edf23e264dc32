"""What every source does with a reading: part it from its label, name its fields, window it, and count it."""

import time
from collections.abc import Callable

from recurra.config import Config
from recurra.rows import Bookmark, Label, Reading, Rejected
from recurra.rows.items import Values
from recurra.sources.inbox import LABEL, LABELLED, PLAIN, RARE, Inbox
from recurra.sources.labels import SPAN_KEYS, place_label, usable_label
from recurra.support.log import warn

MAX_NAME_BYTES = 255
MAX_FIELDS = 4096
TIME_NAMES = ("time", "timestamp", "ts", "millis")


class Feed:
    """One source's way into the inbox. It is called on that source's thread."""

    def __init__(self, name: str, config: Config, inbox: Inbox, clock: Callable[[], float] = time.monotonic) -> None:
        self.name = name
        self.inbox = inbox
        self.state = "waiting"
        self.error: str | None = None
        self.readings = self.delivered = self.labels = self.rejected = self.failures = 0
        self.details: dict[str, object] = {}  # More for the status, from this kind of source.
        self.last_heard: float | None = None
        self.unselected: dict[str, None] = {}  # Some of the names that `fields` left out, to help find a misspelling.
        self.away_since: float | None = None  # Set while reading what was written after this, with the agent down.
        self._is_alone = len(config.sources) == 1
        self._config = source = config.sources[name]
        self._clock = clock
        self._max_age = source.max_age
        self._checked_names: set[str] = set()
        self._held_label: object = None
        self._windows = None
        if source.window:
            from recurra.rows.windows import Windows

            roles = (*config.context, *config.text, *config.ignore, config.time or "", *TIME_NAMES)
            self._windows = Windows(source.window, {role.removeprefix(source.prefix or "") for role in roles})
            self._longest_gap = max(1.0, source.window.length, 5 / source.window.rate)

    def slow_down(self, factor: int) -> None:
        self._max_age = self._config.max_age + (factor - 1) * self._config.period()
        if self._windows:
            self._windows.slowdown = factor

    def reading(self, values: Values, stored: bool = False, rare: bool = False) -> None:
        """`stored` marks a reading that was sent before, so that a label in it may have been learned already."""
        try:
            self._accept(values, stored, rare)
        except ValueError as error:
            self.reject(str(error))

    def label(self, value: object, id: object, span: Values, away_since: float | None = None) -> None:
        now = self._hear()
        if away_since is None and (span or self._config.label_last or not (self._is_alone or self.delivered)):
            away_since = self.away_since
        blind_for = None if away_since is None else now - away_since
        if usable_label(value) is not None:
            label = place_label(Label(value, id, source=self.name), span, self._config.label_last, blind_for)
            self.labels += 1
            self.inbox.put(label, LABEL, not self._config.live)

    def bookmark(self, place: list[object]) -> None:
        self.inbox.put(Bookmark(self.name, place), PLAIN, may_wait=True)

    def reject(self, reason: str) -> None:
        self.rejected += 1
        self.inbox.put(Rejected(self.name, reason), PLAIN, not self._config.live)

    def fail(self, error: str, retry_in: float) -> None:
        self.state, self.error = "failed", error
        self.failures += 1
        self.restart_windows()
        warn(f"source {self.name}", f"source {self.name}: {error}; trying again in {retry_in:g} s")

    def restart_windows(self) -> None:
        if self._windows:
            self._windows.restart()

    def opened(self) -> None:
        self.state, self.error = "waiting", None

    def end(self) -> None:
        self.state = "ended"
        self.inbox.wake()

    def _hear(self) -> float:
        self.state, self.error = "reading", None
        self.readings += 1
        self.last_heard = now = self._clock()
        return now

    def _accept(self, values: Values, stored: bool, rare: bool) -> None:
        config = self._config
        id = values.pop(config.id, None)
        label = None
        if has_label := config.label in values:
            label = usable_label(values.pop(config.label))
            if stored and not config.hold_label:
                label = None
        if config.fields is None:
            kept = values
        else:
            kept = {name: values[field] for name, field in config.fields.items() if field in values}
            if not kept and len(self.unselected) < 20:
                self.unselected.update(dict.fromkeys(values))
        if has_label and (not kept or values.keys() <= SPAN_KEYS):
            span = {key: values[key] for key in SPAN_KEYS & values.keys()}
            if span or id is not None or not config.hold_label:
                self.label(label, id, span)
                return
        if kept or has_label:
            self._check_names(kept)
            self._deliver(kept, id, label, has_label, stored, rare)

    def _deliver(self, values: Values, id: object, label: object, has_label: bool, stored: bool, rare: bool) -> None:
        config, heard_before = self._config, self.last_heard
        now = self._hear()
        if self._windows and values:
            if stored:
                return
            if config.live and heard_before is not None and now - heard_before > self._longest_gap:
                self._windows.restart()
            if not config.hold_label:
                window = self._windows.add(values, label)
                values, label = window or ({}, None)
            else:
                values = (self._windows.add(values) or ({}, None))[0]
            if not values and not (has_label and config.hold_label and label != self._held_label):
                return
        rank = LABELLED if label is not None else RARE if rare else PLAIN
        if has_label and config.hold_label:
            rank = LABELLED if label != self._held_label else PLAIN
            self._held_label = label
            label = "" if label is None else label  # A blank lets go of the label that is held.
        if config.prefix:
            values = {config.prefix + name: value for name, value in values.items()}
        self.delivered += 1
        reading = Reading(self.name, values, now, now + self._max_age, id, label, stored, self.away_since is not None)
        self.inbox.put(reading, rank, not config.live)

    def _check_names(self, values: Values) -> None:
        """A name that the learner refuses would spoil every joined row until it expired."""
        if values.keys() <= self._checked_names:
            return
        if len(values) > MAX_FIELDS:
            raise ValueError(f"the reading has {len(values)} fields; at most {MAX_FIELDS} are read")
        room = MAX_NAME_BYTES - len((self._config.prefix or "").encode()) - (30 if self._windows else 0)
        for name in values:
            if len(name.encode()) > room:
                raise ValueError(f"the name {name[:60]!r}... is longer than {room} bytes")
        if len(self._checked_names) < 256:
            self._checked_names.update(values)
