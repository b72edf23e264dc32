import random
import socket
import time
from types import SimpleNamespace

import pytest
from paho.mqtt.client import Client
from paho.mqtt.enums import CallbackAPIVersion

from agents import eventually
from recurra.broker import buffer
from recurra.broker.buffer import ReadBuffer


def packet(first, body):
    length, header = len(body), [first]
    while length >= 128:
        header.append(length % 128 | 128)
        length //= 128
    return bytes([*header, length]) + body


def any_packet(chance):
    first = chance.choice([0x30, 0x30, 0x30, 0x31, 0x32, 0xD0])
    if first == 0xD0:
        return packet(first, b"")
    topic = chance.choice(["a", "room/co2", "küche", "t" * 300]).encode()
    payload = chance.randbytes(chance.choice([0, 1, 20, 20, 124, 125, 200, 20_000]))
    return packet(first, len(topic).to_bytes(2) + topic + b"\0\7" * (first == 0x32) + payload)


class Listener:
    """A client whose broker is the test."""

    def __init__(self, buffered, pause=0):
        self.pause = pause
        self.heard, self.plain = [], 0
        self.client = Client(CallbackAPIVersion.VERSION2, manual_ack=True)
        self.client.on_message = lambda _c, _d, raw: self.heard.append((raw.topic, raw.payload, raw.retain, raw.qos))
        if buffered:
            self.buffer = ReadBuffer(self.client, self._hear_plain)

    def _hear_plain(self, topic, payload):
        self.plain += 1
        self.buffer.pause = self.pause
        self.heard.append((topic, payload, False, 0))

    def connection(self, pieces):
        """Sends the pieces one by one, hangs up, and returns why the client stopped reading."""
        with socket.create_server(("127.0.0.1", 0)) as server:
            self.client.connect(*server.getsockname())
            with server.accept()[0] as link:
                link.setsockopt(socket.IPPROTO_TCP, socket.TCP_NODELAY, 1)
                link.recv(1000)
                for piece in pieces:
                    link.sendall(piece)
                    if failure := self.client.loop_read():
                        return failure
        give_up = time.monotonic() + 30
        while not (failure := self.client.loop_read()):
            assert time.monotonic() < give_up
        return failure


@pytest.mark.parametrize("seed", range(10))
def test_it_hears_what_paho_alone_hears_however_the_stream_is_cut_or_broken_off(seed):
    chance, alone, buffered = random.Random(seed), Listener(False), Listener(True)
    for _ in range(3):
        stream = b"".join(any_packet(chance) for _ in range(60))[: -chance.randrange(1, 30)]
        pieces = []
        while stream:
            size = chance.choice([1, 1, 2, 3, 50, 500, 5000])
            pieces.append(stream[:size])
            stream = stream[size:]
        assert buffered.connection(pieces) == alone.connection(pieces)
    assert buffered.heard == alone.heard
    assert 10 < buffered.plain < len(alone.heard)


def test_a_length_that_never_ends_closes_the_connection():
    listener = Listener(True)
    assert listener.connection([b"\x30" + b"\xff" * 9]) == Listener(False).connection([b"\x30" + b"\xff" * 9])
    assert listener.heard == []


@pytest.mark.parametrize(("at_once", "pauses"), [(1, 3), (3, 20)])
def test_it_pauses_only_while_that_collects_messages(monkeypatch, at_once, pauses):
    slept = []
    monkeypatch.setattr(buffer, "time", SimpleNamespace(monotonic=lambda: 1.0, sleep=slept.append))
    Listener(True, pause=0.01).connection([packet(0x30, b"\0\1a1") * at_once] * 20)
    assert slept == [0.01] * pauses


def test_a_flood_leaves_paho_its_turn_to_send():
    """A state must go out, and so must the pings that keep the connection, however much is waiting to be read."""
    listener, message = Listener(True), packet(0x30, b"\0\1a" + b"1" * 995)
    with socket.create_server(("127.0.0.1", 0)) as server:
        listener.client.connect(*server.getsockname())
        with server.accept()[0] as link:
            link.sendall(message * 50)
            listener.client.loop_read()
            assert len(listener.heard) <= buffer.CHUNK_BYTES // len(message)
            eventually(lambda: listener.client.loop_read() or len(listener.heard) == 50)
    assert len(listener.heard) == 50
