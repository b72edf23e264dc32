"""A file or a pipe, gzipped or not, as numbered lines of text."""

import io
import os
import stat
import sys
from collections import deque
from collections.abc import Callable, Iterable, Iterator
from itertools import chain
from typing import Any

from recurra.formats.lines import MAX_LINE_BYTES, TOO_LONG

Line = tuple[int, str]
Reject = Callable[[int, str], None]

SAMPLE_LINES = 1000
SAMPLE_CHARACTERS = 256 << 10
ENCODING_HINT = "name the file's encoding with --encoding, such as cp1252 or utf-16"
UNREADABLE = f"the line is not readable text: {ENCODING_HINT}"


class FileError(ValueError):
    """The whole file cannot be read, or is ambiguous. The message names the cause, and the flag that settles it."""


class Source:
    """Bytes that the encoding does not allow become lone surrogates, so that only their own line need be refused."""

    def __init__(self, path: str | os.PathLike[str], encoding: str, reject: Reject) -> None:
        self._path, self._encoding, self._reject = path, encoding, reject
        try:
            self._file = open(sys.stdin.fileno() if path == "-" else path, "rb", closefd=path != "-")  # noqa: SIM115
        except OSError as error:
            raise FileError(f"cannot read {path}: {error.strerror}") from None
        status = os.fstat(self._file.fileno())
        self._size = status.st_size if stat.S_ISREG(status.st_mode) else 0
        unpacked: Any = self._file
        self._failures: tuple[type[Exception], ...] = (EOFError, OSError, UnicodeError)
        if self._file.peek(1)[:1] == b"\x1f":
            import gzip
            import zlib

            unpacked, self._failures = gzip.GzipFile(fileobj=self._file), (*self._failures, zlib.error)
        try:
            self._text = io.TextIOWrapper(unpacked, encoding, errors="surrogateescape")
        except LookupError:
            self.close()
            raise FileError(f"--encoding {encoding} is not a known encoding: try utf-8, cp1252 or utf-16") from None

    def close(self) -> None:
        self._file.close()

    def progress(self) -> float | None:
        if not self._size:
            return None
        return 1.0 if self._file.closed else min(1.0, self._file.tell() / self._size)

    def lines(self) -> Iterator[Line]:
        """Yields the lines that are not blank, each with its line feed."""
        read_line, number = self._text.readline, 0
        try:
            while line := read_line(MAX_LINE_BYTES + 1):
                number += 1
                if "!" <= line < "\x7f" and len(line) <= MAX_LINE_BYTES:  # it begins with a letter, digit or sign
                    yield number, line
                    continue
                if len(line) > MAX_LINE_BYTES and line[-1] != "\n":
                    self._reject(number, TOO_LONG)
                    while line and line[-1] != "\n":
                        line = read_line(MAX_LINE_BYTES)
                    continue
                line = line.lstrip("\ufeff")  # Joined files have a byte-order mark on later lines too.
                if line and not line.isspace():
                    yield number, line
        except self._failures as error:
            cause = "is cut off" if isinstance(error, EOFError) else f"cannot be read further ({error})"
            if number:
                self._reject(number + 1, f"the file {cause}; the rows before this line were read")
            elif isinstance(error, UnicodeError):
                raise FileError(f"the file is not {self._encoding} text: {ENCODING_HINT}") from None
            else:
                raise FileError(f"the file {cause} before its first line ends") from None

    def lines_again(self) -> Iterator[Line]:
        """A second, silent reading from the start. A pipe cannot be read twice, and gives nothing."""
        if self._size and self._path != "-":
            again = Source(self._path, self._encoding, lambda number, reason: None)
            try:
                yield from again.lines()
            finally:
                again.close()


class LinesAhead:
    """Lines to iterate over, with a view of those that follow: a quoted cell may span several."""

    def __init__(self, lines: Iterable[Line]) -> None:
        self._rest = iter(lines)
        self._seen: deque[Line] = deque()  # these come before the rest

    def __iter__(self) -> Iterator[Line]:
        seen = self._seen
        for line in self._rest:
            yield line
            while seen:
                yield seen.popleft()

    def peek(self, index: int) -> str | None:
        """Indices are asked for in their order."""
        if index == len(self._seen) and (line := next(self._rest, None)):
            self._seen.append(line)
        return self._seen[index][1] if index < len(self._seen) else None

    def skip(self, count: int) -> None:
        for _ in range(count):
            self._seen.popleft()


def take_sample(lines: Iterable[Line]) -> tuple[list[Line], Iterator[Line]]:
    """Returns the first lines, from which a file's layout is judged, and all of the lines again."""
    rest, sample, characters = iter(lines), [], 0
    for line in rest:
        sample.append(line)
        characters += len(line[1])
        if len(sample) >= SAMPLE_LINES or (characters >= SAMPLE_CHARACTERS and len(sample) >= 3):
            break
    return sample, chain(sample, rest)


def is_undecoded(line: str) -> bool:
    """Whether a line has bytes that its encoding does not allow, or the zeros that a power cut leaves in a log."""
    try:
        line.encode()
    except UnicodeEncodeError:
        return True
    return "\0" in line
