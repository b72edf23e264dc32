"""Joins sources that report at different rates: a row holds the latest value of each that has not expired."""

cimport cython
from libc.math cimport INFINITY

from recurra.core.reading.labels import label_key
from recurra.rows.items import Reading, Row

cdef double SETTLE = 0.25  # Seconds allowed for a burst of first readings to arrive, before they make a row.
cdef object new_tuple = tuple.__new__  # a NamedTuple's own constructor is Python


@cython.final
cdef class Held:
    """One source's latest values, and its part in making rows."""

    cdef dict values
    cdef dict expiries        # of merged values, the longest unheard first
    cdef double first_expiry  # no later than the earliest
    cdef Py_ssize_t max_fields
    cdef bint merges, holds_label, triggers

    def __init__(self, config, max_fields, triggers):
        self.values, self.expiries, self.first_expiry = {}, {}, INFINITY
        self.max_fields = max_fields
        self.merges, self.holds_label, self.triggers = config.merge, config.hold_label, triggers

    cdef update(self, dict values, expires):
        if not self.merges:
            self.values, self.first_expiry = values, expires
            return
        for name in values:
            self.expiries.pop(name, None)
            self.expiries[name] = expires
        self.values.update(values)
        self.first_expiry = min(self.first_expiry, <double>expires)
        if len(self.expiries) > self.max_fields:
            self.drop(list(self.expiries)[: len(self.expiries) - self.max_fields])

    cdef dict fresh(self, double now):
        if now > self.first_expiry:
            self.drop([name for name, expiry in self.expiries.items() if now > expiry])
            self.first_expiry = min(self.expiries.values(), default=INFINITY)
            if not self.merges:
                self.values = {}
        return self.values

    cdef drop(self, list names):
        for name in names:
            del self.values[name], self.expiries[name]


@cython.final
cdef class Join:
    cdef readonly double deadline  # when the clock calls for a row
    cdef public int slowdown
    cdef double every              # seconds between timed rows, or 0
    cdef dict sources
    cdef object held_label
    cdef double label_expires

    def __init__(self, config, max_fields):
        sources = config.sources
        self.deadline, self.slowdown, self.every = INFINITY, 1, config.rows.every or 0
        windowed = [name for name, source in sources.items() if source.window]
        triggers = () if self.every else config.rows.trigger or windowed or sources
        share = max(1, max_fields // max(1, len(sources)))
        self.sources = {name: Held(source, share, name in triggers) for name, source in sources.items()}

    def take(self, list deliveries not None):
        """Turns the readings into the rows that they make. All else passes on, in its order."""
        cdef list items = []
        for delivery in deliveries:
            item = self.add(<tuple>delivery) if type(delivery) is Reading else delivery
            if item is not None:
                items.append(item)
        return items

    def tick(self, double now):
        """The row that the clock calls for. With nothing fresh there is none, and the clock rests until a reading."""
        if now < self.deadline:
            return None
        row = self.row(now, None, None)
        if self.every and row.values:
            step = self.every * self.slowdown
            self.deadline = self.deadline + step if self.deadline + step > now else now + step
        else:
            self.deadline = INFINITY
        return row if row.values else None

    cdef add(self, tuple reading):
        cdef dict values
        cdef bint stored, late
        name, values, at, expires, id, label, stored, late = reading
        cdef Held source = self.sources[name]
        if label is not None and source.holds_label:
            self.held_label, self.label_expires = None if label_key(label) is None else label, expires
            label = None
        if not values:
            return None
        source.update(values, expires)
        if late and (source.triggers or label is not None):
            return Row(source.fresh(at).copy(), id, self.held_label if source.holds_label else label, at)
        # A label belongs to the values that it came with, so it makes a row whatever the trigger.
        if label is not None or (source.triggers and not stored):
            if not self.every:
                self.deadline = INFINITY
            return self.row(at, id, label)
        if self.deadline == INFINITY and (source.triggers or self.every):
            self.deadline = at + SETTLE
        return None

    cdef row(self, now, id, label):
        cdef dict values = None
        cdef Held source
        for source in self.sources.values():
            if values is None:
                values = source.fresh(now).copy()  # much cheaper than filling an empty one
            else:
                values.update(source.fresh(now))
        if label is None and <double>now <= self.label_expires:
            label = self.held_label
        return new_tuple(Row, (values, id, label, now))
