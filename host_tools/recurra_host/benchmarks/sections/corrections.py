"""Labels for a fifth of the wrong predictions and no others, beside 5% of labels at random."""

import random
from collections.abc import Callable, Iterator
from itertools import chain

from recurra import Classifier
from recurra_host.benchmarks.options import Options
from recurra_host.benchmarks.results import Cell, Measure, Table
from recurra_host.streams import Stream

# Decides from a prediction's correctness whether its row gets a label.
Teacher = Callable[[bool], bool]

GAIN = Measure("Points gained by corrections", "Gain", target=3, is_lead=True)


def taught(stream: Stream, teacher: Teacher, strategy: str = "full") -> float:
    """Percent of rows predicted right."""
    model, right = Classifier(context=stream.context), 0
    model.strategy = strategy
    for index, (row, label) in enumerate(stream.examples()):
        hit = model.predict_one(row, index) == label
        right += hit
        if teacher(hit):
            model.learn_late(index, label)
    return 100 * right / len(stream.rows)


def at_random(share: float, seed: int = 7) -> Teacher:
    draw = random.Random(seed).random
    return lambda hit: draw() < share


def on_mistakes(share: float) -> Teacher:
    chosen = at_random(share)
    return lambda hit: not hit and chosen(hit)


def measure(options: Options) -> Iterator[Table]:
    rows: list[list[Cell]] = []
    for name, stream, _ in chain(options.real_or_generated("sensor"), options.real("recurring")):
        plain, corrected = taught(stream, at_random(0.05)), taught(stream, on_mistakes(0.2))
        rows.append([name, plain, corrected, corrected - plain])
    yield Table("Accuracy % from corrections", ["Stream", "5% at random", "20% of mistakes", GAIN], rows)
