"""Frames on the USB console, as lines of base64: no byte can be a Ctrl-C, so the REPL stays within reach."""

import select
import struct
import sys
from binascii import a2b_base64, b2a_base64, crc32

SLICE = 32  # bytes a turn, so that a slow port does not hold up sampling
MAX_LINE = 400


class SerialLink:
    def __init__(self) -> None:
        self._input = select.poll()
        self._input.register(sys.stdin, select.POLLIN)
        self._output = select.poll()
        self._output.register(sys.stdout, select.POLLOUT)
        self._line = bytearray()
        self._unsent = memoryview(b"")

    def is_busy(self) -> bool:
        return bool(self._unsent)

    def send(self, body: bytes) -> None:
        self._unsent = memoryview(b"\n#" + b2a_base64(body + _checksum(b"B", body)))

    def poll(self) -> bytes | None:
        """Moves a few bytes each way. Returns the agent's frame, if one is complete."""
        if self._unsent and _is_ready(self._output, select.POLLOUT):
            sys.stdout.buffer.write(self._unsent[:SLICE])
            self._unsent = self._unsent[SLICE:]
        for _ in range(SLICE):
            if not _is_ready(self._input, select.POLLIN):
                break
            byte = sys.stdin.buffer.read(1)
            if byte == b"\n":
                line, self._line = self._line, bytearray()
                return _open(line)
            if byte == b"#" or len(self._line) > MAX_LINE:
                self._line = bytearray()
            else:
                self._line.extend(byte)
        return None


def _is_ready(poller: select.poll, event: int) -> bool:
    for ready in poller.ipoll(0):  # noqa: SIM110 - unlike any(), this allocates nothing
        if ready[1] & event:
            return True
    return False


def _checksum(sender: bytes, body: bytes) -> bytes:
    return struct.pack(">I", crc32(body, crc32(sender)))


def _open(line: bytearray) -> bytes | None:
    try:
        data = a2b_base64(bytes(line))
    except ValueError:
        return None
    return data[:-4] if data[-4:] == _checksum(b"A", data[:-4]) else None
