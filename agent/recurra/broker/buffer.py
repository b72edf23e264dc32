"""Reads for a paho client a buffer at a time, and takes the plainest messages out before paho sees them.

By itself paho makes four system calls for each message, and spends more on it than the learner does.
"""

import select
import time
from collections.abc import Callable
from typing import TYPE_CHECKING, Any

if TYPE_CHECKING:
    from paho.mqtt.client import Client

CHUNK_BYTES = 1 << 14  # a whole TLS record
PLAIN_PUBLISH = 0x30  # MQTT 3.1.1's first byte for a message of QoS 0 that is not retained
LONGEST_HEADER = 5
MAX_VAIN_PAUSES = 3  # in a row. One may only mean that TCP held the messages back.
SECONDS_WITHOUT_PAUSES = 1.0


class ReadBuffer:
    """It stands in for paho's private `_sock_recv`. A paho that never calls that reads everything by itself."""

    def __init__(self, client: "Client", on_plain: Callable[[str, bytes], None]) -> None:
        self.pause = 0.0  # A handler of a fast signal sets this, to let messages collect and so to wake less often.
        self._client = client
        self._packets = 0  # since the last pause
        self._vain_pauses = 0
        self._no_pause_before = 0.0
        self._on_plain = on_plain
        self._read_packets, self._read_socket = client.loop_read, client._sock_recv
        client.loop_read, client._sock_recv = self._read_all, self._receive  # type: ignore[method-assign]
        client.on_socket_open = self._clear
        self._clear()

    def _clear(self, *_: object) -> None:
        self._data, self._at = b"", 0
        self._has_read = False  # from the socket, in this turn of paho's loop
        self._cut_header = b""  # with which the last chunk ended
        self._owed = 0  # to paho, of the packet that it is reading

    def _read_all(self, max_packets: int = 1) -> Any:
        """Leaves nothing in the buffer, since paho waits only on its socket.

        It takes one chunk at most: paho sends nothing, not even its pings, until this returns.
        """
        self.pause, self._has_read = 0.0, False
        while not (failure := self._read_packets()) and self._at < len(self._data):
            pass
        if self.pause:
            self._let_more_collect()
        return failure

    def _let_more_collect(self) -> None:
        now, link = time.monotonic(), self._client.socket()
        if now < self._no_pause_before or link is None or select.select([link], [], [], 0)[0]:
            return
        self._vain_pauses = self._vain_pauses + 1 if self._packets < 2 else 0
        self._packets = 0
        if self._vain_pauses > MAX_VAIN_PAUSES:  # The sender is slow, or waits for each answer.
            self._no_pause_before = now + SECONDS_WITHOUT_PAUSES
        else:
            time.sleep(self.pause)

    def _receive(self, bufsize: int) -> bytes:
        if self._at == len(self._data):
            if self._has_read:
                raise BlockingIOError
            self._has_read = True
            if not (chunk := self._read_socket(CHUNK_BYTES)):
                return b""
            self._data, self._at, self._cut_header = self._cut_header + chunk, 0, b""
        while not self._owed:
            if self._at == len(self._data):
                raise BlockingIOError
            self._start_packet()
        given = self._data[self._at : self._at + min(bufsize, self._owed)]
        self._at += len(given)
        self._owed -= len(given)
        return given

    def _start_packet(self) -> None:
        """Takes the next packet if it is plain and whole. Otherwise it is paho's, who also judges a malformed one."""
        data, start = self._data, self._at
        body, length = start + 1, 0
        self._packets += 1
        for shift in range(0, 7 * (LONGEST_HEADER - 1), 7):
            if body == len(data):
                self._cut_header, self._at = data[start:], body
                return
            length |= (data[body] & 0x7F) << shift
            body += 1
            if data[body - 1] < 0x80:
                break
        end = body + length
        if data[start] == PLAIN_PUBLISH and body + 2 < end <= len(data):
            payload = body + 2 + (data[body] << 8 | data[body + 1])
            if body + 2 < payload <= end and (topic := data[body + 2 : payload]).isascii():
                self._at = end
                self._on_plain(topic.decode(), data[payload:end])
                return
        self._owed = end - start
