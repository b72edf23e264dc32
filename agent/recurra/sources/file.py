"""A growing file, followed by name through rotation and truncation."""

import os
import stat
from io import FileIO

from recurra.config.sources import FileConfig
from recurra.formats.lines import MAX_LINE_BYTES
from recurra.sources.feed import Feed
from recurra.sources.lines import LineReader
from recurra.sources.source import CHUNK_BYTES, Source

SHORTEST_POLL = 0.05
LONGEST_POLL = 0.5
MARK_BYTES = 256
LONG_LINE_BYTES = 1 << 16


class FileSource(Source):
    """What the file held at start-up is skipped unless `from_start` is set: a restart must not learn it again."""

    def __init__(self, config: FileConfig, feed: Feed, with_last_line: bool = False) -> None:
        super().__init__(feed)
        self._config = config
        self._with_last_line = with_last_line
        self._offset = 0
        self._inode: int | None = None
        self._mark = b""  # The bytes just before the offset. If they change, the file was rewritten.
        if not config.from_start and os.path.isfile(config.path):
            found = os.stat(config.path)
            self._inode, self._offset = found.st_ino, found.st_size

    def read(self) -> None:
        while True:
            with self._open() as file:
                self.feed.opened()
                self._follow(file, self._resume(file))
            self._inode = None

    def _open(self) -> FileIO:
        if not stat.S_ISREG(os.stat(self._config.path).st_mode):
            raise OSError(f"{self._config.path} is not a regular file; use a serial or command source")
        return FileIO(self._config.path)

    def _resume(self, file: FileIO) -> LineReader:
        """Moves the offset back to the start of its line, or to 0 if this is another file."""
        found = os.fstat(file.fileno())
        if found.st_ino != self._inode or found.st_size < self._offset:
            self._inode, self._offset = found.st_ino, 0
        length = min(self._offset, MAX_LINE_BYTES if self._with_last_line else LONG_LINE_BYTES)
        before = os.pread(file.fileno(), length, self._offset - length)
        if self._with_last_line:
            before = before[: max(0, before.rfind(b"\n"))].rstrip()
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
        while True:
            # Asked before reading, so that the old file's last lines are not missed.
            replaced = self._is_replaced()
            data = os.pread(file.fileno(), len(self._mark) + CHUNK_BYTES, self._offset - len(self._mark))
            if not data.startswith(self._mark):
                return
            if chunk := data[len(self._mark) :]:
                self._offset += len(chunk)
                self._mark = data[-MARK_BYTES:]
                reader.add(chunk)
                pause = SHORTEST_POLL
                self.sleep(0)
            elif replaced:
                reader.finish()
                return
            else:
                self.sleep(pause)
                pause = min(2 * pause, LONGEST_POLL)

    def _is_replaced(self) -> bool:
        """An empty new file does not count: its writer may still be writing to the old one."""
        try:
            found = os.stat(self._config.path)
        except OSError:
            return False
        return found.st_ino != self._inode and found.st_size > 0
