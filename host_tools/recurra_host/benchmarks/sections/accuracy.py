"""Accuracy with every label, with few and with late ones. Every learner gets the same labels at the same moments."""

import csv
import random
from collections import defaultdict
from collections.abc import Iterator
from itertools import chain
from typing import NamedTuple

from recurra_host.benchmarks.learners import LEARNERS, Learner, MoaForest, Recurra, start
from recurra_host.benchmarks.options import Case, Options
from recurra_host.benchmarks.results import MISSING, Cell, Measure, Table
from recurra_host.streams import streams_folder

# Side by side, a stream is cut to what the two forests can play in a few seconds.
ROWS, LEAST_ROWS, CELLS = 2000, 400, 40_000
WIDEST_FOR_MOA = 1000  # features; beyond, it learns a few rows a second


class Regime(NamedTuple):
    key: str  # in peers.csv
    title: str
    share: float
    delay: int


REGIMES = [
    Regime("every", "every label", 1, 0),
    Regime("scarce", "5% of labels", 0.05, 0),
    Regime("late", "labels 100 rows late", 1, 100),
]


class Variant(NamedTuple):
    title: str
    target: float | None  # the mean lead, in every regime
    budget: str = "2MiB"
    has_context: bool = True


VARIANTS = {
    "sensor": [Variant("real streams", 3), Variant("real streams in 256 KiB", 1, "256KiB")],
    "recurring": [Variant("recurring streams", 7), Variant("recurring streams, no context", 3.5, has_context=False)],
    "text": [Variant("text", None), Variant("text in 256 KiB", None, "256KiB")],
}


def score(learner: Learner, regime: Regime) -> float:
    """Percent of rows predicted right. Until its first label, any learner is taken to guess the first class."""
    learner.reset()
    labels, draw = learner.stream.labels, random.Random(7).random  # the draw that peers.csv was made with
    is_given = [draw() < regime.share for _ in labels]
    right, is_taught = 0, False
    for row, label in enumerate(labels):
        guess = learner.predict(row)
        right += (guess if is_taught else labels[0]) == label
        if row >= regime.delay and is_given[row - regime.delay]:
            learner.learn(row - regime.delay)
            is_taught = True
    return 100 * right / len(labels)


def measure(options: Options) -> Iterator[Table]:
    yield from side_by_side(options)
    if not options.quick and options.rows == Options().rows:
        for group in VARIANTS:
            yield from beside_the_record(options, group)


def side_by_side(options: Options) -> Iterator[Table]:
    capped = options if options.uncapped else options._replace(rows=min(options.rows, options.pick(ROWS, 500)))
    rows: dict[Regime, list[list[Cell]]] = defaultdict(list)
    for case in chain(*map(capped.real, VARIANTS), capped.generated(), [capped.generated_text()]):
        features, left_out = len(case.stream.features()), None
        if not options.uncapped:
            case = case._replace(stream=case.stream.head(max(LEAST_ROWS, CELLS // features)))
            left_out = MoaForest if features > WIDEST_FOR_MOA else None
        learners = [None if kind is left_out else start(kind, case) for kind in LEARNERS]
        for regime in REGIMES:
            ours, *theirs = (score(learner, regime) if learner else MISSING for learner in learners)
            lead = ours - max((each for each in theirs if each is not MISSING), default=MISSING)
            rows[regime].append([case.name, len(case.stream.rows), ours, *theirs, lead])
    note = "The concepts of the generated sensor streams recur, which suits Recurra."
    if not options.uncapped:
        note += f" So few rows favour a quick learner. MOA is not run on more than {WIDEST_FOR_MOA:,} features."
    for regime in REGIMES:
        lead_over_best = Measure(f"Lead side by side, {regime.title}", "Lead", is_lead=True)
        columns: list[str | Measure] = ["Stream", "Rows played", *(kind.name for kind in LEARNERS)]
        yield Table(f"Accuracy % with {regime.title}", [*columns, lead_over_best], rows[regime], note)


def beside_the_record(options: Options, group: str) -> Iterator[Table]:
    rows: dict[Variant, list[list[Cell]]] = defaultdict(list)
    for name, stream, _ in options.real(group):
        for variant in VARIANTS[group]:
            context = stream.context if variant.has_context else ()
            learner = Recurra(Case(name, stream._replace(context=context), variant.budget))
            scores = [score(learner, regime) for regime in REGIMES]
            leads = [ours - recorded_best(name, regime.key) for ours, regime in zip(scores, REGIMES, strict=True)]
            rows[variant].append([name, *scores, *leads])
    for variant, lines in rows.items():
        measures = [
            Measure(f"Lead on {variant.title}, {regime.title}", f"Lead: {regime.key}", variant.target, is_lead=True)
            for regime in REGIMES
        ]
        columns: list[str | Measure] = ["Stream", *(regime.title.capitalize() for regime in REGIMES), *measures]
        yield Table(f"Accuracy % on whole {variant.title}", columns, lines, "Leads are over the best in peers.csv.")


def recorded_best(stream: str, regime: str) -> float:
    with (streams_folder() / "peers.csv").open(newline="") as file:
        rows = [row for row in csv.DictReader(file) if (row["stream"], row["labels"]) == (stream, regime)]
    return max((float(row["accuracy"]) for row in rows), default=MISSING)
