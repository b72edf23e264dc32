"""A saved model's bytes, and the time to save and load it."""

from collections.abc import Iterator
from pathlib import Path

from recurra_host.benchmarks.generated import Shape
from recurra_host.benchmarks.learners import LEARNERS, RIVALS, Learner, start
from recurra_host.benchmarks.options import Options
from recurra_host.benchmarks.processes import scratch
from recurra_host.benchmarks.results import MISSING, Cell, Measure, Table
from recurra_host.benchmarks.timing import best_of, timed

SHAPES = [Shape(3, 2, "64KiB", 2000), Shape(rows=5000), Shape(budget="64MiB", rows=5000), Shape(500, 5, rows=500)]


def measure(options: Options) -> Iterator[Table]:
    cases = [options.case(shape) for shape in options.pick(SHAPES, SHAPES[:1])]
    with scratch() as folder:
        figures = [
            [_save_and_load(options, start(kind, case), folder / "model") for kind in LEARNERS] for case in cases
        ]
    for index, title in enumerate(["Bytes of a saved model", "Milliseconds to save", "Milliseconds to load"]):
        columns: list[str | Measure] = ["Stream", "Recurra"]
        for kind in RIVALS:
            columns += kind.name, Measure(f"{title}: {kind.name}'s over Recurra's")
        rows: list[list[Cell]] = []
        for case, (ours, *theirs) in zip(cases, figures, strict=True):
            pairs = [(each[index], each[index] / ours[index]) for each in theirs]
            rows.append([case.name, ours[index], *(cell for pair in pairs for cell in pair)])
        note = "To a file, each in its usual way: `to_bytes`, Java serialisation with gzip, pickle, and VW's `save`."
        yield Table(title, columns, rows, "" if index else note)


def _save_and_load(options: Options, learner: Learner | None, path: Path) -> tuple[float, float, float]:
    if not learner:
        return MISSING, MISSING, MISSING
    learner.play(0, len(learner.stream.rows))
    repeats = 3 * options.repeats  # which also warms Java's serialiser
    saving, loading = (best_of(repeats, timed, action, str(path)) for action in (learner.save, learner.load))
    return path.stat().st_size, 1000 * saving, 1000 * loading
