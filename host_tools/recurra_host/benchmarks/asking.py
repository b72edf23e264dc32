"""Labels that are asked for on 2.5% of the rows, beside 5% and 2.5% given at random."""

import argparse
import random
from statistics import mean

from recurra import Classifier
from recurra.labels.asking import Asker
from recurra_host.benchmarks.learner import run
from recurra_host.streams import Stream, load_stream, stream_names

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


def run_at_random(stream: Stream, share: float, seed: int) -> float:
    draw = random.Random(seed).random
    return run(stream, lambda hit: draw() < share)[0]


def main(argv: list[str]) -> None:
    parser = argparse.ArgumentParser("recurra-host asking", description=__doc__)
    parser.add_argument("--seeds", type=int, choices=range(1, 21), default=3, metavar="N", help="(default: 3)")
    seeds = range(parser.parse_args(argv).seeds)
    print(f"{'':18}{'random 2.5%':>13}{'random 5%':>13}{'asked':>13}{'% asked for':>13}")
    every = []
    for group in ("sensor", "recurring"):
        lines = []
        for name in stream_names(group):
            stream = load_stream(name)
            runs = [
                (run_at_random(stream, SHARE, seed), run_at_random(stream, 2 * SHARE, seed), *run_asking(stream, seed))
                for seed in seeds
            ]
            lines.append(_print_means(name, runs))
        _print_means(f"mean of {group}", lines)
        every += lines
    _print_means("mean of all", every)


def _print_means(name: str, lines: list[tuple[float, float, float, float]]) -> tuple[float, float, float, float]:
    few, many, asked, share = means = [mean(column) for column in zip(*lines, strict=True)]
    print(f"{name:18}", *(f"{figure:13.2f}" for figure in means), sep="", flush=True)
    return few, many, asked, share
