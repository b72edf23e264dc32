import random
import socket
import stat

import msgpack
import pytest

from agents import free_port, recurra
from device import parse
from fleets import lan, offer, summary
from recurra.classifier import MAX_PEER_NAME, MAX_SUMMARY
from recurra.config import ConfigError
from recurra.peers import conversation
from recurra.peers.book import PeerBook
from recurra.peers.exchange import Exchange
from recurra.peers.key_file import read_key
from recurra.peers.message import MAX_CARD, MAX_MESSAGE, FleetKey, Message, Refused
from recurra.peers.version import MAX_SEQUENCE, Version

KEY = FleetKey(bytes(range(32)))


def test_the_largest_card_and_message_fit_their_limits():
    last = Version(MAX_SEQUENCE, 2**32 - 1)
    message = Message("n" * MAX_PEER_NAME, last, bytes(MAX_SUMMARY), last, True)
    assert KEY.open(KEY.seal(message)) == message
    assert KEY.open(KEY.seal(message.card()), limit=MAX_CARD) == message.card()
    with pytest.raises(Refused, match="over the limit"):
        KEY.open(bytes(MAX_MESSAGE + 1))


def test_nothing_is_readable_and_nothing_is_parsed_without_the_key(monkeypatch):
    sealed = KEY.seal(offer("pump-7", 1, summary()))
    assert b"pump-7" not in sealed and b"recurra-summary" not in sealed
    monkeypatch.setattr(msgpack, "unpackb", lambda *_, **__: pytest.fail("it was parsed"))
    places = [*range(60), *random.Random(0).sample(range(len(sealed)), 200)]
    altered = [sealed[:at] + bytes([sealed[at] ^ 1]) + sealed[at + 1 :] for at in places]
    for data in [*altered, *(sealed[:at] for at in places), FleetKey(bytes(32)).seal(offer("x", 1, b""))]:
        with pytest.raises(Refused):
            KEY.open(data)
    with pytest.raises(Refused):
        KEY.open(sealed, b"another conversation")


def test_a_malformed_message_with_the_key_is_refused_or_well_typed():
    odd = [
        None,
        -1,
        2**63,
        0.5,
        "",
        "a\0b",
        "x" * 65,
        b"x",
        [],
        [1],
        [1, 2, 3],
        [-1, 0],
        [True, 0],
        [2**63, 0],
        {"a": 1},
    ]
    for value in odd:
        for place in range(6):
            fields = [*offer("pump", 1, b"x")]
            fields[place : place + 1] = [value]
            try:
                message = KEY.open(KEY.seal(fields))
            except Refused:
                continue
            assert message.name == "pump" and type(message.summary) is bytes
            assert all(type(number) is int and number >= 0 for number in (*message.version, *message.yours))


def test_a_caller_that_does_not_greet_times_out(tmp_path, monkeypatch):
    monkeypatch.setattr(conversation, "GREETING_SECONDS", 0.05)
    config = parse("peers = { key_file = 'k', lan = {} }").peers
    exchange = Exchange(config, "me", KEY, PeerBook(str(tmp_path / "peers.sqlite")))
    with socket.create_server(("127.0.0.1", 0)) as server, socket.create_connection(server.getsockname()) as caller:
        caller.sendall(b"\0\0")
        with server.accept()[0] as connection, pytest.raises(TimeoutError):
            conversation.Conversation(connection, exchange, is_caller=False).hold()
    exchange.close()


def test_keygen_writes_a_private_file_once_and_shows_no_key(tmp_path):
    path = tmp_path / "fleet.key"
    done = recurra("keygen", cwd=tmp_path)
    key = read_key(str(path))
    assert key.hex() not in done.stdout + done.stderr
    assert stat.S_IMODE(path.stat().st_mode) == 0o600
    assert "exists" in recurra("keygen", path, status=1).stderr
    assert read_key(str(path)) == key
    path.write_bytes(b"\xef\xbb\xbf " + key.hex().upper().encode() + b"\r\n\r\n")
    assert read_key(str(path)) == key


@pytest.mark.parametrize("content", [None, b"", b"secret" * 9, b"ab" * 31, b"\xff" * 32])
def test_a_bad_key_file_stops_the_agent_and_is_not_quoted(tmp_path, content):
    if content is not None:
        (tmp_path / "secret").write_bytes(content)
    (tmp_path / "c.toml").write_text(f'[peers]\nkey_file = "secret"\n{lan(free_port())}')
    log = recurra("run", "--config", tmp_path / "c.toml", status=1).stderr
    assert "peers.key_file" in log and "secret" not in log and "abab" not in log


@pytest.mark.parametrize(
    ("text", "message"),
    [
        ("peers.lan.mdns = true", "peers.key_file: is required"),
        ("peers.key_file = 'k'", "needs a way to sync"),
        ("peers = { key_file = 'k', mqtt = {} }", "needs this table"),
        ("peers = { key_file = 'k', lan.addresses = ['a:70000'] }", "is not an address"),
        ("peers = { key_file = 'k', lan.addresses = ['http://a'] }", "is not an address"),
    ],
)
def test_a_wrong_table_is_explained(text, message):
    with pytest.raises(ConfigError, match=message):
        parse(text)
