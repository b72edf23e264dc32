"""Texts a second, each predicted and then learned, beside Vowpal Wabbit's Python API. Needs the `bench` extra."""

import argparse
import time

from recurra import Classifier
from recurra_host.benchmarks.speed import Run, time_dicts
from recurra_host.streams import Stream, load_stream, stream_names


def time_wabbit(stream: Stream) -> Run:
    """Its input lines are written before the clock starts; both sides split the words themselves."""
    from vowpalwabbit import Workspace

    numbers = {label: number for number, label in enumerate(dict.fromkeys(stream.labels), 1)}
    texts = [f"| {row.get('text', '')}" for row in stream.rows]
    examples = [(text, f"{numbers[y]} {text}", numbers[y]) for text, y in zip(texts, stream.labels, strict=True)]
    model, right = Workspace(f"--oaa {len(numbers)} --quiet"), 0
    start = time.perf_counter()
    for text, labelled, number in examples:
        right += model.predict(text) == number
        model.learn(labelled)
    return Run(time.perf_counter() - start, 100 * right / len(examples))


def main(argv: list[str]) -> None:
    parser = argparse.ArgumentParser("recurra-host text", description=__doc__)
    parser.add_argument("--repeats", type=int, default=3, help="the fastest of these counts, on both sides")
    repeats = range(max(1, parser.parse_args(argv).repeats))
    print(f"{'stream':20}{'Recurra':>16}{'Vowpal Wabbit':>16}{'ratio':>8}")
    for name in stream_names("text"):
        stream = load_stream(name)
        ours = min(time_dicts(Classifier(text=stream.text), stream) for _ in repeats)
        theirs = min(time_wabbit(stream) for _ in repeats)
        cells = "".join(f"{len(stream.rows) / run.seconds:9,.0f}{run.accuracy:6.1f}%" for run in (ours, theirs))
        print(f"{name:20}{cells}{theirs.seconds / ours.seconds:7.1f}x", flush=True)
