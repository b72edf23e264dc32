"""Checkpoints: named parts in an SQLite file that is written whole, and only then given its name."""

import os
import sqlite3
import zlib
from collections.abc import Callable, Iterable, Iterator, Mapping
from contextlib import closing
from io import BytesIO
from typing import TypeVar

from recurra import StateError
from recurra.log import say
from recurra.store.database import connect, is_damage
from recurra.store.folder import StateFolder, set_aside, touch

# The names give the order, so no clock can confuse it.
NEWEST = "model.sqlite"
PREVIOUS = "previous.sqlite"
_UNFINISHED = "unfinished.sqlite"

# SQLite copies a value twice on its way to the disk, so a part goes in chunks: one zlib stream, with its checksum.
_CHUNK_SIZE = 1 << 16

# Nothing reads the file before it is renamed, so it needs no journal.
_SCHEMA = """
PRAGMA journal_mode = OFF;
PRAGMA cache_size = -64;
BEGIN;
CREATE TABLE part (name TEXT, name_crc32 INTEGER);
CREATE TABLE chunk (part TEXT, data BLOB);
"""

Parts = dict[str, bytes]
PartsToWrite = Mapping[str, bytes | Iterable[bytes | memoryview]]  # a part in pieces need never be whole in memory
Loaded = TypeVar("Loaded")


def has_checkpoint(folder: str) -> bool:
    return any(os.path.exists(os.path.join(folder, name)) for name in (NEWEST, PREVIOUS))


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

    def read(self, name: str) -> Parts:
        path = self._folder.file(name)
        with open(path, "rb"):  # names a missing or forbidden file better than SQLite does, which would create it
            pass
        try:
            return _read_file(path)
        except (sqlite3.Error, zlib.error, ValueError, TypeError) as error:
            if is_damage(error):
                raise StateError(f"the file is damaged ({error})") from None
            raise OSError(f"{path}: {error}") from None

    def load(self, build: Callable[[Parts], Loaded]) -> Loaded | None:
        """What `build` makes of the newest good checkpoint; None in a new folder.

        A damaged checkpoint is set aside only once an older one has loaded. One that `build` refuses for
        another reason, such as a later version, stops the agent: going back to an older one would lose what it holds.
        """
        damage: list[str] = []
        for name in filter(self._folder.has, (NEWEST, PREVIOUS)):
            try:
                loaded = build(self.read(name))
            except StateError as error:
                if "damaged" in str(error):
                    damage.append(f"{self._folder.file(name)}: {error}")
                    continue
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
        for name, pieces in parts.items():
            chunks = _compressed([pieces] if isinstance(pieces, bytes) else pieces)
            connection.execute("INSERT INTO part VALUES (?, ?)", (name, _checksum(name)))
            connection.executemany("INSERT INTO chunk VALUES (?, ?)", ((name, chunk) for chunk in chunks))
        connection.execute(f"PRAGMA user_version = {len(parts)}")
        connection.commit()


def _compressed(pieces: Iterable[bytes | memoryview]) -> Iterator[bytes]:
    compressor = zlib.compressobj(1)
    for piece in (memoryview(each) for each in pieces):
        for start in range(0, len(piece), _CHUNK_SIZE):
            if chunk := compressor.compress(piece[start : start + _CHUNK_SIZE]):
                yield chunk
    yield compressor.flush()


def _read_file(path: str) -> Parts:
    parts: Parts = {}
    with closing(connect(path)) as connection:
        for name, checksum in connection.execute("SELECT name, name_crc32 FROM part").fetchall():
            decompressor, data = zlib.decompressobj(), BytesIO()
            for (chunk,) in connection.execute("SELECT data FROM chunk WHERE part = ? ORDER BY rowid", (name,)):
                data.write(decompressor.decompress(chunk))
            if not decompressor.eof or checksum != _checksum(name):
                raise ValueError("a part is cut short or misnamed")
            parts[name] = data.getvalue()
        if not parts or connection.execute("PRAGMA user_version").fetchone() != (len(parts),):
            raise ValueError("a part is missing")
    return parts


def _checksum(name: object) -> int:
    return zlib.crc32(str(name).encode())
