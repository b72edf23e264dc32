"""The slowest rows: those that rebuild trees, switch concepts, or wait for a save."""

import math
import os
import subprocess
from collections.abc import Iterator
from contextlib import suppress
from itertools import chain, cycle
from pathlib import Path
from time import perf_counter

from recurra_host.benchmarks.agents import running_agent
from recurra_host.benchmarks.generated import SHAPES
from recurra_host.benchmarks.learners import Recurra
from recurra_host.benchmarks.options import Case, Options
from recurra_host.benchmarks.processes import scratch
from recurra_host.benchmarks.recordings import as_json_lines
from recurra_host.benchmarks.results import MISSING, Cell, Measure, Table, show

ROWS = 20_000
SECONDS = 7.0  # a new agent saves after 2 seconds, and after 6
COLUMNS = "Median", "99.9th percentile", "Maximum"


def spread(seconds: list[float]) -> list[float]:
    """The median, the 99.9th percentile and the maximum in microseconds, by rank; and the second over the first."""
    ranked = sorted(seconds)
    median, tail, most = (1e6 * ranked[math.ceil(len(ranked) * rank / 1000) - 1] for rank in (500, 999, 1000))
    if len(ranked) < 1000:  # too few to have a 99.9th percentile
        tail = MISSING
    return [median, tail, most, tail / median]


def measure(options: Options) -> Iterator[Table]:
    capped = options._replace(rows=min(options.rows, ROWS))
    rows: list[list[Cell]] = []
    for case in chain(capped.real("sensor"), capped.real("recurring"), capped.generated()):
        runs = [_through_dicts(case) for _ in range(options.repeats)]
        rows.append([case.name, *spread([min(times) for times in zip(*runs, strict=True)])])
    ratio = Measure("99.9th percentile over the median, dicts", target=50, is_cost=True)
    note = "Predicted and learned. A row does the same work in every run, so its least time counts."
    yield Table("Microseconds a row, through dicts", ["Stream", *COLUMNS, ratio], rows, note)

    rows, seconds = [], options.pick(SECONDS, 2.5)
    for case in map(capped.case, options.pick(SHAPES[:3], SHAPES[:1])):
        lines = as_json_lines(case.stream).encode().splitlines(keepends=True)
        with scratch() as folder, running_agent(folder, None, "--budget", case.budget, stdout=subprocess.PIPE) as agent:
            times, saves = _in_step(agent.process, lines, seconds, Path(agent.state, "model.sqlite"))
        rows.append([case.name, len(times), saves, *spread(times)])
    with subprocess.Popen(["cat"], stdin=subprocess.PIPE, stdout=subprocess.PIPE) as echo:
        floor = spread(_in_step(echo, [b'{"prediction": null}\n'], 0.2, Path(os.devnull))[0])[0]
    ratio = ratio._replace(name="99.9th percentile over the median, an agent that saves")
    note = (
        f"One run of {seconds:g} s, round and round the stream. Each labelled row is sent once the last is answered, "
        f"so the times include the pipes and the scheduler: the median through `cat` is {show(floor)}."
    )
    yield Table("Microseconds a row, through `run --state`", ["Stream", "Rows", "Saves", *COLUMNS, ratio], rows, note)


def _through_dicts(case: Case) -> list[float]:
    model, times = Recurra(case).model, []
    for row, label in case.stream.examples():
        start = perf_counter()
        model.predict_one(row)
        model.learn_one(row, label)
        times.append(perf_counter() - start)
    return times


def _in_step(
    process: subprocess.Popen[bytes], lines: list[bytes], seconds: float, saved: Path
) -> tuple[list[float], int]:
    """The time to each answer, and the number of versions of the file `saved`."""
    assert process.stdin and process.stdout
    times, versions, end = [], set(), perf_counter() + seconds
    for line in cycle(lines):
        if (start := perf_counter()) > end:
            break
        os.write(process.stdin.fileno(), line)
        while b'"prediction"' not in (answer := process.stdout.readline()):
            if not answer:
                raise OSError("the agent has ended")
        times.append(perf_counter() - start)
        if len(times) % 100 == 0:
            with suppress(FileNotFoundError):
                versions.add(saved.stat().st_mtime_ns)
    return times, len(versions)
