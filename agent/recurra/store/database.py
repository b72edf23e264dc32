"""SQLite, set up for little memory and few writes, and failing as other files do: with OSError."""

import os
import sqlite3
from collections.abc import Callable, Sequence
from typing import Any

from recurra.store.folder import set_aside, touch
from recurra.support.log import warn

# secure_delete is on in some builds, and would write every expired row twice more.
_SETTINGS = """
PRAGMA cache_size = -64;
PRAGMA secure_delete = OFF;
PRAGMA synchronous = FULL;
PRAGMA journal_mode = TRUNCATE;
"""
_FAILURES = (sqlite3.DatabaseError, UnicodeDecodeError)  # the second when SQLite quotes a damaged schema
_DAMAGE = (sqlite3.SQLITE_CORRUPT, sqlite3.SQLITE_NOTADB, sqlite3.SQLITE_ERROR, sqlite3.SQLITE_CONSTRAINT)


def connect(path: str) -> sqlite3.Connection:
    return sqlite3.connect(path, timeout=2.0, cached_statements=16)


def is_damage(error: Exception) -> bool:
    """Whether an error blames the file's content, and not a full disk, a lock or a permission."""
    code = getattr(error, "sqlite_errorcode", sqlite3.SQLITE_CORRUPT)
    is_cut_short = code == sqlite3.SQLITE_IOERR_SHORT_READ  # a failing disk gives other I/O errors
    return is_cut_short or code & 0xFF in _DAMAGE


class Database:
    """A file that is made by the first write, so that an agent starts even on a full disk.

    The agent that holds the folder is its `owner`, and sets a damaged file aside. Others only read.
    """

    def __init__(self, path: str, schema: str, owner: bool = True) -> None:
        self._path = path
        self._schema = schema
        self._owner = owner
        self._connection: sqlite3.Connection | None = None

    def read(self, query: str, parameters: Sequence[object] = ()) -> list[Any]:
        if self._connection is None and not (os.path.exists(self._path) and os.path.getsize(self._path)):
            return []
        try:
            return self._open().execute(query, parameters).fetchall()
        except _FAILURES as error:
            self._recover(error)
            return []

    def write(self, change: Callable[[sqlite3.Connection], object]) -> None:
        """Make a change in one transaction. It is on the disk when this returns."""
        for _ in range(2):  # the second time in a new file, if the old one turned out to be damaged
            try:
                with self._open() as connection:
                    change(connection)
                return
            except _FAILURES as error:
                self._recover(error)
        raise OSError(f"{self._path}: the disk does not keep what is written")

    def close(self) -> None:
        if self._connection is not None:
            self._connection.close()
            self._connection = None

    def _open(self) -> sqlite3.Connection:
        if self._connection is None:
            touch(self._path)
            self._connection = connect(self._path)
            if self._owner:
                self._connection.executescript(f"{_SETTINGS} BEGIN; {self._schema} COMMIT;")
        return self._connection

    def _recover(self, error: Exception) -> None:
        self.close()
        if not (self._owner and is_damage(error)):
            raise OSError(f"{self._path}: {error}") from None
        warn("damage", f"{self._path} is damaged ({error}); set aside as {set_aside(self._path)}")
