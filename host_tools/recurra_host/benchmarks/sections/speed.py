"""Rows a second through the Python API."""

import math
from array import array
from collections.abc import Callable, Iterable, Iterator, Sequence
from itertools import chain
from time import perf_counter
from typing import Any

from recurra_host.benchmarks.learners import RIVALS, Learner, MoaForest, Recurra, Wabbit, start
from recurra_host.benchmarks.options import NARROW, Case, Options
from recurra_host.benchmarks.results import MISSING, Cell, Measure, Table
from recurra_host.benchmarks.timing import best_of, play_afresh, race, timed

PATIENCE = 0.7  # seconds for a rival's pass over a stream
MOA_PATIENCE = {"real": 30, "generated": 2}  # the first lets it finish on a workstation
TRAINING_ROWS = 5000
PREDICTED_CELLS = 300_000

PREDICTING = Measure(f"Predicting only, up to {NARROW} features, over VW", target=2)
PREDICTING_WIDE = Measure("Predicting only, wider rows, over VW")
LEARNING_BATCH = Measure("learn_many over dicts")
PREDICTING_BATCH = Measure("predict_many over dicts")


def measure(options: Options) -> Iterator[Table]:
    yield every_label(options, "real", options.real("sensor"), RIVALS)
    yield every_label(options, "generated", options.generated(), RIVALS)
    yield every_label(options, "text", chain(options.real("text"), [options.generated_text()]), [Wabbit])
    narrow, wide = [], []
    batches: list[list[Cell]] = []
    short = options._replace(rows=min(options.rows, 4 * TRAINING_ROWS))
    for case in chain(short.real("sensor"), short.generated()):
        features = len(case.stream.features())
        case = case._replace(stream=case.stream.head(max(300, 2 * PREDICTED_CELLS // features)))
        ours, theirs = (_predictions_a_second(options, start(kind, case)) for kind in (Recurra, Wabbit))
        line: list[Cell] = [case.name, ours, theirs, ours / theirs]
        if features <= NARROW:
            narrow.append(line)
        else:
            wide.append(line)
        learning, ratio, predicting = _in_batches(options, case)
        batches.append([case.name, learning, ratio, predicting, predicting / ours])
    note = f"After learning the first half of the rows, or {TRAINING_ROWS:,}."
    columns = ["Stream", "Recurra", "VW"]
    yield Table(f"Rows a second, predicting only, up to {NARROW} features", [*columns, PREDICTING], narrow, note)
    yield Table("Rows a second, predicting only, wider rows", [*columns, PREDICTING_WIDE], wide)
    yield Table(
        "Rows a second in batches",
        ["Stream", "learn_many", LEARNING_BATCH, "predict_many", PREDICTING_BATCH],
        batches,
        "The ratios are to dicts, on the same rows.",
    )


def every_label(options: Options, group: str, cases: Iterable[Case], rivals: Sequence[type[Learner]]) -> Table:
    columns: list[str | Measure] = ["Stream", "Features", "Recurra"]
    for kind in rivals:
        target = 30 if kind is MoaForest else None
        columns += kind.name, Measure(f"Dicts, every label, {group} streams, over {kind.name}", target=target)
    rows: list[list[Cell]] = []
    cuts: dict[str, list[int]] = {}
    for case in cases:
        ours, count = Recurra(case), len(case.stream.rows)
        rows.append([case.name, len(case.stream.features()), count / best_of(options.repeats, play_afresh, ours)])
        for kind in rivals:
            if not (rival := start(kind, case)):
                rows[-1] += MISSING, MISSING
                continue
            patience = MOA_PATIENCE[group] if kind is MoaForest else PATIENCE
            result = race(ours, rival, options.repeats, math.inf if options.uncapped else patience)
            rows[-1] += result.rows / result.theirs, result.theirs / result.ours
            if result.rows < count:
                cuts.setdefault(kind.name, []).append(result.rows)
    note = "Each ratio is of the same rows." + "".join(
        f" {name} was stopped early on {len(counts)} of the streams, at the soonest after {min(counts):,} rows."
        for name, counts in cuts.items()
    )
    return Table(f"Rows a second with every label, {group} streams", columns, rows, note)


def _training_rows(learner: Learner) -> int:
    return min(TRAINING_ROWS, len(learner.inputs) // 2)


def _predictions_a_second(options: Options, learner: Learner | None) -> float:
    if not learner:
        return MISSING
    learner.play(0, _training_rows(learner))
    predict = learner.model.predict if isinstance(learner, Wabbit) else learner.model.predict_one
    rows = learner.inputs[_training_rows(learner) :]
    return len(rows) / best_of(options.repeats, _time_each, predict, rows)


def _time_each(predict: Callable[[Any], object], rows: Sequence[Any]) -> float:
    began = perf_counter()
    for row in rows:
        predict(row)
    return perf_counter() - began


def _in_batches(options: Options, case: Case) -> tuple[float, float, float]:
    """Rows a second of learn_many, its ratio to dicts, and rows a second of predict_many."""
    learner, matrix, labels = Recurra(case), as_matrix(case), case.stream.labels
    dicts = best_of(options.repeats, play_afresh, learner)
    learning = best_of(options.repeats, learn_afresh, learner, matrix, labels)
    half = _training_rows(learner)
    learn_afresh(learner, matrix[:half], labels[:half])
    predicting = best_of(options.repeats, timed, learner.model.predict_many, matrix[half:])
    return len(labels) / learning, dicts / learning, (len(labels) - half) / predicting


def as_matrix(case: Case) -> memoryview:
    names, rows = case.stream.features(), case.stream.rows
    cells = array("d", (float(row.get(name, math.nan)) for row in rows for name in names))
    return memoryview(cells).cast("B").cast("d", (len(rows), len(names)))  # type: ignore[return-value]


def learn_afresh(learner: Learner, matrix: memoryview, labels: list[str]) -> float:
    learner.reset()
    return timed(learner.model.learn_many, matrix, labels)
