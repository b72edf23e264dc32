"""Accuracy on the occupancy stream when a person labels only a few short spans a day, each at its end.

The spans fall at random, day or night. A careful person waits until one label is true of the whole span; a hasty one
gives the label of most of its rows. Every row is scored, and a row with no prediction counts as wrong. The agent is
the real one, on a simulated clock.
"""

import argparse
import os
import random
import tempfile
from bisect import insort
from collections import deque
from pathlib import Path
from statistics import mean, mode
from typing import Any, NamedTuple

from recurra.formats.recording import Recording
from recurra.formats.times import Moment
from recurra.pipeline.settings import Settings
from recurra.service.agent import Agent
from recurra.support.clock import SimulatedClock
from recurra.support.log import say

DAY = 86_400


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


def main(argv: list[str]) -> None:
    parser = argparse.ArgumentParser("recurra-host spans", description=__doc__)
    parser.add_argument("file", nargs="?", type=Path, help="default: occupancy.csv.gz in $RECURRA_STREAMS")
    parser.add_argument("--seeds", type=int, default=5)
    parser.add_argument("--spans", type=int, default=5, help="spans a day")
    parser.add_argument("--minutes", type=float, default=20, help="the length of a span")
    args = parser.parse_args(argv)
    stream = read_stream(args.file or Path(os.environ.get("RECURRA_STREAMS", "."), "occupancy.csv.gz"))
    for careful, use_time in ((True, False), (True, True), (False, False)):
        scores = [
            100 * accuracy(stream, seed, careful, use_time, args.spans, 60 * args.minutes) for seed in range(args.seeds)
        ]
        name = ("careful" if careful else "hasty") + ", with --time" * use_time
        print(f"{name:22}mean {mean(scores):.1f}%   by seed: {' '.join(f'{each:.1f}' for each in scores)}", flush=True)
