"""A growing file, followed by name through rotation and truncation."""

import os
import stat
import time
from contextlib import suppress
from io import FileIO
from typing import Any

from recurra.config.sources import FileConfig
from recurra.formats.lines import MAX_LINE_BYTES
from recurra.sources.feed import Feed
from recurra.sources.lines import LineReader
from recurra.sources.source import CHUNK_BYTES, Source
from recurra.support.log import say

SHORTEST_POLL = 0.05
LONGEST_POLL = 0.5
MARK_BYTES = 256
LONG_LINE_BYTES = 1 << 16


class FileSource(Source):
    """The first start skips what the file holds, unless `from_start` is set. A restart goes on from a bookmark."""

    def __init__(self, config: FileConfig, feed: Feed, with_last_line: bool = False) -> None:
        super().__init__(feed)
        self._config = config
        self._encoded_path = os.fsencode(config.path)
        self._with_last_line = with_last_line
        self._offset = 0
        self._inode: int | None = None
        self._mark = b""  # The bytes just before the offset. If they change, the file was rewritten.
        self._keeps_place = False
        self._rotated: str | None = None  # The bookmarked file, if it was renamed while the agent was down.
        if not config.from_start and os.path.isfile(config.path):
            found = os.stat(config.path)
            self._inode, self._offset = found.st_ino, found.st_size

    def resume(self, bookmark: tuple[list[Any], float] | None) -> None:
        self._keeps_place = True
        path = self._config.path
        if bookmark is None or bookmark[0][0] != self._encoded_path:
            if not os.path.isfile(path):
                self._bookmark(0, b"")
            return
        (_, inode, offset, mark), age = bookmark
        self._inode, self._offset = None, 0
        if found := _find(path, inode, offset, mark):
            self._inode, self._offset = os.stat(found).st_ino, offset
            self._rotated = None if found == path else found
        elif offset:
            say(f"{path} was replaced while the agent was down, and the old file is gone; reading the new one whole")
        if self._rotated or (os.path.isfile(path) and os.path.getsize(path) > self._offset):
            self.feed.away_since = time.monotonic() - age

    def read(self) -> None:
        while True:
            path, self._rotated = self._rotated or self._config.path, None
            if not stat.S_ISREG(os.stat(path).st_mode):
                raise OSError(f"{path} is not a regular file; use a serial or command source")
            with FileIO(path) as file:
                self.feed.opened()
                self._follow(file, self._move_to_line(file))
            self._inode = None

    def _move_to_line(self, file: FileIO) -> LineReader:
        """Moves the offset back to the start of its line, or to 0 if this is another file."""
        found = os.fstat(file.fileno())
        if found.st_ino != self._inode or found.st_size < self._offset:
            self._inode, self._offset = found.st_ino, 0
        length = min(self._offset, MAX_LINE_BYTES if self._with_last_line else LONG_LINE_BYTES)
        before = os.pread(file.fileno(), length, self._offset - length)
        if self._with_last_line:
            before = before[: max(0, before.rfind(b"\n"))].rstrip(b" \t\r\n,;")
        before = before[: before.rfind(b"\n") + 1]
        self._offset -= length - len(before)
        self._mark = before[-MARK_BYTES:]
        reader = LineReader(self._config, self.feed)
        if reader.needs_header and self._offset:
            start = os.pread(file.fileno(), min(self._offset, LONG_LINE_BYTES), 0)
            reader.add(start.lstrip().partition(b"\n")[0] + b"\n")
        reader.mid_line = self._offset > 0 and not before
        return reader

    def _follow(self, file: FileIO, reader: LineReader) -> None:
        """Returns when the name leads to a new file, or this one starts afresh."""
        pause = SHORTEST_POLL
        self._bookmark(self._offset, self._mark)
        while True:
            # Asked before reading, so that the old file's last lines are not missed.
            replaced = self._is_replaced()
            data = os.pread(file.fileno(), len(self._mark) + CHUNK_BYTES, self._offset - len(self._mark))
            if not data.startswith(self._mark):
                return
            if len(data) > len(self._mark):
                self._take(data, reader)
                pause = SHORTEST_POLL
                self.sleep(0)
            elif replaced:
                reader.finish()
                return
            else:
                self.feed.away_since = None
                self.sleep(pause)
                pause = min(2 * pause, LONGEST_POLL)

    def _take(self, data: bytes, reader: LineReader) -> None:
        """`data` starts with the mark. A bookmark follows each line that gave something, so that none is read twice."""
        feed, start = self.feed, len(self._mark)
        data_offset = self._offset - start
        self._offset, self._mark = data_offset + len(data), data[-MARK_BYTES:]
        is_windowed, end, given = self._config.window is not None, start, feed.delivered + feed.labels

        def after_each_line() -> None:
            nonlocal end, given
            end = data.find(b"\n", end) + 1
            if not is_windowed or given != (given := feed.delivered + feed.labels):
                self._bookmark(data_offset + end, data[end - MARK_BYTES : end] if end > MARK_BYTES else data[:end])

        reader.add(data[start:], after_each_line)

    def _bookmark(self, offset: int, mark: bytes) -> None:
        if self._keeps_place:
            self.feed.bookmark([self._encoded_path, self._inode, offset, mark])

    def _is_replaced(self) -> bool:
        """An empty new file does not count: its writer may still be writing to the old one."""
        try:
            found = os.stat(self._config.path)
        except OSError:
            return False
        return found.st_ino != self._inode and found.st_size > 0


def _find(path: str, inode: int | None, offset: int, mark: bytes) -> str | None:
    """The file that has `mark` just before `offset`: this one, or what rotation made of it, such as log.1."""
    folder, name = os.path.split(path)
    matches = []
    with suppress(OSError):
        for entry in os.scandir(folder):
            with suppress(OSError):
                is_same = entry.stat().st_ino == inode
                hints = is_same + bool(mark) + entry.name.startswith(name)  # An inode alone may be a reused one.
                if entry.is_file() and (entry.name == name or hints >= 2):
                    with FileIO(entry.path) as file:
                        if os.pread(file.fileno(), len(mark), offset - len(mark)) == mark:
                            matches.append((not is_same, entry.name != name, entry.path))
    return min(matches)[-1] if matches else None
