"""Frames as datagrams, each signed with the key that the board shares with its agent."""

import socket
import time
from hashlib import sha256

KEY_FILE = "board.key"
TAG_BYTES = 16
REJOIN_MS = 20_000


class UdpLink:
    def __init__(self, agent: tuple[str, int], wifi: tuple[str, str] | None) -> None:
        try:
            with open(KEY_FILE, "rb") as file:
                key = sha256(file.read().strip()).digest() + bytes(32)
        except OSError:
            raise ValueError("there is no key on the board: install with `recurra-host board --key-file`")
        self._pads = [bytes([byte ^ pad for byte in key]) for pad in (0x36, 0x5C)]
        self._wifi = wifi
        if wifi:
            import network

            self._station = network.WLAN(network.STA_IF)
            self._station.active(True)
            self._joined_at = time.ticks_add(time.ticks_ms(), -REJOIN_MS)
        self._address = socket.getaddrinfo(agent[0], agent[1])[0][-1]
        self._socket = socket.socket(socket.AF_INET, socket.SOCK_DGRAM)
        self._socket.setblocking(False)

    def is_busy(self) -> bool:
        return False

    def send(self, body: bytes) -> None:
        try:
            if not self._wifi or self._station.isconnected():
                self._socket.sendto(body + self._tag(b"B", body), self._address)
            elif abs(time.ticks_diff(time.ticks_ms(), self._joined_at)) >= REJOIN_MS:
                self._joined_at = time.ticks_ms()
                self._station.connect(*self._wifi)
        except OSError:
            pass  # as good as lost on the way: it is sent again

    def poll(self) -> bytes | None:
        try:
            data = self._socket.recv(400)
        except OSError:
            return None
        body, tag = data[:-TAG_BYTES], data[-TAG_BYTES:]
        # Comparing hashes keeps the time taken from telling how much of a tag was right.
        return body if sha256(tag).digest() == sha256(self._tag(b"A", body)).digest() else None

    def _tag(self, sender: bytes, body: bytes) -> bytes:
        """HMAC-SHA-256, which MicroPython lacks."""
        inner = sha256(self._pads[0] + sender + body).digest()
        return sha256(self._pads[1] + inner).digest()[:TAG_BYTES]
