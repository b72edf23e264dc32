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

from recurra.store.block import OpenBlock, id_mark, id_rank
from recurra.store.database import Database
from recurra.store.entries import DAMAGE, Block, Entry, report_damage
from recurra.store.packing import compress, pack, unpack
from recurra.support.allowance import Allowance
from recurra.support.log import explain, warn

FILE_NAME = "history.sqlite"
DEFAULT_MAX_AGE = 24 * 3600.0
DEFAULT_MAX_SIZE = 64 << 20
FLUSH_INTERVAL = 300.0

# Blocks that fill faster than this are written together, and not compressed: either would cost more than the learner.
_BURST_SECONDS = 1.0
_BURST_BLOCKS = 8
_LABEL_RESERVE = 1 / 16  # of max_size: credit that only entries with a label may use

# `shift` corrects the block's arrival times for steps of the clock. block.pyx describes `ids` and `entries`.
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
_NEWEST_BLOCK_WITH_ID = """
SELECT last FROM block WHERE last IN (
    SELECT last FROM block INDEXED BY block_by_id WHERE highest_id >= ?1 AND lowest_id <= ?1
) AND first < ?2 AND instr(ids, ?3) ORDER BY last DESC LIMIT 1
"""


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
        self._gathered: list[OpenBlock] = []
        self._open: OpenBlock | None = None  # the last of those, until it is full
        self._gathering_since = 0.0
        self._last_read: Block | None = None  # late labels tend to come in order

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
        self._last_read = None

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
        block = self._open or self._start_block()
        allowance.credit -= block.add(self._wall, dated, row, id, values, prediction, label, frozen)
        self.serial += 1
        if block.is_full:
            self._open = None
            wait = _BURST_SECONDS if len(self._gathered) < _BURST_BLOCKS else 0
            self.deadline = min(self.deadline, self._gathering_since + wait)
            if len(self._gathered) > _BURST_BLOCKS:  # otherwise the answers go out first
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
        if not (self._gathered or self._has_new_bookmark):
            return
        blocks, self._gathered, self._open = [block for block in self._gathered if block.count], [], None
        self._has_new_bookmark, self.deadline = False, math.inf
        try:
            self._database.write(lambda connection: self._write(connection, blocks))
        except OSError as error:
            count = sum(block.count for block in blocks)
            warn("disk", f"{count:,} recent rows were not kept for late labels: {explain(error)}")

    def after(self, serial: int) -> Iterator[Entry]:
        """The entries that follow `serial`, oldest first."""
        for (last,) in self._read("SELECT last FROM block WHERE last > ? ORDER BY last", (serial,)):
            yield from (entry for entry in self._read_block(last) or () if entry.serial > serial)
        yield from (entry for entry in self._gathered_entries() if entry.serial > serial)

    def newest_first(self) -> Iterator[Entry]:
        for block in map(Block.of, self._gathered[::-1]):
            yield from reversed(list(block))
        for (last,) in self._read("SELECT last FROM block ORDER BY last DESC"):
            yield from reversed(list(self._read_block(last) or ()))

    def newest_row(self) -> Entry | None:
        for block in reversed(self._gathered):
            if block.last_row_offset is not None:
                return Block.of(block).at(block.last_row_offset)
        return next((entry for entry in self.newest_first() if entry.values is not None), None)

    def rows_between(self, start: float, end: float, by_date: bool) -> Iterator[Run]:
        """Rows that arrived in a span, oldest first. With `by_date`, a row that states its time goes by that."""

        def rows(last: int | None) -> Iterator[Entry]:
            for entry in self._gathered_entries() if last is None else self._read_block(last) or ():
                if entry.values is not None and start <= (entry.time if by_date else entry.arrived) <= end:
                    yield entry

        for last, row_count, is_inside in self._read(_BLOCKS_OF_SPAN, (float(start), float(end), by_date)):
            yield Run(row_count, partial(rows, last)) if is_inside else counted_run(partial(rows, last))
        yield counted_run(partial(rows, None))

    def find(self, id: object, before: float = math.inf) -> Entry | None:
        """The newest row with this id, bearing the label that it has been given since, if any."""
        label = None
        for entry in self._with_id(str(id), min(before, self.serial + 1)):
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

    def _start_block(self) -> OpenBlock:
        if not self._gathered:
            self._gathering_since = self._now
            self.deadline = min(self.deadline, self._now + FLUSH_INTERVAL)
        self._open = OpenBlock(self.serial + 1)
        self._gathered.append(self._open)
        return self._open

    def _write(self, connection: Connection, blocks: list[OpenBlock]) -> None:
        size = self.size
        for block in blocks:
            ids, entries = block.ids(), compress(block.entries(), level=1 if len(blocks) <= 2 else 0)
            its_size = len(ids) + len(entries)
            size = self._make_room(connection, size, its_size) + its_size
            columns = (
                block.first + block.count - 1,
                block.first,
                its_size,
                block.row_count,
                *block.bounds(),
                ids,
                entries,
            )
            connection.execute("INSERT INTO block VALUES (?, ?, ?, ?, 0, ?, ?, ?, ?, ?, ?, ?, ?)", columns)
        self._write_bookmarks(connection)
        connection.commit()
        self.size = size

    def _make_room(self, connection: Connection, size: int, needed: int) -> int:
        """Delete the blocks that are too old or no longer fit. Returns what is left of `size`."""
        while oldest := connection.execute(_OLDEST_BLOCK, (self._wall - self.max_age,)).fetchone():
            last, its_size, is_recent = oldest
            if is_recent and size + needed <= self.max_size:
                return size
            connection.execute("DELETE FROM block WHERE last = ?", (last,))
            size -= its_size
            if self._last_read and self._last_read.last == last:
                self._last_read = None
        return 0

    def _write_bookmarks(self, connection: Connection) -> None:
        rows = [(source, compress(pack(place)), self._wall) for source, place in self._bookmarks.items()]
        connection.executemany("REPLACE INTO bookmark VALUES (?, ?, ?)", rows)

    def _gathered_entries(self) -> Iterator[Entry]:
        for block in map(Block.of, self._gathered):
            yield from block

    def _read_block(self, last: int) -> Block | None:
        if self._last_read and self._last_read.last == last:
            return self._last_read
        self._last_read = None
        for first, shift, ids, data in self._read(
            "SELECT first, shift, ids, entries FROM block WHERE last = ?", [last]
        ):
            try:
                self._last_read = Block(int(first), last, shift, ids + b"", zlib.decompress(data))
            except DAMAGE:
                report_damage()
        return self._last_read

    def _with_id(self, id: str, before: float) -> Iterator[Entry]:
        """Entries with this id, newest first, from before a serial."""
        mark = id_mark(id)
        for gathered in reversed(self._gathered):
            if gathered.first < before and mark in gathered.ids():
                yield from Block.of(gathered).with_id(id, before)
        # When catching up, a label's row is mostly in the same block.
        if (block := self._last_read) and block.first < before <= block.last + 1:
            yield from block.with_id(id, before)
            before = block.first
        while found := self._read(_NEWEST_BLOCK_WITH_ID, (id_rank(id), before, mark)):
            if (block := self._read_block(found[0][0])) is None:
                return
            yield from block.with_id(id, before)
            before = block.first
