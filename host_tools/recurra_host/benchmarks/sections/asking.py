"""Labels that are asked for on 2.5% of the rows, beside 5% and 2.5% given at random."""

from collections.abc import Iterator
from statistics import mean

from recurra import Classifier
from recurra.labels.asking import Asker
from recurra_host.benchmarks.options import Options
from recurra_host.benchmarks.results import Cell, Table, means
from recurra_host.benchmarks.sections.corrections import at_random, taught
from recurra_host.streams import Stream

ROWS_A_DAY = 2880  # a row every 30 seconds
SHARE = 0.025


def run_asking(stream: Stream, seed: int) -> tuple[float, float]:
    """Percent of rows predicted right, and percent asked for. Each day has its allowance; a part of one, a part."""
    model = Classifier(context=stream.context)
    asker = Asker(round(SHARE * ROWS_A_DAY), ROWS_A_DAY, seed)
    right = asked = left = elapsed = 0
    for index, (row, label) in enumerate(zip(stream.rows, stream.labels, strict=True)):
        if index % ROWS_A_DAY == 0:
            left = int(SHARE * min(ROWS_A_DAY, len(stream.rows) - index))
        right += model.predict_one(row, index) == label
        for event in model.take_events():
            asker.notice(event)
        elapsed += left > 0
        if left and asker.consider(model, {name: row.get(name) for name in stream.context}, elapsed):
            model.learn_late(index, label)
            asked, left = asked + 1, left - 1
    return 100 * right / len(stream.rows), 100 * asked / len(stream.rows)


def measure(options: Options) -> Iterator[Table]:
    groups: dict[str, list[list[Cell]]] = {
        group: [[case.name, *_over_seeds(options, case.stream)] for case in options.real_or_generated(group)]
        for group in ("sensor", "recurring")
    }
    every = [row for rows in groups.values() for row in rows]
    rows = [*every, *(means(f"Mean of {name}", rows) for name, rows in {**groups, "all": every}.items() if rows)]
    yield Table("Accuracy % by asking", ["Stream", "2.5% at random", "5% at random", "Asked", "% asked for"], rows)


def _over_seeds(options: Options, stream: Stream) -> list[float]:
    runs = [
        (*(taught(stream, at_random(share, seed)) for share in (SHARE, 2 * SHARE)), *run_asking(stream, seed))
        for seed in options.seeds(3)
    ]
    return [mean(column) for column in zip(*runs, strict=True)]
