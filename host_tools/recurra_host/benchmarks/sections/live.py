"""MQTT through a real mosquitto, and serial through a pseudo-terminal, beside readers that only parse and answer.

These sources shed what they cannot keep up with, so rows are sent in bursts, each once the last has been answered.
"""

import os
import pty
import select
import subprocess
import time
import tty
from collections.abc import Callable, Iterator
from contextlib import contextmanager
from pathlib import Path

from recurra_host.benchmarks.agents import STARTING_SECONDS, broker, running_agent
from recurra_host.benchmarks.bare import TOPIC
from recurra_host.benchmarks.generated import Shape
from recurra_host.benchmarks.options import Options, Unavailable, need_modules
from recurra_host.benchmarks.processes import cpu_seconds, environment, python, scratch
from recurra_host.benchmarks.recordings import as_json_lines
from recurra_host.benchmarks.results import MISSING, Cell, Measure, Table

SHAPES = [Shape(3, 2), Shape(50, 10, rows=5000)]
BURST_BYTES = 8000

Send = Callable[[bytes], object]
Link = Iterator[tuple[str, str, Send]]  # the address for a bare reader, the agent's config, and the sender


@contextmanager
def mqtt(folder: Path) -> Link:
    with broker(folder) as port:
        from paho.mqtt.client import Client
        from paho.mqtt.enums import CallbackAPIVersion

        sensor = Client(CallbackAPIVersion.VERSION2)
        sensor.connect("127.0.0.1", port, keepalive=0)
        config = (
            f'mqtt = {{ host = "127.0.0.1", port = {port} }}\nsources.s = {{ type = "mqtt", topics = ["{TOPIC}"] }}'
        )
        yield str(port), config, lambda line: sensor.publish(TOPIC, line)
        sensor.disconnect()


@contextmanager
def serial(folder: Path) -> Link:
    need_modules("serial")
    board, port = pty.openpty()
    tty.setraw(port)
    with open(board, "wb", buffering=0) as writer, open(port, "rb"):
        yield os.ttyname(port), f'sources.s = {{ type = "serial", port = "{os.ttyname(port)}" }}', writer.write


def measure(options: Options) -> Iterator[Table]:
    for title, link in ("MQTT", mqtt), ("Serial", serial):
        rows: list[list[Cell]] = []
        note = "A second of the reading process's CPU time, with every label and a state folder."
        try:
            for case in map(options.case, options.pick(SHAPES, SHAPES[:1])):
                lines = as_json_lines(case.stream).encode().splitlines(keepends=True)
                with scratch() as folder, link(folder) as (address, config, send):
                    with running_agent(folder, f'strategy.fixed = "full"\n{config}', stdout=subprocess.PIPE) as agent:
                        ours = _rows_a_cpu_second(agent.process, send, lines)
                    with _bare_reader(title.lower(), address, folder) as process:
                        bare = _rows_a_cpu_second(process, send, lines)
                rows.append([case.name, ours, bare, ours / bare])
        except Unavailable as reason:
            rows, note = [["Skipped", MISSING, MISSING, MISSING]], f"Skipped: {reason}."
        columns: list[str | Measure] = ["Stream", "Recurra", "Bare reader", Measure(f"{title} over a bare reader")]
        yield Table(f"{title}: rows a second", columns, rows, note)


@contextmanager
def _bare_reader(kind: str, address: str, folder: Path) -> Iterator[subprocess.Popen[bytes]]:
    command = [python(), "-m", "recurra_host.benchmarks.bare", kind, address]
    with subprocess.Popen(command, stdout=subprocess.PIPE, env=environment(folder)) as process:
        try:
            yield process
        finally:
            process.kill()


def _rows_a_cpu_second(process: subprocess.Popen[bytes], send: Send, lines: list[bytes]) -> float:
    assert process.stdout
    answers, give_up = process.stdout.fileno(), time.monotonic() + STARTING_SECONDS
    while not _read(answers, 0.2):  # what is sent before it listens is lost
        if time.monotonic() > give_up:
            raise OSError("the reader never answered")
        send(lines[0])
    while _read(answers, 0.2):
        pass
    before, size = cpu_seconds(process.pid), max(1, BURST_BYTES // len(lines[0]))
    for start in range(0, len(lines), size):
        burst, heard = lines[start : start + size], b""
        for line in burst:
            send(line)
        while heard.count(b'"prediction"') < len(burst):
            if not (more := _read(answers, 10)):
                raise OSError(f"rows were lost, after the first {start:,}")
            heard += more
    spent = cpu_seconds(process.pid) - before
    return len(lines) / spent if spent else MISSING


def _read(descriptor: int, patience: float) -> bytes:
    if not select.select([descriptor], [], [], patience)[0]:
        return b""
    if data := os.read(descriptor, 1 << 16):
        return data
    raise OSError("the reader has ended")
