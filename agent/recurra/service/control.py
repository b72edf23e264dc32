"""The control socket: one JSON request a connection, and one JSON reply. Only its owner and group can open it."""

import math
import os
import socket
import stat
import time
from collections.abc import Callable, Iterator
from contextlib import contextmanager, suppress
from functools import partial
from typing import Any, Self

from recurra.formats.json_lines import parse_line
from recurra.pipeline.encoding import to_json
from recurra.service.loop import Loop
from recurra.support.log import explain, warn

SOCKET_NAME = "control.sock"
MAX_REQUEST_BYTES = 96 << 10  # the largest summary, in base64
MAX_CLIENTS = 32
CLIENT_SECONDS = 5.0
_LONGEST_ADDRESS = 100

Message = dict[str, Any]


@contextmanager
def address_of(path: str) -> Iterator[str]:
    """A socket's address is limited to about 100 bytes; a longer path is reached through its open folder."""
    if len(os.fsencode(path)) <= _LONGEST_ADDRESS:
        yield path
        return
    folder = os.open(os.path.dirname(path), os.O_PATH)
    try:
        yield f"/proc/self/fd/{folder}/{os.path.basename(path)}"
    finally:
        os.close(folder)


def is_listening(path: str) -> bool:
    """Whether an agent is behind this socket. One that this user may not talk to counts."""
    try:
        with socket.socket(socket.AF_UNIX) as probe, address_of(path) as address:
            probe.setblocking(False)
            probe.connect(address)
    except (PermissionError, BlockingIOError):
        return True
    except OSError:
        return False
    return True


class ControlServer:
    def __init__(self, loop: Loop, path: str, handle: Callable[[Message], Message], group: int = -1) -> None:
        self._loop = loop
        self._path = path
        self._handle = handle
        self._clients: dict[socket.socket, tuple[float, bytearray]] = {}
        if is_listening(path):
            raise OSError(f"another agent listens on {path}")
        if os.path.exists(path) and stat.S_ISSOCK(os.stat(path).st_mode):
            os.remove(path)  # left by an agent that was killed
        self._listener = socket.socket(socket.AF_UNIX)
        try:
            with address_of(path) as address:
                self._listener.bind(address)
            os.chown(path, -1, group)
            os.chmod(path, 0o660)
            self._listener.listen(MAX_CLIENTS)  # until now nobody could connect
        except OSError as error:
            self._listener.close()
            raise OSError(f"cannot listen on {path}: {error.strerror or error}") from None
        self._listener.setblocking(False)
        loop.watch(self._listener.fileno(), self._accept)

    def __enter__(self) -> Self:
        return self

    def __exit__(self, *_: object) -> None:
        for connection in [*self._clients, self._listener]:
            self._drop(connection)
        with suppress(OSError):
            os.remove(self._path)

    @property
    def deadline(self) -> float:
        return next(iter(self._clients.values()))[0] if self._clients else math.inf

    def tick(self, now: float) -> None:
        oldest = next(iter(self._clients))
        self._read(oldest)  # it may be the agent that was slow
        if oldest in self._clients:
            self._drop(oldest)

    def _accept(self) -> None:
        try:
            client, _ = self._listener.accept()
        except OSError:
            return
        if len(self._clients) >= MAX_CLIENTS:
            self._drop(next(iter(self._clients)))
        client.setblocking(False)
        self._clients[client] = time.monotonic() + CLIENT_SECONDS, bytearray()
        self._loop.watch(client.fileno(), partial(self._read, client))

    def _read(self, client: socket.socket) -> None:
        request = self._clients[client][1]
        try:
            chunk = client.recv(MAX_REQUEST_BYTES)
        except BlockingIOError:
            return
        except OSError:
            chunk = b""
        request += chunk
        if chunk and b"\n" not in chunk and len(request) <= MAX_REQUEST_BYTES:
            return
        if request:
            reply = to_json(self._reply(bytes(request))) + "\n"
            with suppress(OSError):
                client.settimeout(1.0)
                client.sendall(reply.encode())
        self._drop(client)

    def _reply(self, request: bytes) -> Message:
        if len(request) > MAX_REQUEST_BYTES:
            return {"error": f"the request is longer than {MAX_REQUEST_BYTES} bytes"}
        try:
            return self._handle(parse_line(request.partition(b"\n")[0]) or {})
        except (ValueError, OverflowError) as error:
            return {"error": str(error)}
        except OSError as error:
            warn("disk", explain(error))
            return {"error": explain(error)}

    def _drop(self, connection: socket.socket) -> None:
        self._loop.unwatch(connection.fileno())
        self._clients.pop(connection, None)
        connection.close()
