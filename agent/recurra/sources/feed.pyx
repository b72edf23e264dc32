"""What every source does with a reading: part it from its label, name its fields, window it, and count it."""

import time

from recurra.rows import Bookmark, Label, Reading, Rejected
from recurra.sources.labels import SPAN_KEYS, place_label, usable_label
from recurra.support.log import warn

from recurra.sources.inbox cimport LABEL, LABELLED, PLAIN, RARE, Inbox, Rank

MAX_NAME_BYTES = 255
MAX_FIELDS = 4096
MAX_KNOWN_NAMES = 256
TIME_NAMES = ("time", "timestamp", "ts", "millis")

cdef object ABSENT = object()
cdef object new_tuple = tuple.__new__  # a NamedTuple's own constructor is Python


cdef class Feed:
    """One source's way into the inbox. It is called on that source's thread."""

    cdef readonly str name
    cdef readonly Inbox inbox
    cdef readonly str state, error
    cdef readonly long long readings, delivered, labels, rejected, failures
    cdef readonly object last_heard
    cdef readonly dict unselected  # some of the names that `fields` left out, to help find a misspelling
    cdef public dict details       # more for the status, from this kind of source
    cdef public object away_since  # set while reading what was written after this, with the agent down
    cdef object config, clock, windows, held_label
    cdef str id_field, label_field, prefix
    cdef dict fields               # the fields to keep, by their new names; None for all
    cdef dict full_names           # of fields that were checked
    cdef bint is_alone, may_wait, holds_label
    cdef double max_age, longest_gap

    def __init__(self, name, config, Inbox inbox not None, clock=time.monotonic):
        self.name, self.inbox, self.clock = name, inbox, clock
        self.state = "waiting"
        self.details, self.unselected, self.full_names = {}, {}, {}
        self.is_alone = len(config.sources) == 1
        self.config = source = config.sources[name]
        self.id_field, self.label_field, self.prefix = source.id, source.label, source.prefix or ""
        self.fields, self.max_age = source.fields, source.max_age
        self.may_wait, self.holds_label = not source.live, source.hold_label
        if source.window:
            from recurra.rows.windows import Windows

            roles = (*config.context, *config.text, *config.ignore, config.time or "", *TIME_NAMES)
            self.windows = Windows(source.window, {role.removeprefix(self.prefix) for role in roles})
            self.longest_gap = max(1.0, source.window.length, 5 / source.window.rate)

    def slow_down(self, factor):
        self.max_age = self.config.max_age + (factor - 1) * self.config.period()
        if self.windows is not None:
            self.windows.slowdown = factor

    def reading(self, dict values not None, bint stored=False, bint rare=False):
        """`stored` marks a reading that was sent before, so that a label in it may have been learned already."""
        try:
            self.accept(values, stored, rare)
        except ValueError as error:
            self.reject(str(error))

    def label(self, value, id, span, away_since=None):
        now = self.hear()
        if away_since is None and (span or self.config.label_last or not (self.is_alone or self.delivered)):
            away_since = self.away_since
        blind_for = None if away_since is None else now - away_since
        if usable_label(value) is not None:
            label = Label(value, id, source=self.name)
            self.placed_label(place_label(label, span, self.config.label_last, blind_for))

    cpdef placed_label(self, label):
        """For a label that already says which rows it is for."""
        self.labels += 1
        self.inbox.put(self.name, label, LABEL, self.may_wait)

    def bookmark(self, place):
        self.inbox.put(self.name, new_tuple(Bookmark, (self.name, place)), PLAIN, True)

    def reject(self, reason):
        self.rejected += 1
        self.inbox.put(self.name, Rejected(self.name, reason), PLAIN, self.may_wait)

    def fail(self, error, retry_in):
        self.state, self.error = "failed", error
        self.failures += 1
        self.restart_windows()
        warn(f"source {self.name}", f"source {self.name}: {error}; trying again in {retry_in:g} s")

    def restart_windows(self):
        if self.windows is not None:
            self.windows.restart()

    def opened(self):
        self.state, self.error = "waiting", None

    def end(self):
        self.state = "ended"
        self.inbox.wake()

    cdef hear(self):
        self.state, self.error = "reading", None
        self.readings += 1
        self.last_heard = self.clock()
        return self.last_heard

    cdef accept(self, dict values, bint stored, bint rare):
        id = values.pop(self.id_field, None)
        label = values.pop(self.label_field, ABSENT)
        cdef bint has_label = label is not ABSENT
        label = usable_label(label) if has_label else None
        if stored and not self.holds_label:
            label = None
        cdef dict kept = values if self.fields is None else self.select(values)
        if has_label and (not kept or values.keys() <= SPAN_KEYS):
            span = {key: values[key] for key in values if key in SPAN_KEYS}
            if span or id is not None or not self.holds_label:
                self.label(label, id, span)
                return
        if kept or has_label:
            self.check_names(kept)
            self.deliver(kept, id, label, has_label, stored, rare)

    cdef dict select(self, dict values):
        kept = {name: values[field] for name, field in self.fields.items() if field in values}
        if not kept and len(self.unselected) < 20:
            self.unselected.update(dict.fromkeys(values))
        return kept

    cdef deliver(self, dict values, id, label, bint has_label, bint stored, bint rare):
        cdef bint is_held = has_label and self.holds_label
        heard_before, now = self.last_heard, self.hear()
        if self.windows is not None and values:
            if stored:
                return
            if not self.may_wait and heard_before is not None and now - heard_before > self.longest_gap:
                self.windows.restart()
            window = self.windows.add(values, None if self.holds_label else label)
            if window is None and not (is_held and label != self.held_label):
                return
            values, window_label = window or ({}, None)
            if not self.holds_label:
                label = window_label
        cdef Rank rank = LABELLED if label is not None else RARE if rare else PLAIN
        if is_held:
            rank = LABELLED if label != self.held_label else PLAIN
            self.held_label = label
            label = "" if label is None else label  # A blank lets go of the label that is held.
        if self.prefix:
            values = {self.full_names.get(name) or self.prefix + name: value for name, value in values.items()}
        self.delivered += 1
        reading = self.name, values, now, <double>now + self.max_age, id, label, stored, self.away_since is not None
        self.inbox.put(self.name, new_tuple(Reading, reading), rank, self.may_wait)

    cdef check_names(self, dict values):
        """A name that the learner refuses would spoil every joined row until it expired."""
        for name in values:
            if name not in self.full_names:
                break
        else:
            return
        if len(values) > MAX_FIELDS:
            raise ValueError(f"the reading has {len(values)} fields; at most {MAX_FIELDS} are read")
        room = MAX_NAME_BYTES - len(self.prefix.encode()) - (0 if self.windows is None else 30)
        for name in values:
            if len(name.encode()) > room:
                raise ValueError(f"the name {name[:60]!r}... is longer than {room} bytes")
        if len(self.full_names) < MAX_KNOWN_NAMES:
            self.full_names.update({name: self.prefix + name for name in values})
