"""The labelled rows that a state folder keeps, in the order in which they came, as `replay` reads them."""

import heapq
from collections.abc import Iterator
from datetime import datetime
from itertools import groupby
from typing import Any

from recurra.pipeline.settings import HOUR, WEEKDAY
from recurra.store.entries import Entry
from recurra.store.history import History
from recurra.store.journal import Journal


def labelled_rows(history: History, journal: Journal) -> Iterator[dict[str, Any]]:
    """A person's newest word on a row comes before any other label for it."""
    merged = heapq.merge(_labelled_in_stream(history), journal.lessons_by_row(), key=lambda entry: entry.serial)
    for _, versions in groupby(merged, key=lambda entry: entry.serial):
        *_, entry = versions
        values = dict(entry.values or {})
        if HOUR in values and WEEKDAY in values:  # `replay --time time` makes them again
            del values[HOUR], values[WEEKDAY]
        time = datetime.fromtimestamp(entry.time).astimezone().isoformat(timespec="milliseconds")
        yield {"time": time, **values, "label": entry.label}


def _labelled_in_stream(history: History) -> Iterator[Entry]:
    late_labels: dict[int, Any] = {}
    without_row: dict[str | None, Any] = {}
    for entry in history.newest_first():
        if entry.values is None:
            without_row[entry.id] = entry.label
        elif entry.id in without_row:
            late_labels[entry.serial] = without_row.pop(entry.id)
    for entry in history.after(0):
        label = late_labels.get(entry.serial, entry.label)
        if entry.values is not None and label is not None:
            yield entry._replace(label=label)
