"""The labels that people gave, each with copies of the rows that it teaches. A write is on the disk when it returns."""

import os
import zlib
from collections.abc import Iterable, Iterator
from sqlite3 import Connection
from typing import Any, NamedTuple

from recurra.store.database import Database
from recurra.store.entries import Entry
from recurra.store.packing import compress, pack, unpack
from recurra.support.log import warn

FILE_NAME = "labels.sqlite"
MAX_SIZE = 16 << 20  # of the copied rows; beyond it the oldest labels go

# AUTOINCREMENT, because checkpoints refer to these numbers: one that was undone must not come back.
_SCHEMA = """
CREATE TABLE IF NOT EXISTS label (
    number INTEGER PRIMARY KEY AUTOINCREMENT, value BLOB, given REAL, is_open INTEGER,
    reached INTEGER, rows_found INTEGER, rows_taught INTEGER, size INTEGER
);
CREATE TABLE IF NOT EXISTS lesson (
    number INTEGER PRIMARY KEY AUTOINCREMENT, label INTEGER, given_after INTEGER, serial INTEGER, entry BLOB
);
CREATE INDEX IF NOT EXISTS lesson_by_serial ON lesson (serial);
CREATE TABLE IF NOT EXISTS receipt (sender TEXT PRIMARY KEY, token TEXT);
"""

Receipt = tuple[str, str]  # a sender that repeats each label until it is confirmed, and its token for the label


class GivenLabel(NamedTuple):
    number: int
    value: Any
    given: float  # epoch seconds; for a session, when it last took rows
    is_open: bool  # a session that has not been stopped
    reached: int  # the history's newest serial at that time
    rows_found: int = 0
    rows_taught: int = 0


class Batch(NamedTuple):
    """Lessons that were given together. A lesson is a row of the history that bears a given label."""

    first: int
    last: int
    given_after: int  # the batch's place among the history's entries


class Journal:
    def __init__(self, folder: str, owner: bool = True) -> None:
        self._database = Database(os.path.join(folder, FILE_NAME), _SCHEMA, owner)
        self.max_size = MAX_SIZE

    def last_number(self, table: str) -> int:
        found = self._database.read("SELECT seq FROM sqlite_sequence WHERE name = ?", (table,))
        return int(found[0][0]) if found else 0

    def newest(self, count: int = 1) -> list[GivenLabel]:
        found = self._database.read("SELECT * FROM label ORDER BY number DESC LIMIT ?", (count,))
        return [GivenLabel(number, _opened(value), *rest) for number, value, *rest, _size in found]

    def reached(self) -> int:
        """The newest serial of the history that any label knows."""
        return max((label.reached for label in self.newest()), default=0)

    def totals(self) -> tuple[int, int]:
        """How many labels are kept, and how many rows they teach."""
        [(labels, rows)] = self._database.read("SELECT count(*), total(rows_taught) FROM label") or [(0, 0)]
        return labels, int(rows)

    def has_receipt(self, receipt: Receipt) -> bool:
        return bool(self._database.read("SELECT 1 FROM receipt WHERE sender = ? AND token = ?", receipt))

    def write(self, label: GivenLabel, entries: Iterable[Entry], learned: int, receipt: Receipt | None = None) -> None:
        """Add a label, or bring a session up to date. Lessons after number `learned` are never dropped."""
        first = max(learned, self.last_number("lesson")) + 1
        lessons = [
            (number, label.number, label.reached, entry.serial, _sealed(entry))
            for number, entry in enumerate(entries, first)
        ]
        size = sum(len(lesson[-1]) for lesson in lessons)

        def change(connection: Connection) -> None:
            connection.execute(
                "REPLACE INTO label VALUES (?1, ?2, ?3, ?4, ?5, ?6, ?7,"
                " ?8 + (SELECT total(size) FROM label WHERE number = ?1))",
                (label.number, _sealed(label.value), *label[2:], size),
            )
            connection.executemany("INSERT INTO lesson VALUES (?, ?, ?, ?, ?)", lessons)
            if receipt:
                connection.execute("REPLACE INTO receipt VALUES (?, ?)", receipt)
            while connection.execute("SELECT total(size) FROM label").fetchone()[0] > self.max_size:
                [oldest] = connection.execute("SELECT min(number) FROM label").fetchone()
                unlearned = "SELECT 1 FROM lesson WHERE number > ? AND label = ?"
                if connection.execute(unlearned, (learned, oldest)).fetchone():
                    break
                _remove(connection, oldest)

        self._database.write(change)

    def remove(self, number: int) -> None:
        self._database.write(lambda connection: _remove(connection, number))

    def shift_times(self, step: float, after: int) -> None:
        """The clock was set: correct the labels that follow number `after`."""
        if self.last_number("label") > after:
            update = "UPDATE label SET given = given + ? WHERE number > ?"
            self._database.write(lambda connection: connection.execute(update, (step, after)))

    def batches_after(self, lesson: int) -> list[Batch]:
        query = "SELECT min(number), max(number), given_after FROM lesson WHERE number > ? GROUP BY label, given_after"
        return sorted(Batch(*found) for found in self._database.read(query, (lesson,)))

    def lessons(self, batch: Batch) -> Iterator[Entry]:
        query = "SELECT number, entry FROM lesson WHERE number > ? AND number <= ? ORDER BY number LIMIT 32"
        reached = batch.first - 1
        while page := self._database.read(query, (reached, batch.last)):
            reached = page[-1][0]
            yield from _entries(page)

    def lessons_by_row(self) -> Iterator[Entry]:
        query = (
            "SELECT serial, number, entry FROM lesson WHERE (serial, number) > (?, ?) ORDER BY serial, number LIMIT 256"
        )
        reached = 0, 0
        while page := self._database.read(query, reached):
            reached = page[-1][:2]
            yield from _entries(page)

    def label_of(self, serial: int) -> Any:
        """The label that a person last gave to this row of the history, or None."""
        found = self._database.read("SELECT entry FROM lesson WHERE serial = ? ORDER BY number DESC LIMIT 1", (serial,))
        return next((entry.label for entry in _entries(found)), None)

    def close(self) -> None:
        self._database.close()


def _remove(connection: Connection, label: int) -> None:
    connection.execute("DELETE FROM lesson WHERE label = ?", (label,))
    connection.execute("DELETE FROM label WHERE number = ?", (label,))


def _sealed(value: object) -> bytes:
    return compress(pack(value))


def _opened(data: bytes) -> Any:
    try:
        return unpack(zlib.decompress(data))
    except (zlib.error, TypeError):
        warn("damage", f"part of {FILE_NAME} is damaged, and was skipped")
        return None


def _entries(found: list[Any]) -> Iterator[Entry]:
    """The entries in the last column of a query's rows."""
    return (Entry(*fields) for row in found if (fields := _opened(row[-1])))
