"""What the agent costs a device: memory, CPU, and bytes written. Needs Linux, and mosquitto for the MQTT figures."""

import argparse
import getpass
import json
import math
import os
import pty
import random
import shutil
import socket
import subprocess
import tempfile
import time
import tty
from collections.abc import Callable, Iterator
from contextlib import contextmanager
from itertools import count, islice
from pathlib import Path
from typing import Any

import psutil

from recurra.pipeline.settings import Settings
from recurra.service.agent import Agent
from recurra.support.clock import SimulatedClock
from recurra_host.benchmarks.agents import AgentProcess, running_agent

DAY = 86_400
CHANNELS = ["ax", "ay", "az", "gx", "gy", "gz"]

MQTT_CONFIG = """
time_context = true
mqtt = {{ host = "127.0.0.1", port = {port} }}
sources.room = {{ type = "mqtt", topics = ["room/#"], label_topic = "agent/label" }}
outputs.mqtt.topic = "agent"
"""
FAST_CONFIG = """
sources.device.type = "system"
[sources.board]
type = "serial"
port = "{port}"
format = "csv"
columns = {channels}
window = {{ rate = 1000, length = "1s", correlations = [["ax", "ay"]], bands = [[10, 50], [50, 200], [200, 500]] }}
"""

Figures = Iterator[tuple[str, str]]


def drifting_rows(features: int = 10) -> Iterator[dict[str, Any]]:
    """Labelled readings, with a new concept every 5,000 rows, so that the model fills its budget."""
    draw = random.Random(0)
    for row in count():
        if row % 5000 == 0:
            weights = [draw.gauss(0, 1) for _ in range(features)]
        values = [round(draw.gauss(0, 1), 3) for _ in weights]
        label = "hi" if sum(weight * value for weight, value in zip(weights, values, strict=True)) > 0 else "lo"
        yield {**{f"sensor{index}": value for index, value in enumerate(values)}, "label": label}


def memory(folder: Path, args: argparse.Namespace) -> Figures:
    rows = ({"id": id, **row} for id, row in enumerate(drifting_rows()))
    with running_agent(folder) as agent:
        for tenth in range(1, 11):
            agent.send(islice(rows, args.rows // 10))
            _save(agent)
            if tenth in (1, 2, 5, 10):
                yield f"run --state: peak RSS after {tenth * (args.rows // 10):,} rows", peak_memory(agent)
        agent.ask("label", label="other", last=DAY)
        agent.ask("undo")
        yield "... and after labelling the whole history, and undoing that", peak_memory(agent)


def mqtt(folder: Path, args: argparse.Namespace) -> Figures:
    from paho.mqtt.client import Client
    from paho.mqtt.enums import CallbackAPIVersion

    rows = drifting_rows()
    with broker(folder) as port, running_agent(folder, MQTT_CONFIG.format(port=port)) as agent:
        sensor = Client(CallbackAPIVersion.VERSION2)
        sensor.connect("127.0.0.1", port)
        while agent.ask("status")["rows"] < args.rows // 10:
            for row in islice(rows, 200):
                sensor.publish("room/air", json.dumps(row))
            time.sleep(0.05)
        sensor.disconnect()
        time.sleep(2)  # for the last messages
        _save(agent)
        yield f"with MQTT: peak RSS after {agent.ask('status')['rows']:,} rows", peak_memory(agent)
        yield "with MQTT: CPU with no input", _cpu_during(agent, lambda: time.sleep(args.seconds))


def idle(folder: Path, args: argparse.Namespace) -> Figures:
    with running_agent(folder, "") as agent:
        agent.send(islice(drifting_rows(), args.rows // 10))
        _save(agent)
        yield "with a config: peak RSS", peak_memory(agent)
        yield "with a config: CPU with no input", _cpu_during(agent, lambda: time.sleep(args.seconds))


def fast(folder: Path, args: argparse.Namespace) -> Figures:
    board, port = pty.openpty()
    tty.setraw(port)

    def send_samples(seconds: float) -> None:
        """One line a millisecond, as a board sends them."""
        start = time.monotonic()
        for sample in range(round(1000 * seconds)):
            time.sleep(max(0, start + sample / 1000 - time.monotonic()))
            os.write(board, ",".join(f"{math.sin(sample * rate / 9):.4f}" for rate in range(1, 7)).encode() + b"\n")

    with running_agent(folder, FAST_CONFIG.format(port=os.ttyname(port), channels=CHANNELS)) as agent:
        send_samples(3)
        agent.ask("label", label="steady", last=3)
        before = agent.ask("status")["rows"]
        cpu = _cpu_during(agent, lambda: send_samples(args.seconds))
        rows = agent.ask("status")["rows"] - before
        yield f"6 channels at 1,000 Hz, joined and windowed into {rows} rows: CPU", cpu
        yield "... and peak RSS", peak_memory(agent)
    os.close(board)
    os.close(port)


def writes(folder: Path, args: argparse.Namespace) -> Figures:
    """Two simulated days at 10 Hz. The first fills the history; the second is like any later one."""
    rows, clock, me = drifting_rows(), SimulatedClock(), psutil.Process()
    rows_a_day = min(10 * DAY, args.rows)
    with Agent(str(folder / "state"), Settings(), clock=clock) as agent:
        for day in ("first", "second"):
            before = me.io_counters().write_chars
            for number, row in enumerate(islice(rows, rows_a_day)):
                clock.advance(DAY / rows_a_day)
                agent.wake()
                label = row.pop("label")
                agent.pipeline.row(row, None, label if number < rows_a_day / 2 else None)
                if number % (rows_a_day // 10) == rows_a_day // 20 and number < rows_a_day / 2:
                    agent.labels.label_last("noted", 1200)
                if agent.deadline <= clock.now():
                    agent.tick(clock.now())
            written = me.io_counters().write_chars - before
            yield (
                f"written on the {day} day: {rows_a_day:,} rows, half labelled, and 5 spans",
                f"{written / 1e6:.0f} MB",
            )
    yield "the state folder then holds", f"{sum(file.stat().st_size for file in folder.glob('state/*')) / 1e6:.0f} MB"


PARTS = {part.__name__: part for part in (memory, mqtt, idle, fast, writes)}


def main(argv: list[str]) -> None:
    parser = argparse.ArgumentParser("recurra-host footprint", description=__doc__)
    parser.add_argument("--only", action="append", choices=PARTS, help="measure just this; repeatable")
    parser.add_argument("--rows", type=int, default=1_000_000, help="fewer make a quick, rough run")
    parser.add_argument("--seconds", type=float, default=60, help="the length of each CPU measurement")
    args = parser.parse_args(argv)
    for name in args.only or PARTS:
        with tempfile.TemporaryDirectory() as folder:
            for what, figure in PARTS[name](Path(folder), args):
                print(f"{what:76}{figure}", flush=True)


def _save(agent: AgentProcess) -> None:
    """Changing a concept saves at once, and a save is when memory peaks."""
    agent.ask("unpin", concept=agent.ask("status")["concept"])


def peak_memory(agent: AgentProcess) -> str:
    kibibytes = int(Path(f"/proc/{agent.process.pid}/status").read_text().split("VmHWM:")[1].split()[0])
    return f"{kibibytes * 1024 / 1e6:.1f} MB"


def _cpu_during(agent: AgentProcess, activity: Callable[[], None]) -> str:
    process = psutil.Process(agent.process.pid)
    used, started = sum(process.cpu_times()[:4]), time.monotonic()
    activity()
    return f"{(sum(process.cpu_times()[:4]) - used) / (time.monotonic() - started):.2%} of a core"


@contextmanager
def broker(folder: Path, port: int = 0) -> Iterator[int]:
    """A mosquitto of our own, on loopback: by default on a free port."""
    with socket.create_server(("127.0.0.1", port)) as probe:
        port = probe.getsockname()[1]
    settings = folder / "mosquitto.conf"
    settings.write_text(f"user {getpass.getuser()}\nlistener {port} 127.0.0.1\nallow_anonymous true\n")
    program = shutil.which("mosquitto") or "/usr/sbin/mosquitto"
    with subprocess.Popen([program, "-c", settings], stderr=subprocess.DEVNULL) as process:
        try:
            time.sleep(0.5)
            yield port
        finally:
            process.terminate()
