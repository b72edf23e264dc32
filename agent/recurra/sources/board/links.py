"""The two ways in which frames travel. Each checks a frame's seal, and hands on its body."""

import socket
from binascii import a2b_base64, b2a_base64, crc32
from collections.abc import Callable, Iterator
from contextlib import suppress
from os import read, write

from recurra.formats.lines import LineSplitter
from recurra.sources.board.signing import TAG_BYTES, Signer

MAX_DATAGRAM = 2048
MIN_KEY_BYTES = 32

OnDamage = Callable[[str], None]


class SerialLink:
    """A frame is a line: `#`, then the body and its CRC-32 in base64. So noise ends with its line."""

    def __init__(self, descriptor: int, on_damage: OnDamage) -> None:
        self.descriptor = descriptor
        self._on_damage = on_damage
        self._splitter = LineSplitter()

    def receive(self) -> Iterator[bytes]:
        chunk = read(self.descriptor, 1 << 16)
        if not chunk:
            raise OSError("the board was unplugged")
        for line in self._splitter.feed(chunk):
            if line is not None and not line.strip():
                continue
            data = b""
            with suppress(ValueError):
                data = a2b_base64((line or b"").rpartition(b"#")[2])
            if data[-4:] == _checksum(b"B", data[:-4]):
                yield data[:-4]
            elif line is None or b"#" in line:
                self._on_damage("a frame was damaged on the way")
            else:
                self._on_damage(f"the board printed: {line[:200].decode(errors='replace').strip()}")

    def reply(self, body: bytes) -> None:
        with suppress(BlockingIOError):  # The board asks again.
            write(self.descriptor, b"#" + b2a_base64(body + _checksum(b"A", body)))


def _checksum(sender: bytes, body: bytes) -> bytes:
    return crc32(sender + body).to_bytes(4)


class UdpLink:
    """A frame is a datagram: the body, then its HMAC. That covers the sender too, so none can be reflected."""

    def __init__(self, listener: socket.socket, key: bytes, on_damage: OnDamage) -> None:
        self.descriptor = listener.fileno()
        self._socket = listener
        self._on_damage = on_damage
        self._signer = Signer(key)

    def receive(self) -> Iterator[bytes]:
        data, self._sender = self._socket.recvfrom(MAX_DATAGRAM)
        body = data[:-TAG_BYTES]
        if self._signer.verifies(b"B" + body, data[-TAG_BYTES:]):
            yield body
        else:
            self._on_damage(f"a datagram from {self._sender[0]} was not signed with the key")

    def reply(self, body: bytes) -> None:
        with suppress(OSError):  # The board asks again.
            self._socket.sendto(body + self._signer.tag(b"A" + body), self._sender)


def read_key(path: str) -> bytes:
    with open(path, "rb") as file:
        key = file.read(1024).strip()
        if len(key) < MIN_KEY_BYTES or file.read(1):
            raise ValueError(f"{path} must hold a key of {MIN_KEY_BYTES} to 1024 characters")
    return key
