"""Window features: the mean, deviation, least and greatest of each channel, beside River's rolling statistics."""

import json
from collections.abc import Iterator
from importlib.util import find_spec
from pathlib import Path
from time import perf_counter
from typing import Any

from recurra.streams import SlidingWindow
from recurra_host.benchmarks.generated import Shape
from recurra_host.benchmarks.options import Options
from recurra_host.benchmarks.processes import output_of, recurra_command, scratch
from recurra_host.benchmarks.results import MISSING, Cell, Measure, Table
from recurra_host.benchmarks.timing import best_of, beyond_the_start, timed

READINGS = 200_000  # of all channels
LAPS = 5  # of the samples, for the agent, whose start would outweigh one
WINDOWS = [(6, 1000, 1000), (3, 50, 5), (6, 1000, 10), (32, 4000, 1000)]  # channels, length and step
CONFIG = """
strategy.fixed = "full"
sources.s = {{ type = "stdin", window = {{ rate = 1000, length = "{length}ms", step = "{step}ms" }} }}
"""

Samples = list[dict[str, Any]]
Features = list[list[float]]  # of the last window, by channel


def measure(options: Options) -> Iterator[Table]:
    rows: list[list[Cell]] = []
    for channels, length, step in options.pick(WINDOWS, WINDOWS[:2]):
        samples: Samples = options.case(Shape(channels, rows=READINGS // channels)).stream.rows
        ours, theirs = (
            len(samples) / best_of(options.repeats, timed, slide, samples, length, step) if slide else MISSING
            for slide in (with_recurra, with_river if find_spec("river") else None)
        )
        with scratch() as folder:
            (folder / "config.toml").write_text(CONFIG.format(length=length, step=step))
            few, every = (_through_agent(options, folder, part) for part in (samples[:1], LAPS * samples))
        agent = LAPS * len(samples) / beyond_the_start(every, few)
        rows.append([f"{channels} channels, {length:,} long, every {step:,}", ours, theirs, ours / theirs, agent])
    columns: list[str | Measure] = ["Window", "SlidingWindow", "River", Measure("Windows over River"), "Agent"]
    note = "Recurra also finds the slope. The agent reads JSON lines from a pipe and predicts; its start is left out."
    yield Table("Window features: samples a second", columns, rows, note)


def with_recurra(samples: Samples, length: int, step: int) -> Features:
    window, features = SlidingWindow(samples[0], length, 1000), []
    for count, sample in enumerate(samples, 1):
        window.add(sample)
        if count % step == 0:
            features = [list(window.statistics(name)) for name in sample]
    return features


def with_river(samples: Samples, length: int, step: int) -> Features:
    from river import stats, utils

    channels: dict[str, tuple[Any, Any, Any]] = {
        name: (utils.Rolling(stats.Var, length, ddof=0), stats.RollingMin(length), stats.RollingMax(length))
        for name in samples[0]
    }
    updates = [(name, each.update) for name, statistics in channels.items() for each in statistics]
    features = []
    for count, sample in enumerate(samples, 1):
        for name, update in updates:
            update(sample[name])
        if count % step == 0:
            features = [[var.mean.get(), var.get() ** 0.5, low.get(), top.get()] for var, low, top in channels.values()]
    return features


def _through_agent(options: Options, folder: Path, samples: Samples) -> float:
    (folder / "samples").write_text("".join(json.dumps(sample) + "\n" for sample in samples))

    def run() -> float:
        state = f"state-{(start := perf_counter())}"
        output_of(recurra_command("run", "--config", "config.toml", "--state", state), folder, folder / "samples")
        return perf_counter() - start

    return best_of(options.repeats, run)
