"""Accuracy on the occupancy stream when a person labels only a few short spans a day, each at its end.

The spans fall at random, day or night. A careful person waits until one label is true of the whole span; a hasty one
gives the label of most of its rows. Every row is scored, and a row with no prediction counts as wrong. The agent is
the real one, on a simulated clock.
"""

import random
import tempfile
from bisect import insort
from collections import deque
from collections.abc import Iterator
from pathlib import Path
from statistics import mean, mode
from typing import Any, NamedTuple

from recurra.formats.recording import Recording
from recurra.formats.times import Moment
from recurra.pipeline.settings import Settings
from recurra.service.agent import Agent
from recurra.support.clock import SimulatedClock
from recurra.support.log import say
from recurra_host.benchmarks.options import Options, need_streams
from recurra_host.benchmarks.results import Cell, Table
from recurra_host.streams import streams_folder

DAY = 86_400
SPANS_A_DAY = 5
SPAN_SECONDS = 1200


class Reading(NamedTuple):
    moment: Moment
    values: dict[str, Any]
    label: Any


def read_stream(path: Path) -> list[Reading]:
    with Recording(path, label="label", time="time", reject=lambda line, why: say(f"line {line}: {why}")) as recording:
        return [Reading(moment, values, label) for _, values, label, moment in recording if moment and values]


def span_ends(stream: list[Reading], spans_a_day: int, length: float, seed: int) -> deque[float]:
    """Spans do not overlap. One that falls in a gap of the recording is not made up for."""
    draw, start = random.Random(seed), stream[0].moment.epoch
    days = range(int((stream[-1].moment.epoch - start) // DAY) + 1)
    slots = range(1, int(DAY // length) + 1)
    return deque(sorted(start + day * DAY + slot * length for day in days for slot in draw.sample(slots, spans_a_day)))


def accuracy(stream: list[Reading], seed: int, careful: bool, use_time: bool, spans_a_day: int, length: float) -> float:
    ends = span_ends(stream, spans_a_day, length, seed)
    clock = SimulatedClock(stream[0].moment.epoch)
    settings = Settings(seed=seed, time="time" if use_time else "")
    recent: deque[Reading] = deque()
    right = 0
    with tempfile.TemporaryDirectory() as folder, Agent(folder, settings, DAY, clock=clock) as agent:
        for reading in stream:
            while ends and ends[0] < reading.moment.epoch:
                clock.advance(ends.popleft() - clock.wall())
                agent.wake()
                while recent and recent[0].moment.epoch < clock.wall() - length:
                    recent.popleft()
                if careful and len({each.label for each in recent}) > 1:
                    insort(ends, clock.wall() + 60)
                elif recent:
                    agent.labels.label_last(mode(each.label for each in recent), length)
            clock.advance(reading.moment.epoch - clock.wall())
            agent.wake()
            values = {**reading.values, "time": reading.moment} if use_time else dict(reading.values)
            right += agent.pipeline.row(values) == reading.label
            recent.append(reading)
    return right / len(stream)


def measure(options: Options) -> Iterator[Table]:
    need_streams()
    stream = read_stream(streams_folder() / "occupancy.csv.gz")[: options.rows]
    rows: list[list[Cell]] = []
    for careful, use_time in ((True, False), (True, True), (False, False)):
        scores = [
            100 * accuracy(stream, seed, careful, use_time, SPANS_A_DAY, SPAN_SECONDS) for seed in options.seeds(5)
        ]
        rows.append([("Careful" if careful else "Hasty") + ", with --time" * use_time, mean(scores), min(scores)])
    yield Table("Accuracy % on occupancy, from five 20-minute spans a day", ["Person", "Mean", "Worst seed"], rows)
