"""Checkpoints: named parts in an SQLite file that is written whole, and only then given its name."""

import math
import os
import sqlite3
import zlib
from collections.abc import Callable, Iterable, Iterator, Mapping
from contextlib import AbstractContextManager, ExitStack, closing, contextmanager
from typing import TypeVar, cast

from recurra.errors import DamagedState, StateError
from recurra.store.database import connect, is_damage
from recurra.store.folder import StateFolder, set_aside, touch
from recurra.store.packing import compress
from recurra.support.log import say

# The names give the order, so no clock can confuse it.
NEWEST = "model.sqlite"
PREVIOUS = "previous.sqlite"
_UNFINISHED = "unfinished.sqlite"

# A part is kept in chunks, each compressed by itself, so that it need never be whole in memory.
# At this size the C library gives a chunk's memory back to the system as soon as it is freed; see service/heap.pyx.
_CHUNK_SIZE = 1 << 15
_MAX_KEPT_CHUNKS = 66  # a model of the default budget

# Nothing reads the file before it is renamed, so it needs no journal. A part's CRC covers its name, its chunks as they
# are stored, and its size.
_SCHEMA = """
PRAGMA journal_mode = OFF;
PRAGMA cache_size = -64;
BEGIN;
CREATE TABLE part (name TEXT, first_chunk INTEGER, size INTEGER, crc32 INTEGER);
CREATE TABLE chunk (data BLOB);
"""


class Part:
    """The bytes of one part, read from its open file as they are sliced or iterated.

    A load goes over them twice, so sliced chunks are kept, until `take` shows that the load has passed them.
    """

    is_checked = True  # against its own checksum, when the file was opened

    def __init__(self, connection: sqlite3.Connection, first_chunk: int, size: int) -> None:
        self._connection = connection
        self._first_chunk = first_chunk
        self._size = size
        self._kept: dict[int, bytes] = {}
        self._passed = 0

    def __len__(self) -> int:
        return self._size

    def __iter__(self) -> Iterator[bytes]:
        return map(_expanded, self.stored_chunks())

    def __getitem__(self, span: slice) -> bytes:
        start, stop, _ = span.indices(self._size)
        number, offset = divmod(start, _CHUNK_SIZE)
        if start < stop and offset + stop - start <= _CHUNK_SIZE:
            return self._chunk(number)[offset : offset + stop - start]
        starts = range(start - offset, stop, _CHUNK_SIZE)
        return b"".join([memoryview(self._chunk(at // _CHUNK_SIZE))[max(0, start - at) : stop - at] for at in starts])

    def take(self, span: slice) -> bytes:
        """A slice, after which nothing before its end is likely to be asked for."""
        data = self[span]
        while self._passed < min(span.stop, self._size) // _CHUNK_SIZE:
            self._kept.pop(self._passed, None)
            self._passed += 1
        return data

    def stored_chunks(self) -> Iterator[bytes]:
        return map(self._stored_chunk, range(math.ceil(self._size / _CHUNK_SIZE)))

    def _chunk(self, number: int) -> bytes:
        if number not in self._kept:
            if len(self._kept) == _MAX_KEPT_CHUNKS:
                self._kept.popitem()  # the newest
            self._kept[number] = _expanded(self._stored_chunk(number))
        return self._kept[number]

    def _stored_chunk(self, number: int) -> bytes:
        [(data,)] = self._connection.execute("SELECT data FROM chunk WHERE rowid = ?", (self._first_chunk + number,))
        return cast(bytes, data)


def _expanded(chunk: bytes) -> bytes:
    try:
        return zlib.decompress(chunk, bufsize=_CHUNK_SIZE)
    except zlib.error as error:
        raise DamagedState(f"the file is damaged ({error})") from None


Parts = dict[str, Part]
PartsToWrite = Mapping[str, bytes | Iterable[bytes | memoryview]]
Loaded = TypeVar("Loaded")


def has_checkpoint(folder: str) -> bool:
    return any(os.path.exists(os.path.join(folder, name)) for name in (NEWEST, PREVIOUS))


@contextmanager
def opened_checkpoint(path: str) -> Iterator[Parts]:
    """A file's parts, checked in full. They can be read within the block, even if the file is removed."""
    with open(path, "rb"):  # names a missing or forbidden file better than SQLite does, which would create it
        pass
    with ExitStack() as stack:
        try:
            parts = _checked_parts(stack.enter_context(closing(connect(path))))
        except (sqlite3.Error, ValueError, TypeError, OverflowError) as error:
            if is_damage(error):
                raise DamagedState(f"the file is damaged ({error})") from None
            raise OSError(f"{path}: {error}") from None
        yield parts


class Checkpoints:
    def __init__(self, folder: StateFolder) -> None:
        self._folder = folder

    def write(self, parts: PartsToWrite, name: str = NEWEST) -> None:
        """Write a file in one step: a kill or a full disk leaves the older ones as they were."""
        folder = self._folder
        unfinished = folder.file(_UNFINISHED)
        try:
            folder.remove(_UNFINISHED)
            _write_file(unfinished, parts)
            if name == NEWEST and folder.has(NEWEST):
                os.replace(folder.file(NEWEST), folder.file(PREVIOUS))
            os.replace(unfinished, folder.file(name))
            folder.sync()
        except sqlite3.Error as error:
            raise OSError(f"{folder.file(name)}: {error}") from None
        finally:
            folder.remove(_UNFINISHED)

    def opened(self, name: str) -> AbstractContextManager[Parts]:
        return opened_checkpoint(self._folder.file(name))

    def load(self, build: Callable[[Parts], Loaded]) -> Loaded | None:
        """What `build` makes of the newest good checkpoint; None in a new folder.

        A damaged checkpoint is set aside only once an older one has loaded. One that `build` refuses for
        another reason, such as a later version, stops the agent: going back to an older one would lose what it holds.
        """
        damage: list[str] = []
        for name in filter(self._folder.has, (NEWEST, PREVIOUS)):
            try:
                with self.opened(name) as parts:
                    loaded = build(parts)
            except DamagedState as error:
                damage.append(f"{self._folder.file(name)}: {error}")
                continue
            except StateError as error:
                raise StateError(f"{self._folder.file(name)}: {error}; it was left untouched") from None
            if damage:
                say(f"{damage[0]}; set aside as {set_aside(self._folder.file(NEWEST))}, starting from {name}")
            return loaded
        if damage:
            raise StateError(
                f"{' and '.join(damage)}. Nothing was changed. Restore a copy, or move what is damaged away to learn "
                "again from the labels that are kept"
            )
        return None


def _write_file(path: str, parts: PartsToWrite) -> None:
    touch(path)
    with closing(connect(path)) as connection:
        connection.executescript(_SCHEMA)
        chunks = 0
        for name, pieces in parts.items():
            first_chunk, size, checksum = chunks + 1, 0, zlib.crc32(name.encode())
            for chunk in _in_chunks([pieces] if isinstance(pieces, bytes) else pieces):
                stored = compress(chunk)
                connection.execute("INSERT INTO chunk VALUES (?)", (stored,))
                chunks, size, checksum = chunks + 1, size + len(chunk), zlib.crc32(stored, checksum)
            checksum = zlib.crc32(b"%d" % size, checksum)
            connection.execute("INSERT INTO part VALUES (?, ?, ?, ?)", (name, first_chunk, size, checksum))
        connection.execute(f"PRAGMA user_version = {len(parts)}")
        connection.commit()


def _in_chunks(pieces: Iterable[bytes | memoryview]) -> Iterator[bytearray]:
    chunk = bytearray()
    for piece in pieces:
        rest = memoryview(piece)
        while len(rest) >= (room := _CHUNK_SIZE - len(chunk)):
            yield chunk + rest[:room]
            chunk, rest = bytearray(), rest[room:]
        chunk += rest
    if chunk:
        yield chunk


def _checked_parts(connection: sqlite3.Connection) -> Parts:
    connection.execute("PRAGMA cache_size = -64")
    parts: Parts = {}
    for name, first_chunk, size, checksum in connection.execute("SELECT * FROM part").fetchall():
        parts[name] = Part(connection, first_chunk, size)
        found = zlib.crc32(str(name).encode())
        for stored in parts[name].stored_chunks():
            found = zlib.crc32(stored, found)
        if zlib.crc32(b"%d" % size, found) != checksum:
            raise ValueError("a part's checksum is wrong")
    if not parts or connection.execute("PRAGMA user_version").fetchone() != (len(parts),):
        raise ValueError("a part is missing")
    return parts
