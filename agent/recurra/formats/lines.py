"""Cuts a stream of bytes into lines, in bounded memory."""

MAX_LINE_BYTES = 1 << 20
TOO_LONG = "the line is longer than 1 MiB"


class LineSplitter:
    """Lines come out without their line feed. None stands for one over-long line, which is dropped as it arrives."""

    def __init__(self) -> None:
        self._partial = bytearray()
        self._too_long = False

    def feed(self, chunk: bytes) -> list[bytes | None]:
        """Returns the lines that this chunk completes."""
        pieces = chunk.split(b"\n")
        rest = pieces.pop()
        lines: list[bytes | None] = list(pieces)
        if len(chunk) > MAX_LINE_BYTES:
            lines = [piece if len(piece) <= MAX_LINE_BYTES else None for piece in pieces]
        if pieces and (self._partial or self._too_long):
            self._hold(pieces[0])
            lines[:1] = self.finish()
        self._hold(rest)
        return lines

    def finish(self) -> list[bytes | None]:
        """Returns the last line, if the stream ended without a line feed."""
        if not (self._partial or self._too_long):
            return []
        line = None if self._too_long else bytes(self._partial)
        self._partial.clear()
        self._too_long = False
        return [line]

    def _hold(self, piece: bytes) -> None:
        if self._too_long or len(self._partial) + len(piece) > MAX_LINE_BYTES:
            self._too_long = True
            self._partial.clear()
        else:
            self._partial += piece
