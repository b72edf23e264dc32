"""Has a paho client read all that has come at once. By itself it makes four system calls for each message."""

import select
import time
from io import BytesIO
from typing import TYPE_CHECKING, Any

if TYPE_CHECKING:
    from paho.mqtt.client import Client

CHUNK_BYTES = 1 << 14  # a whole TLS record


class ReadBuffer:
    """It stands in for paho's private `_sock_recv`. A paho that never calls that reads as it always did."""

    def __init__(self, client: "Client") -> None:
        self.pause = 0.0  # A handler of a fast signal sets this, to let messages collect and so to wake less often.
        self._client = client
        self._chunk, self._size = BytesIO(), 0
        self._read_packets = client.loop_read
        client.loop_read = self._read_all  # type: ignore[method-assign]
        client._sock_recv = self._receive  # type: ignore[method-assign]

    def _receive(self, bufsize: int) -> bytes:
        if data := self._chunk.read(bufsize):
            return data
        data = type(self._client)._sock_recv(self._client, CHUNK_BYTES)
        self._chunk, self._size = BytesIO(data), len(data)
        return self._chunk.read(bufsize)

    def _read_all(self, max_packets: int = 1) -> Any:
        """Leaves nothing in the buffer, since paho waits only on its socket."""
        self.pause = 0.0
        try:
            while not (failure := self._read_packets()) and self._chunk.tell() < self._size:
                pass
        finally:
            self._chunk, self._size = BytesIO(), 0  # after a failure, the rest must not pass for the next connection's
        if self.pause and (link := self._client.socket()) and not select.select([link], [], [], 0)[0]:
            time.sleep(self.pause)
        return failure
