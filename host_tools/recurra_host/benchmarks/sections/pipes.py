"""`recurra replay` and `recurra run`, beside the dict API on the same rows."""

import json
import shutil
from collections.abc import Callable, Iterator
from itertools import chain
from pathlib import Path
from time import perf_counter
from typing import NamedTuple

from recurra_host.benchmarks.learners import Recurra
from recurra_host.benchmarks.options import NARROW, Case, Options
from recurra_host.benchmarks.processes import Command, output_of, recurra_command, scratch
from recurra_host.benchmarks.recordings import as_arff, as_csv, as_json_lines, as_lines_with_labels_apart
from recurra_host.benchmarks.results import Cell, Measure, Table, show
from recurra_host.benchmarks.timing import best_of, beyond_the_start, play_afresh
from recurra_host.streams import Stream

ROWS = 20_000
FEW_ROWS = 5


class Way(NamedTuple):
    """A way to give the agent a whole stream."""

    name: str
    file: str
    write: Callable[[Stream], str]
    arguments: tuple[str, ...]
    target: float | None = None

    def play(self, case: Case, folder: Path, under: Command = ()) -> float:
        """The process's seconds, with the file already in `folder`. Raises OSError unless each row is answered."""
        shutil.rmtree(folder / "state", ignore_errors=True)
        is_piped = self.arguments[0] == "run"
        flags = [] if is_piped else [self.file, "--label", "label", "--json"]
        command = [*under, *recurra_command(*self.arguments, *flags, "--budget", case.budget)]
        start = perf_counter()
        output = output_of(command, folder, folder / self.file if is_piped else None)
        seconds = perf_counter() - start
        answers = output.count(b'"prediction"') if is_piped else json.loads(output)["rows"]
        if answers != len(case.stream.rows):
            raise OSError(f"{self.name} answered {answers} of the {len(case.stream.rows)} rows of {case.name}")
        return seconds


WAYS = [
    Way("replay CSV", "rows.csv", as_csv, ("replay",), 0.5),
    Way("replay JSON lines", "rows.jsonl", as_json_lines, ("replay",)),
    Way("replay ARFF", "rows.arff", as_arff, ("replay",)),
    Way("run", "rows.jsonl", as_json_lines, ("run",), 0.5),
    Way("run, labels apart", "rows.jsonl", as_lines_with_labels_apart, ("run",), 0.5),
    Way("run --state", "rows.jsonl", as_json_lines, ("run", "--state", "state"), 0.5),
]


def measure(options: Options) -> Iterator[Table]:
    capped = options._replace(rows=min(options.rows, ROWS))
    real = (case for case in capped.real("sensor") if len(case.stream.features()) <= NARROW)
    narrow: list[list[Cell]] = []
    wide: list[list[Cell]] = []
    with scratch() as folder:
        few = next(options._replace(rows=FEW_ROWS).generated())
        starts = [_best(2 * options.repeats, way, few, folder) for way in WAYS]
        for case in chain(real, capped.generated()):
            count, dicts = len(case.stream.rows), best_of(options.repeats, play_afresh, Recurra(case))
            wholes = [_best(options.repeats, way, case, folder) for way in WAYS]
            shares = [dicts / seconds for seconds in map(beyond_the_start, wholes, starts)]
            (narrow if len(case.stream.features()) <= NARROW else wide).append([case.name, count / dicts, *shares])
    for width, rows in (f"up to {NARROW} features", narrow), ("wider rows", wide):
        measures = [
            Measure(f"{way.name}, {width}, over dicts", way.name, way.target if rows is narrow else None)
            for way in WAYS
        ]
        note = (
            f"Of up to {capped.rows:,} rows. Each is the whole process's time, less that of {FEW_ROWS} rows: "
            f"{', '.join(show(1000 * start) for start in starts)} ms. A dash is too short a run to tell."
        )
        yield Table(f"Speed as a share of the dict API's, {width}", ["Stream", "Dicts a second", *measures], rows, note)


def _best(repeats: int, way: Way, case: Case, folder: Path) -> float:
    (folder / way.file).write_text(way.write(case.stream))
    return best_of(repeats, way.play, case, folder)
