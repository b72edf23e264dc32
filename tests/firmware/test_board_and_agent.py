"""The whole firmware, with a 96 KiB heap, against `recurra run`."""

import os
import random
import signal

import pytest

from agents import recurra
from boards import Bench
from recurra.store.history import History
from recurra.store.journal import Journal

LINKS = pytest.mark.parametrize("link", ["serial", "udp"])
COUNTER = "numbers = (n * (-1) ** n for n in range(10**6))"  # the agent would leave a plain counter out
ROOM = 'rate=50, adc={"light": 26}, buttons={"Lit": 14, "dark": 15}, outputs={"lit": "LED", "dark": 3}, unknown=2'


def rows(bench):
    bench.agent.stop()
    return [entry.values for entry in History(str(bench.folder / "state"), owner=False).after(0)]


def lessons(bench):
    journal = Journal(str(bench.folder / "state"), owner=False)
    found = list(journal.lessons_by_row())
    assert journal.totals()[0] == len(found)
    return [(entry.values["light"], entry.label) for entry in found]


@LINKS
def test_samples_arrive_once_and_in_order_through_noise_and_a_restart(tmp_path, link):
    settings = 'rate=40, buffer=16384, adc={"a": 26}, pins={"p": 5}, '
    settings += 'drivers={"depth": lambda: next(numbers), ("x", "y"): lambda: 1/0}'
    with Bench(tmp_path, link, settings, preamble=COUNTER) as bench:
        bench.start_board()
        bench.set(26, 40_000)  # the board buffers until the agent is there
        bench.start_agent()
        bench.until(lambda: bench.source()["readings"] > 20)
        if link == "serial":
            os.write(bench.wire, random.Random(0).randbytes(2000) + b"\n")
            bench.until(lambda: bench.source()["damaged"])
        seen = bench.source()["readings"]
        bench.until(lambda: bench.source()["readings"] > seen + 30)
        bench.cut_power()
        bench.start_board()
        bench.until(lambda: bench.source()["restarts"] == 1)
        seen = bench.source()["readings"]
        bench.until(lambda: bench.source()["readings"] > seen + 10)
        assert bench.source()["lost"] == 0
        assert "ZeroDivisionError" in bench.source()["trouble"]
        taken = rows(bench)
    numbers = [abs(row["depth"]) for row in taken]
    restart = numbers.index(0, 1)
    assert numbers == [*range(restart), *range(len(numbers) - restart)]
    assert taken[-1] == {"a": 40_000, "p": 1, "depth": numbers[-1] * (-1) ** numbers[-1]}


def test_a_full_buffer_makes_a_counted_gap(tmp_path):
    # The board's retries wait in the stopped agent's socket, so the buffer must hold less than comes between two of
    # them: with three channels it holds 170 ms, and they are 300 ms apart.
    settings = 'rate=500, pins={"p": 5, "q": 6}, drivers={"depth": lambda: next(numbers)}, buffer=1024'
    with Bench(tmp_path, "udp", settings, preamble=COUNTER) as bench:
        bench.start_agent()
        bench.start_board()
        bench.until(lambda: bench.source()["readings"])
        before = bench.source()["lost"]
        bench.agent.process.send_signal(signal.SIGSTOP)
        for _ in range(8):  # time for two retries
            bench.press(9)
        bench.agent.process.send_signal(signal.SIGCONT)
        bench.until(lambda: bench.source()["lost"] > before)
        assert "gaps" in recurra("status", "--state", bench.agent.state).stdout
        numbers = [abs(row["depth"]) for row in rows(bench)]
    assert numbers == sorted(set(numbers))


@LINKS
def test_a_press_outlives_both_sides_and_is_learned_once(tmp_path, link):
    with Bench(tmp_path, link, ROOM) as bench:
        bench.start_board()
        for light, button in (900, 14), (7, 15):
            bench.set(26, light)
            bench.press(9)  # time for a sample
            bench.press(button)
        bench.until(lambda: (bench.flash / "labels.bin").read_bytes().count(b"dark"))
        bench.cut_power()
        bench.start_board()
        bench.set(26, 500)
        bench.start_agent()
        bench.until(lambda: b"dark" not in (bench.flash / "labels.bin").read_bytes())
        assert lessons(bench) == [(900, "Lit"), (7, "dark")]

        # A press is stored, but the power fails on both sides before the board hears of it.
        bench.agent.process.send_signal(signal.SIGSTOP)
        bench.press(14)
        unconfirmed = bench.until(lambda: b"Lit" in (kept := (bench.flash / "labels.bin").read_bytes()) and kept)
        bench.agent.process.send_signal(signal.SIGCONT)
        bench.until(lambda: b"Lit" not in (bench.flash / "labels.bin").read_bytes())
        bench.agent.stop(signal.SIGKILL)
        bench.cut_power()
        (bench.flash / "labels.bin").write_bytes(unconfirmed)
        bench.start_agent()
        bench.start_board()
        bench.until(lambda: b"Lit" not in (bench.flash / "labels.bin").read_bytes())
        assert lessons(bench) == [(900, "Lit"), (7, "dark"), (500, "Lit")]


def teach(bench, rows):
    stream = [{**row, "label": label} for row, label in rows]
    recurra("run", "--state", bench.folder / "state", send=stream)


def lights(*names, count=600):
    draw = random.Random(0).randrange
    rows = [{name: draw(1000) for name in names} for _ in range(count)]
    return [(row, "Lit" if sum(row.values()) > 500 * len(row) else "dark") for row in rows]


@pytest.mark.parametrize(
    ("link", "source", "features"),
    [
        ("serial", "", ["light"]),
        ("udp", 'prefix = "hall."\nwindow = { rate = 50, length = "200ms" }', ["hall.light.mean", "hall.light.max"]),
    ],
)
def test_the_outputs_follow_the_agent_and_then_the_board_alone(tmp_path, link, source, features):
    def shows(light, lit):
        bench.set(26, light)
        bench.until(lambda: (bench.pin("LED"), bench.pin(3), bench.pin(2)) == (lit, 1 - lit, 0))

    with Bench(tmp_path, link, ROOM, source) as bench:
        teach(bench, lights(*features))
        bench.start_board()
        bench.until(lambda: bench.pin(2) == 1)
        bench.start_agent()
        shows(900, 1)
        bench.until(lambda: bench.source()["alone"] == "can predict")
        bench.agent.stop(signal.SIGKILL)
        shows(100, 0)
        bench.cut_power()
        bench.start_board()
        shows(900, 1)
        bench.set(26, None)  # the sensor fails
        bench.until(lambda: (bench.pin("LED"), bench.pin(3), bench.pin(2)) == (0, 0, 1))


def test_a_board_that_lacks_a_feature_says_that_it_cannot_predict(tmp_path):
    with Bench(tmp_path, "udp", ROOM) as bench:
        teach(bench, lights("light", "co2"))
        bench.start_agent()
        bench.start_board()
        bench.until(lambda: "does not have: co2" in (bench.source()["alone"] or ""))
        bench.until(lambda: bench.pin(2) == 0)
        bench.agent.stop()
        bench.until(lambda: (bench.pin("LED"), bench.pin(3), bench.pin(2)) == (0, 0, 1))


def test_check_shows_a_reading(tmp_path):
    with Bench(tmp_path, "serial", ROOM) as bench:
        bench.start_board()
        bench.set(26, 321)
        assert "light = 321" in recurra("check", tmp_path / "agent.toml", "--wait", "30s").stdout


@LINKS
def test_the_largest_summary_is_replaced_on_a_board_with_the_most_channels(tmp_path, link):
    names = tuple(f"channel {index:024}" for index in range(32))
    settings = f"rate=20, drivers={{{names}: lambda: range(32)}}"
    with Bench(tmp_path, link, settings, 'summary_size = "8KiB"\nsummary_interval = "1s"') as bench:
        teach(bench, lights(*names, count=1500))
        bench.start_agent()
        bench.start_board()
        bench.until(lambda: bench.source()["alone"] == "can predict")
        first = (bench.flash / "summary.bin").read_bytes()
        assert len(first) > 6000
        recurra("label", "new", "--last", "1m", "--state", bench.agent.state)
        bench.until(lambda: b"new" in (bench.flash / "summary.bin").read_bytes())
        seen = bench.source()["readings"]
        bench.until(lambda: bench.source()["readings"] > seen + 3)
        assert bench.source()["alone"] == "can predict"


def test_ctrl_c_opens_the_relays_and_keeps_the_watchdog_fed(tmp_path):
    with Bench(tmp_path, "udp", ROOM) as bench:
        teach(bench, lights("light"))
        bench.start_agent()
        bench.start_board()
        bench.until(lambda: bench.pin(3) == 1)
        bench.board.send_signal(signal.SIGINT)
        assert bench.board.wait(30) == 0
        assert (bench.pin(3), bench.pin(2), bench.pin("timer")) == (0, 1, 1000)
