"""The agent's side alone, given frames that a healthy board would not send, and labels that come late."""

import hashlib
import hmac
import random
import socket
import struct

import msgpack
import pytest

from agents import eventually, free_port
from boards import KEY, run_script
from device import Device, parse
from recurra import Classifier
from recurra.config import ConfigError
from recurra.rows import Label
from recurra.sources.board.intake import Channels, Intake
from recurra.sources.board.kit import make_kit
from recurra.sources.board.session import HELLO, REPORT, Session
from recurra.sources.feed import Feed
from recurra.sources.inbox import Inbox
from synthetic import base, changed, run

BOARD = '[sources.s]\ntype = "board"\nport = "none"\n'
OTHER = '[sources.other]\ntype = "system"\n'


def floats(*values):
    return struct.pack(f"<{len(values)}f", *values)


def report(session, number, first=0, data=b"", boot=b"boot", rate=1.0):
    samples = [first, first + len(data) // 4, data]
    return msgpack.packb([REPORT, session, number, [boot, rate, ["a"]], samples, None, [0, 0, 0, ""], ""])


def signed(body, key=KEY):
    return body + hmac.digest(hashlib.sha256(key.encode()).digest(), b"B" + body, "sha256")[:16]


class Parts:
    def __init__(self, more=""):
        config, self.now = parse(BOARD + more), 10_000.0
        self.inbox = Inbox(config.sources)
        self.intake = Intake(config, Feed("s", config, self.inbox, lambda: self.now), lambda: self.now)
        self.session = Session(self.intake, lambda: self.now)

    def greet(self):
        return b"nonce" + msgpack.unpackb(self.session.take(msgpack.packb([HELLO, b"nonce"])))[2]

    def taken(self):
        items, receipts = self.inbox.take(10_000)
        for receipt in receipts:
            receipt()
        return [(item.value, item.ago) if isinstance(item, Label) else item.values for item in items]


def test_recorded_and_unsigned_datagrams_are_not_taken_even_after_a_restart(tmp_path):
    (tmp_path / "key").write_text(KEY)
    address = ("127.0.0.1", free_port(socket.SOCK_DGRAM))
    config = f'[sources.s]\ntype = "board"\nlisten = "127.0.0.1:{address[1]}"\nkey_file = "{tmp_path}/key"'
    hello = signed(msgpack.packb([HELLO, b"nonce"]))

    def greet():
        with socket.socket(type=socket.SOCK_DGRAM) as fresh:
            fresh.settimeout(0.1)
            for _ in range(300):
                fresh.sendto(hello, address)
                try:
                    return fresh.recv(400)
                except TimeoutError:
                    continue
        raise AssertionError("the agent never answered")

    with socket.socket(type=socket.SOCK_DGRAM) as board:
        with Device(config) as device:
            welcome = greet()
            session = b"nonce" + msgpack.unpackb(welcome[:-16])[2]
            first, second = signed(report(session, 1, 0, floats(1))), signed(report(session, 2, 1, floats(2)))
            forged = signed(report(session, 2, 1, floats(666)), "another key")
            for datagram in first, first, hello, forged, welcome, b"", second[:-1], second:
                board.sendto(datagram, address)
            eventually(lambda: device.status()["readings"] == 2)
            assert (device.status()["replayed"], device.status()["damaged"]) == (1, 4)
            assert [item.values for item in device.take(6) if hasattr(item, "values")] == [{"a": 1}, {"a": 2}]
        with Device(config) as device:
            greet()
            for datagram in first, second:
                board.sendto(datagram, address)
            eventually(lambda: device.status()["replayed"] == 2)
            assert device.status()["readings"] == 0


def test_repeats_are_skipped_and_no_window_straddles_a_gap():
    parts = Parts('window = { rate = 1, length = "3s", features = ["mean"] }')
    session = parts.greet()
    for number, (first, values) in enumerate([(0, [1, 2]), (0, [1, 2, 3, 4]), (9, [10, 20, 30])], 1):
        parts.session.take(report(session, number, first, floats(*values)))
    assert parts.taken() == [{"a.mean": 2}, {"a.mean": 20}]
    assert (parts.intake.facts["gaps"], parts.intake.facts["lost"]) == (1, 5)


def test_a_second_board_and_a_wrong_rate_are_refused():
    parts = Parts('window = { rate = 1, length = "3s" }')
    with pytest.raises(ValueError, match=r"samples 2 times a second; window\.rate is 1"):
        parts.session.take(report(parts.greet(), 1, rate=2.0))
    parts.session.take(report(parts.greet(), 1))
    with pytest.raises(ValueError, match="second board"):
        parts.session.take(report(parts.greet(), 1, boot=b"other"))


def test_any_frame_is_answered_or_refused_with_a_message():
    draw = random.Random(0)
    for _ in range(1500):
        parts = Parts()
        frame = msgpack.unpackb(report(parts.greet(), 1, 0, floats(1, 2)))
        frame[5] = [b"token", "on", floats(1), 2, 0]
        inner = draw.choice([frame, *frame[3:7]])
        inner[draw.randrange(len(inner))] = draw.choice([None, -1, 2**63, 0.5, float("nan"), "x", b"x", [], {}])
        try:
            reply = parts.session.take(msgpack.packb(frame))
        except ValueError as error:
            assert str(error)
        else:
            assert reply is None or msgpack.unpackb(reply)[1] == frame[1]
        parts.inbox.close()


@pytest.mark.parametrize(("more", "kept"), [("", 100), ('label_last = "20s"', 21), (OTHER, 6)])
def test_late_samples_are_left_out_where_they_would_pass_for_present_ones(more, kept):
    parts = Parts(more)
    parts.intake.meet(Channels(b"", 1.0, ["a"]))
    parts.intake.take_samples(0, 100, floats(*range(100)))
    assert [value for row in parts.taken() for value in row.values()] == list(range(100 - kept, 100))
    assert parts.intake.facts["late"] == 100 - kept


@pytest.mark.parametrize(
    ("more", "taken", "age", "expected"),
    [
        ("", 1, 0, [("on", None)]),
        ("", 1, 60, [("on", None)]),
        ("", 50, 60, [{"a": 7}, ("on", None)]),
        ("", None, None, [{"a": 7}, ("on", None)]),
        ('label_last = "20m"', 1, 1, [("on", (1201, 0))]),
        ('label_last = "20m"', 50, 60, [("on", (1260, 60))]),
        ('label_last = "20s"', 50, 60, [{"a": 7}, ("on", None)]),
        (OTHER, 1, 0, [("on", None)]),
        (OTHER, 1, 60, [("on", (65, 60))]),
    ],
)
def test_a_label_goes_to_the_rows_of_its_press_and_is_confirmed_only_once_taken(more, taken, age, expected):
    parts = Parts(more)
    parts.intake.meet(Channels(b"", 1.0, ["a"]))
    parts.intake.take_samples(0, 1, floats(1))
    parts.taken()
    parts.now += 100
    for _ in range(2):
        parts.intake.take_label(b"token", "on", floats(7), taken, age and 1000 * age)
    assert parts.intake.stored_token == b""
    assert parts.taken() == expected
    assert parts.intake.stored_token == b"token"


def test_a_label_whose_rows_cannot_be_known_is_rejected_and_does_not_block_the_next():
    parts = Parts(OTHER)
    parts.intake.meet(Channels(b"", 1.0, ["a"]))
    with pytest.raises(ValueError, match="before the board restarted"):
        parts.intake.take_label(b"token", "on", floats(7), None, None)
    assert parts.taken() == []
    assert parts.intake.stored_token == b"token"


@pytest.mark.parametrize(
    ("change", "reason"),
    [
        (lambda _, row: {"a.band_1_2": row["a"]}, "does not have: a.band_1_2"),
        (lambda _, row: {"hour_of_day": round(23 * row["a"])}, "does not have: hour_of_day"),
        (lambda _, row: {"a": "high" if row["a"] > 0.5 else "low"}, "does not have: a"),
    ],
)
def test_a_kit_is_refused_for_features_that_only_the_agent_has(change, reason):
    model = Classifier("256KiB")
    channels = Channels(b"", 1.0, ["a", "b"])
    assert b"not learned enough" in make_kit(model.summary("4KiB", True), parse(BOARD), "s", channels)
    run(model, changed(base(300), change))
    assert reason in msgpack.unpackb(make_kit(model.summary("4KiB", True), parse(BOARD), "s", channels))["refusal"]


def test_a_board_refuses_a_kit_for_other_channels_and_starts_with_a_damaged_one(tmp_path):
    model = Classifier("256KiB")
    run(model, base(300))
    kit = make_kit(model.summary("4KiB", True), parse(BOARD), "s", Channels(b"", 1.0, ["a", "b"]))
    (tmp_path / "kit").write_bytes(kit)
    script = """
from recurra_node import flash
from recurra_node.alone import Alone
from recurra_node.sampler import Sampler
from recurra_node.settings import Settings

def show(*names):
    print(Alone(Sampler(Settings(rate=1, buffer=1024, drivers={names: list})), bytearray(8192)).state()[3])

flash.save("summary.bin", open("kit", "rb").read())
show("b", "a")
alone = Alone(Sampler(Settings(rate=1, buffer=1024, drivers={("a", "b"): list})), bytearray(8192))
held = alone.state()
alone.receive([123, 4000, 0, bytes(96)])  # a new kit, cut off after its first piece
alone.stop_receiving()
assert alone.state() == held and alone._predictor
show("a", "c")
with open("summary.bin", "ab") as file:
    file.write(b"!")
show("a", "b")
"""
    expected = ["", "the summary was made for other channels or another rate", "no summary has come yet"]
    assert run_script(tmp_path, script) == expected


@pytest.mark.parametrize(
    ("keys", "message"),
    [("", "either `port`"), ('listen = "0.0.0.0:7071"', "key_file: is required"), ('listen = "7071"', "and a port")],
)
def test_a_board_needs_one_link_and_udp_a_key(keys, message):
    with pytest.raises(ConfigError, match=message):
        parse(f'[sources.s]\ntype = "board"\n{keys}')
