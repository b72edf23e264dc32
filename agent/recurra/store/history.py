"""The recent rows and their labels, on disk, so that a label given hours late still finds its rows.

Entries gather in memory and are written as compressed blocks: an SD card suffers from many small writes.
Within `max_age`, at most `max_size` bytes are taken in. Half of them may come at once; a stream that is faster
for longer is thinned evenly, unlabelled rows first, so the history always reaches back the whole time.
"""

import math
import os
import zlib
from collections.abc import Callable, Iterable, Iterator, Sequence
from contextlib import suppress
from functools import partial
from sqlite3 import Connection
from typing import Any, NamedTuple

from recurra.store.database import Database
from recurra.store.packing import compress, pack, unpack, unpack_each
from recurra.support.allowance import Allowance
from recurra.support.log import explain, warn

FILE_NAME = "history.sqlite"
DEFAULT_MAX_AGE = 24 * 3600.0
DEFAULT_MAX_SIZE = 64 << 20
FLUSH_INTERVAL = 300.0

_BLOCK_SIZE = 1 << 16
_LABEL_RESERVE = 1 / 16  # of max_size: credit that only entries with a label may use

# `shift` corrects the block's arrival times for steps of the clock. `ids` lists its ids, for a quick search.
# `row_count` leaves out the entries that are only labels.
_SCHEMA = """
CREATE TABLE IF NOT EXISTS block (
    last INTEGER PRIMARY KEY, first INTEGER, size INTEGER, row_count INTEGER, shift REAL, arrived_from REAL,
    arrived_to REAL, dated_from REAL, dated_to REAL, lowest_id BLOB, highest_id BLOB, ids BLOB, entries BLOB
);
CREATE INDEX IF NOT EXISTS block_by_id ON block (highest_id, lowest_id);
CREATE TABLE IF NOT EXISTS bookmark (source TEXT PRIMARY KEY, place BLOB, written REAL);
"""
_OLDEST_BLOCK = "SELECT last, ifnull(size + 0, 0), arrived_to + shift >= ? FROM block ORDER BY last LIMIT 1"
# The blocks that overlap a span, and whether each is wholly inside it. ?3 says that a row's own time counts.
_BLOCKS_OF_SPAN = """
SELECT last, row_count, arrived_from + shift >= ?1 AND arrived_to + shift <= ?2
    AND (NOT ?3 OR dated_from IS NULL OR dated_from >= ?1 AND dated_to <= ?2) AND typeof(row_count) = 'integer'
FROM block WHERE arrived_to + shift >= ?1 AND arrived_from + shift <= ?2 OR dated_to >= ?1 AND dated_from <= ?2
ORDER BY last
"""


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


class Run(NamedTuple):
    """Rows in their order, which need not be read to be counted."""

    length: int
    read: Callable[[], Iterable[Entry]]


def counted_run(read: Callable[[], Iterable[Entry]]) -> Run:
    return Run(sum(1 for _ in read()), read)


class History:
    def __init__(
        self, folder: str, max_age: float = DEFAULT_MAX_AGE, max_size: int = DEFAULT_MAX_SIZE, owner: bool = True
    ) -> None:
        self._database = Database(os.path.join(folder, FILE_NAME), _SCHEMA, owner)
        self.max_age = max_age
        self.max_size = max_size
        [(last, size)] = self._database.read("SELECT max(last), total(size) FROM block") or [(0, 0)]
        self.size = int(size)
        self.serial = 0  # of the newest entry
        self.continue_after(last or 0)
        self.thinned = 0
        self.deadline = math.inf  # when the gathered entries should be written
        self._allowance = Allowance(max_size / 2, max_size / 2 / max_age, 0.0)
        self._reserve = max_size * _LABEL_RESERVE
        self._now = self._wall = 0.0
        self._bookmarks: dict[str, list[Any]] = {}
        self._has_new_bookmark = False
        self._start_block()
        self._cached: dict[str, list[Entry]] = {}  # one written block by id: late labels tend to come in order
        self._cached_last = 0

    def continue_after(self, serial: int) -> None:
        """Never reuse a serial that another file knows, even if the entry itself was lost."""
        self.serial = self._serial_at_start = max(self.serial, serial)

    def set_time(self, now: float, wall: float) -> None:
        """Give the monotonic and the wall time at which the next entries arrive."""
        self._now, self._wall = now, wall
        self._allowance.refill(now)

    def shift_times(self, step: float) -> None:
        """The clock was set: what it said before, since this agent started, was wrong by `step`."""
        self.flush()
        update = "UPDATE block SET shift = shift + ? WHERE last > ?"
        self._database.write(lambda connection: connection.execute(update, (step, self._serial_at_start)))
        self._cached_last = 0

    def add(
        self,
        dated: float | None,
        row: int,
        id: object,
        values: dict[str, Any] | None,
        prediction: object,
        label: object,
        frozen: bool,
        at_any_cost: bool = False,
    ) -> bool:
        """Returns whether the entry was kept."""
        allowance = self._allowance
        if allowance.credit <= (self._reserve if label is None else 0) and not at_any_cost:
            self.thinned += 1
            return False
        id = None if id is None else str(id)
        packed = pack((self._wall, dated, row, id, values, prediction, label, frozen))
        if id is not None:
            self._places.setdefault(id, []).append(len(self._packed))
        if dated is not None:
            self._dates.append(dated)
        if not self._packed:
            self.deadline = min(self.deadline, self._now + FLUSH_INTERVAL)
            self._arrived_from = self._wall
        self._arrived_to = self._wall
        self._packed.append(packed)
        self._row_count += values is not None
        self.serial += 1
        allowance.credit -= len(packed)
        self._gathered += len(packed)
        if self._gathered >= _BLOCK_SIZE:
            self.flush()
        return True

    def set_bookmark(self, source: str, place: list[Any]) -> None:
        """Note how far a source has been read. It is written with the entries, so that the two agree after a crash."""
        wait = FLUSH_INTERVAL if source in self._bookmarks else 0
        self._bookmarks[source], self._has_new_bookmark = place, True
        self.deadline = min(self.deadline, self._now + wait)

    def bookmark(self, source: str) -> tuple[list[Any], float] | None:
        """A source's last written bookmark, and its age in seconds."""
        for place, written in self._read("SELECT place, written FROM bookmark WHERE source = ?", (source,)):
            with suppress(zlib.error, TypeError):
                return unpack(zlib.decompress(place)), max(0.0, self._wall - written)
        return None

    def flush(self) -> None:
        """Write the gathered entries. If the disk refuses them they are dropped: memory must stay bounded."""
        if not (self._packed or self._has_new_bookmark):
            return
        self._has_new_bookmark = False
        try:
            if self._packed:
                self._write_block()
            else:
                self._database.write(self._write_bookmarks)
        except OSError as error:
            warn("disk", f"{len(self._packed):,} recent rows were not kept for late labels: {explain(error)}")
        self._start_block()

    def after(self, serial: int) -> Iterator[Entry]:
        """The entries that follow `serial`, oldest first."""
        for (last,) in self._read("SELECT last FROM block WHERE last > ? ORDER BY last", (serial,)):
            yield from (entry for entry in self._read_block(last) if entry.serial > serial)
        yield from (entry for entry in self._gathered_entries() if entry.serial > serial)

    def newest_first(self) -> Iterator[Entry]:
        yield from map(self._gathered_entry, reversed(range(len(self._packed))))
        for (last,) in self._read("SELECT last FROM block ORDER BY last DESC"):
            yield from reversed(list(self._read_block(last)))

    def rows_between(self, start: float, end: float, by_date: bool) -> Iterator[Run]:
        """Rows that arrived in a span, oldest first. With `by_date`, a row that states its time goes by that."""

        def rows(last: int | None) -> Iterator[Entry]:
            for entry in self._gathered_entries() if last is None else self._read_block(last):
                if entry.values is not None and start <= (entry.time if by_date else entry.arrived) <= end:
                    yield entry

        for last, row_count, is_inside in self._read(_BLOCKS_OF_SPAN, (float(start), float(end), by_date)):
            yield Run(row_count, partial(rows, last)) if is_inside else counted_run(partial(rows, last))
        yield counted_run(partial(rows, None))

    def find(self, id: object, before: float = math.inf) -> Entry | None:
        """The newest row with this id, bearing the label that it has been given since, if any."""
        label = None
        for entry in self._with_id(str(id)):
            if entry.serial >= before:
                continue
            if entry.values is not None:
                return entry if label is None else entry._replace(label=label)
            label = entry.label
        return None

    def close(self) -> None:
        self._has_new_bookmark = bool(self._bookmarks)  # their age tells the next start how long it was down
        self.flush()
        self._database.close()

    def _read(self, query: str, parameters: Sequence[object] = ()) -> list[Any]:
        """A history that cannot be read is no reason to stop predicting."""
        try:
            return self._database.read(query, parameters)
        except OSError as error:
            warn("disk", f"the history could not be read: {explain(error)}")
            return []

    def _start_block(self) -> None:
        self._packed: list[bytes] = []
        self._places: dict[str, list[int]] = {}
        self._dates: list[float] = []
        self._gathered = self._row_count = 0
        self._arrived_from = self._arrived_to = 0.0
        self.deadline = math.inf

    def _write_block(self) -> None:
        ids = [pack(id) for id in self._places]  # with their length in front, counting ids sort in their order
        listed = b"".join(ids)
        entries = compress(b"".join(self._packed))
        size = len(listed) + len(entries)
        first = self.serial - len(self._packed) + 1
        times = self._arrived_from, self._arrived_to, min(self._dates, default=None), max(self._dates, default=None)
        id_range = min(ids, default=None), max(ids, default=None)
        block = (self.serial, first, size, self._row_count, *times, *id_range, listed, entries)
        self._database.write(lambda connection: self._insert(connection, block, size))

    def _insert(self, connection: Connection, block: tuple[object, ...], size: int) -> None:
        """Add a block, in place of those that are too old or no longer fit."""
        kept = self.size + size
        while oldest := connection.execute(_OLDEST_BLOCK, (self._wall - self.max_age,)).fetchone():
            last, its_size, is_recent = oldest
            if is_recent and kept <= self.max_size:
                break
            connection.execute("DELETE FROM block WHERE last = ?", (last,))
            kept -= its_size
        connection.execute("INSERT INTO block VALUES (?, ?, ?, ?, 0, ?, ?, ?, ?, ?, ?, ?, ?)", block)
        self._write_bookmarks(connection)
        connection.commit()
        self.size = kept if oldest else size

    def _write_bookmarks(self, connection: Connection) -> None:
        rows = [(source, compress(pack(place)), self._wall) for source, place in self._bookmarks.items()]
        connection.executemany("REPLACE INTO bookmark VALUES (?, ?, ?)", rows)

    def _gathered_entries(self) -> Iterator[Entry]:
        return map(self._gathered_entry, range(len(self._packed)))

    def _gathered_entry(self, place: int) -> Entry:
        return Entry(self.serial - len(self._packed) + 1 + place, *unpack(self._packed[place]))

    def _read_block(self, last: int) -> Iterator[Entry]:
        for first, shift, data in self._read("SELECT first, shift, entries FROM block WHERE last = ?", [last]):
            try:
                for serial, (arrived, *rest) in enumerate(unpack_each(zlib.decompress(data)), first):
                    yield Entry(serial, arrived + shift, *rest)
            except (zlib.error, TypeError):
                warn("damage", f"part of {FILE_NAME} is damaged, and was skipped")

    def _with_id(self, id: str) -> Iterator[Entry]:
        """Entries with this id, newest first."""
        yield from map(self._gathered_entry, reversed(self._places.get(id, ())))
        before = self.serial + 1
        while found := self._read(
            "SELECT last FROM block WHERE last IN (SELECT last FROM block INDEXED BY block_by_id"
            " WHERE highest_id >= ?1 AND lowest_id <= ?1 AND +last < ?2) AND instr(ids, ?1) ORDER BY last DESC LIMIT 1",
            (pack(id), before),
        ):
            [(before,)] = found
            if self._cached_last != before:
                self._cached_last, self._cached = before, {}
                for entry in self._read_block(before):
                    self._cached.setdefault(entry.id or "", []).append(entry)
            yield from reversed(self._cached.get(id, ()))
