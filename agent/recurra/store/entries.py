"""The history's entries, and reading them out of a block."""

import zlib
from collections.abc import Iterator
from functools import partial
from typing import Any, NamedTuple

from recurra.store.block import OpenBlock, offsets_of, place_at, unpack_entries, unpack_entry
from recurra.support.log import warn

DAMAGE = (zlib.error, TypeError, ValueError, StopIteration)


class Entry(NamedTuple):
    """A row, or (without `values`) a label that came later for the row with this id."""

    serial: int  # counts entries, over restarts
    arrived: float  # epoch seconds
    dated: float | None  # the time that the row itself states
    row: int  # the model's number for it
    id: str | None
    values: dict[str, Any] | None
    prediction: Any
    label: Any
    frozen: bool  # learning was off

    @property
    def time(self) -> float:
        return self.arrived if self.dated is None else self.dated


class Block:
    """A block to read from."""

    def __init__(self, first: int, last: int, shift: float, ids: bytes, entries: bytes) -> None:
        self.first, self.last = first, last
        self._shift, self._ids, self._entries = shift, ids, entries

    @classmethod
    def of(cls, block: OpenBlock) -> "Block":
        return cls(block.first, block.first + block.count - 1, 0.0, block.ids(), block.entries())

    def __iter__(self) -> Iterator[Entry]:
        try:
            yield from map(self._entry, unpack_entries(self._entries))
        except DAMAGE:
            report_damage()

    def at(self, offset: int) -> Entry:
        return self._entry(unpack_entry(self._entries, offset))

    def with_id(self, id: str, before: float) -> Iterator[Entry]:
        """Those before a serial, newest first."""
        from bisect import bisect_left

        offsets = offsets_of(id, self._ids)
        count = bisect_left(offsets, before - self.first, key=partial(place_at, self._entries))
        try:
            yield from (entry for entry in map(self.at, reversed(offsets[:count])) if entry.id == id)
        except DAMAGE:
            report_damage()

    def _entry(self, fields: list[Any]) -> Entry:
        place, arrived, *rest = fields
        return Entry(self.first + place, arrived + self._shift, *rest)


def report_damage() -> None:
    warn("damage", "part of history.sqlite is damaged, and was skipped")
