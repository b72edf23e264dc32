"""The line protocol: JSON lines in on stdin, and out on stdout. Both are handled in batches."""

import math
import os
from collections.abc import Callable

from recurra.formats.lines import LineSplitter
from recurra.pipeline.encoding import OutputLines
from recurra.pipeline.flow import Pipeline
from recurra.service.loop import Loop
from recurra.support.log import explain

_READ_SIZE = 1 << 16  # a whole pipe


class LineReader:
    def __init__(self, loop: Loop, pipeline: Pipeline, descriptor: int = 0) -> None:
        self._loop = loop
        self._pipeline = pipeline
        self._descriptor = descriptor
        self._splitter = LineSplitter()
        self._lines_read = 0
        loop.watch(descriptor, self._read)

    def _read(self) -> None:
        try:
            chunk = os.read(self._descriptor, _READ_SIZE)
        except BlockingIOError:
            return
        except OSError as error:
            raise OSError(f"cannot read stdin: {explain(error)}") from None
        if chunk:
            self._take(self._splitter.feed(chunk))
        else:
            self._take(self._splitter.finish())
            self._loop.unwatch(self._descriptor)
            self._loop.stop()

    def _take(self, lines: list[bytes | None]) -> None:
        self._pipeline.lines(lines, self._lines_read)
        self._lines_read += len(lines)


class LineWriter:
    """Writes the answers and events that have gathered, before the loop sleeps again."""

    def __init__(self, loop: Loop, write: Callable[[bytes], None]) -> None:
        self._loop = loop
        self._write = write
        self.lines = OutputLines()
        self.failure: OSError | None = None

    @property
    def deadline(self) -> float:
        return 0.0 if self.lines else math.inf

    def tick(self, now: float) -> None:
        try:
            self._write(self.lines.take())
        except OSError as error:
            # A reader that has seen enough, such as `head`, is no failure.
            if not isinstance(error, BrokenPipeError):
                self.failure = OSError(f"cannot write to stdout: {explain(error)}")
            self._loop.stop()
