"""What the agent costs a device: memory, CPU, and bytes written. Needs Linux, and mosquitto for the MQTT figures."""

import json
import math
import os
import pty
import time
import tty
from collections.abc import Callable, Iterator
from itertools import islice
from pathlib import Path
from typing import NamedTuple

import psutil

from recurra.pipeline.settings import Settings
from recurra.service.agent import Agent
from recurra.support.clock import SimulatedClock
from recurra_host.benchmarks.agents import AgentProcess, broker, running_agent
from recurra_host.benchmarks.generated import drifting_rows
from recurra_host.benchmarks.options import Options, Unavailable, need_modules
from recurra_host.benchmarks.processes import cpu_seconds, peak_memory, scratch
from recurra_host.benchmarks.results import Table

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


class Load(NamedTuple):
    rows: int
    seconds: float  # of each CPU measurement


def memory(folder: Path, load: Load) -> Figures:
    rows = ({"id": id, **row} for id, row in enumerate(drifting_rows()))
    with running_agent(folder) as agent:
        for tenth in range(1, 11):
            agent.send(islice(rows, load.rows // 10))
            _save(agent)
            if tenth in (1, 2, 5, 10):
                yield f"run --state: peak RSS after {tenth * (load.rows // 10):,} rows", _peak(agent)
        agent.ask("label", label="other", last=DAY)
        agent.ask("undo")
        yield "... and after labelling the whole history, and undoing that", _peak(agent)


def mqtt(folder: Path, load: Load) -> Figures:
    need_modules("paho")
    from paho.mqtt.client import Client
    from paho.mqtt.enums import CallbackAPIVersion

    rows = drifting_rows()
    with broker(folder) as port, running_agent(folder, MQTT_CONFIG.format(port=port)) as agent:
        sensor = Client(CallbackAPIVersion.VERSION2)
        sensor.connect("127.0.0.1", port)
        while agent.ask("status")["rows"] < load.rows // 10:
            for row in islice(rows, 200):
                sensor.publish("room/air", json.dumps(row))
            time.sleep(0.05)
        sensor.disconnect()
        time.sleep(2)  # for the last messages
        _save(agent)
        yield f"with MQTT: peak RSS after {agent.ask('status')['rows']:,} rows", _peak(agent)
        yield "with MQTT: CPU with no input", _cpu_during(agent, lambda: time.sleep(load.seconds))


def idle(folder: Path, load: Load) -> Figures:
    with running_agent(folder, "") as agent:
        agent.send(islice(drifting_rows(), load.rows // 10))
        _save(agent)
        yield "with a config: peak RSS", _peak(agent)
        yield "with a config: CPU with no input", _cpu_during(agent, lambda: time.sleep(load.seconds))


def fast(folder: Path, load: Load) -> Figures:
    need_modules("serial")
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
        cpu = _cpu_during(agent, lambda: send_samples(load.seconds))
        rows = agent.ask("status")["rows"] - before
        yield f"6 channels at 1,000 Hz, joined and windowed into {rows} rows: CPU", cpu
        yield "... and peak RSS", _peak(agent)
    os.close(board)
    os.close(port)


def writes(folder: Path, load: Load) -> Figures:
    """Two simulated days at 10 Hz. The first fills the history; the second is like any later one."""
    rows, clock, me = drifting_rows(), SimulatedClock(), psutil.Process()
    rows_a_day = min(10 * DAY, load.rows)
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


def measure(options: Options) -> Iterator[Table]:
    load = Load(max(100, min(1_000_000, options.rows)), options.pick(20, 1))
    rows: list[tuple[str, str]] = []
    for part in memory, mqtt, idle, fast, writes:
        with scratch() as folder:
            try:
                rows += part(folder, load)
            except Unavailable as reason:
                rows.append((part.__name__, f"skipped: {reason}"))
    yield Table("The agent's footprint", ["What", "Result"], rows)


def _save(agent: AgentProcess) -> None:
    """Changing a concept saves at once, and a save is when memory peaks."""
    agent.ask("unpin", concept=agent.ask("status")["concept"])


def _peak(agent: AgentProcess) -> str:
    return f"{peak_memory(agent.process.pid):.1f} MB"


def _cpu_during(agent: AgentProcess, activity: Callable[[], None]) -> str:
    used, started = cpu_seconds(agent.process.pid), time.monotonic()
    activity()
    return f"{(cpu_seconds(agent.process.pid) - used) / (time.monotonic() - started):.2%} of a core"
