"""What an agent remembers of its peers. It is kept apart from the model, which a crash or an undo sets back."""

import sqlite3
from typing import Any, NamedTuple

from recurra import Classifier
from recurra.peers.version import Version
from recurra.store.database import Database
from recurra.support.log import explain, warn

# A peer whose summary is in use is never forgotten, so a replay can never replace one.
MAX_REMEMBERED = 256
_OWN = ""  # no peer has this name

_SCHEMA = """
CREATE TABLE IF NOT EXISTS peer (name TEXT PRIMARY KEY, sequence INTEGER, checksum INTEGER, heard REAL, via TEXT);
CREATE TABLE IF NOT EXISTS summary (name TEXT PRIMARY KEY, data BLOB);
"""


class Entry(NamedTuple):
    version: Version = Version()  # the newest that was tried, whether or not it was kept
    heard: float = 0.0  # by the wall clock, and only for show
    via: str = ""


class PeerBook:
    """Other threads may read `version_of` and `in_use`. Changes reach the disk with `write`."""

    def __init__(self, path: str) -> None:
        self._database = Database(path, _SCHEMA)
        rows = self._database.read("SELECT name, sequence, checksum, heard, via FROM peer ORDER BY heard")
        self._entries = {name: Entry(Version(*version), heard, via) for name, *version, heard, via in rows}
        self.own_version = self._entries.pop(_OWN, Entry()).version
        self.in_use = frozenset(name for (name,) in self._database.read("SELECT name FROM summary"))
        self._unwritten: dict[str, bytes] = {}  # summaries
        self._written = self._rows(), self.in_use

    def version_of(self, name: str) -> Version:
        return self._entries.get(name, Entry()).version

    def restore(self, model: Classifier) -> None:
        """Bring a loaded model's peers up to date. One that it has already keeps its record."""
        for name in self._entries.keys() - self.in_use:
            model.remove_peer(name)
        for name in sorted(self.in_use):
            try:
                stored = self._database.read("SELECT data FROM summary WHERE name = ?", (name,))
                model.add_peer(name, self._unwritten.get(name) or b"".join(data for (data,) in stored))
            except (ValueError, TypeError, OSError) as error:
                warn("peer", f"the stored summary of {name} cannot be used: {explain(error)}")
                self._entries.pop(name, None)  # so that it is fetched again
        self._follow(model)

    def hear(self, name: str, via: str, wall: float, version: Version | None = None) -> None:
        entry = Entry(version or self.version_of(name), wall, via)
        # The oldest come first. Other threads must never find the name missing, so the dict is replaced whole.
        entries = {other: each for other, each in self._entries.items() if other != name} | {name: entry}
        if len(entries) > MAX_REMEMBERED:
            del entries[next(other for other in entries if other not in self.in_use)]
        self._entries = entries

    def take(self, model: Classifier, name: str, summary: bytes) -> bool:
        """Offer a summary to the model. Returns whether it was kept; a malformed one raises StateError."""
        kept = model.add_peer(name, summary)
        if kept:
            self._unwritten[name] = summary
        self._follow(model)
        return kept

    def drop(self, model: Classifier, name: str) -> None:
        if not model.remove_peer(name):
            raise ValueError(f"no summary of a peer named {name!r:.80} is in use")
        self._follow(model)

    def describe(self, model: Classifier, wall: float) -> list[dict[str, Any]]:
        """Those in use first, the most accurate at the top; then the others, the last heard first."""
        in_use = {peer["name"]: peer for peer in sorted(model.peers(), key=lambda peer: -(peer["accuracy"] or 0))}
        peers = []
        for name in dict.fromkeys([*in_use, *reversed(self._entries)]):
            entry = self._entries.get(name)
            peers.append(
                {
                    "name": name,
                    "in_use": name in in_use,
                    "via": entry and entry.via,
                    "seconds_ago": entry and max(0.0, wall - entry.heard),
                    "sequence": self.version_of(name).sequence,
                    **in_use.get(name, {}),
                }
            )
        return peers

    def write(self) -> None:
        if self._unwritten or (self._rows(), self.in_use) != self._written:
            self._database.write(self._write_changes)
            self._unwritten, self._written = {}, (self._rows(), self.in_use)

    def try_write(self) -> None:
        try:
            self.write()
        except OSError as error:
            warn("disk", f"the peers were not saved: {explain(error)}")

    def close(self) -> None:
        self.try_write()
        self._database.close()

    def _follow(self, model: Classifier) -> None:
        self.in_use = frozenset(peer["name"] for peer in model.peers())
        self._unwritten = {name: summary for name, summary in self._unwritten.items() if name in self.in_use}

    def _rows(self) -> list[tuple[object, ...]]:
        entries = {_OWN: Entry(self.own_version), **self._entries}
        return [(name, *entry.version, entry.heard, entry.via) for name, entry in entries.items()]

    def _write_changes(self, connection: sqlite3.Connection) -> None:
        connection.execute("DELETE FROM peer")
        connection.executemany("INSERT INTO peer VALUES (?, ?, ?, ?, ?)", self._rows())
        connection.executemany("REPLACE INTO summary VALUES (?, ?)", self._unwritten.items())
        places = ", ".join("?" * len(self.in_use))
        connection.execute(f"DELETE FROM summary WHERE name NOT IN ({places})", tuple(self.in_use))
