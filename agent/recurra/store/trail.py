"""Samples of how the agent was doing, for the page and the report. Old ones are thinned, and the oldest dropped."""

import os
from collections.abc import Sequence
from contextlib import closing
from sqlite3 import Connection
from typing import Any, NamedTuple

from recurra.store.database import Database
from recurra.store.packing import pack, unpack

FILE_NAME = "trail.sqlite"
RECENT = 2880  # samples that are all kept
OLD = 8640  # before those, this many more: one of every THINNING
THINNING = 30

_SCHEMA = "CREATE TABLE IF NOT EXISTS sample (number INTEGER PRIMARY KEY, time REAL, fields BLOB);"
_THIN = "DELETE FROM sample WHERE number <= ?1 AND (number % ?2 OR number <= ?1 - ?3)"


class Sample(NamedTuple):
    time: float  # epoch seconds
    rows: int
    prediction: Any
    concept: int | None
    context: dict[str, str]
    accuracy: Sequence[float | None]  # of the learner, the majority class and the last label
    strategy: str
    battery: float | None
    memory: int  # the learner's bytes


def write_samples(folder: str, samples: list[bytes]) -> None:
    """The file is open only meanwhile, since a connection takes memory."""

    def change(connection: Connection) -> None:
        connection.executemany("INSERT INTO sample VALUES (NULL, ?, ?)", ((unpack(each)[0], each) for each in samples))
        [newest] = connection.execute("SELECT max(number) FROM sample").fetchone()
        connection.execute(_THIN, (newest - RECENT, THINNING, OLD * THINNING))

    with closing(Database(os.path.join(folder, FILE_NAME), _SCHEMA)) as database:
        database.write(change)


def read_samples(folder: str, since: float = 0.0) -> list[Sample]:
    with closing(Database(os.path.join(folder, FILE_NAME), _SCHEMA, owner=False)) as database:
        found = database.read("SELECT fields FROM sample WHERE time >= ? ORDER BY number", (since,))
    try:
        return [Sample(*unpack(fields)) for (fields,) in found]
    except (ValueError, TypeError):
        raise OSError(f"{os.path.join(folder, FILE_NAME)} is damaged; it holds only charts, so remove it") from None


def packed(sample: Sample) -> bytes:
    return pack(tuple(sample))
