"""Rows a second of predict_one + learn_one, beside MOA's 10-tree Adaptive Random Forest. Needs the `bench` extra."""

import argparse
import tempfile
import time
from pathlib import Path
from statistics import geometric_mean
from typing import Any, NamedTuple

from recurra import Classifier
from recurra_host.streams import Stream, load_stream, stream_names


class Run(NamedTuple):
    seconds: float
    accuracy: float  # in percent


def time_dicts(model: Any, stream: Stream) -> Run:
    """For Recurra's models and River's."""
    right = 0
    start = time.perf_counter()
    for row, label in zip(stream.rows, stream.labels, strict=True):
        right += model.predict_one(row) == label
        model.learn_one(row, label)
    return Run(time.perf_counter() - start, 100 * right / len(stream.rows))


def write_arff(stream: Stream, path: Path) -> None:
    names = list(dict.fromkeys(name for row in stream.rows for name in row))
    with path.open("w") as file:
        print("@relation stream", *(f"@attribute f{index} numeric" for index in range(len(names))), sep="\n", file=file)
        print(f"@attribute label {{{','.join(dict.fromkeys(stream.labels))}}}\n@data", file=file)
        for row, label in zip(stream.rows, stream.labels, strict=True):
            print(*(row.get(name, "?") for name in names), label, sep=",", file=file)


def time_moa(stream: Stream, repeats: int, learner: str, **settings: object) -> Run:
    """The loop runs in Java on rows already in memory, after one pass that warms the JIT. `learner` is CapyMOA's."""
    from capymoa import classifier
    from capymoa.evaluation import ClassificationEvaluator
    from capymoa.stream import ARFFStream
    from jpype import JClass

    with tempfile.TemporaryDirectory() as folder:
        write_arff(stream, path := Path(folder, "stream.arff"))
        source = ARFFStream(str(path))
        reader = source.get_moa_stream()
        instances = JClass("com.yahoo.labs.samoa.instances.Instances")(reader.getHeader(), 0)
        while reader.hasMoreInstances():
            instances.add(reader.nextInstance().getData())
    loops = JClass("moa.evaluation.EfficientEvaluationLoops")
    runs = []
    for _ in range(1 + repeats):
        cached = JClass("moa.streams.CachedInstancesStream")(instances)
        model = getattr(classifier, learner)(source.get_schema(), **settings).moa_learner
        evaluator = ClassificationEvaluator(source.get_schema()).moa_basic_evaluator
        start = time.perf_counter()
        loops.PrequentialEvaluation(cached, model, evaluator, None, -1, len(stream.rows), False, False)
        runs.append(Run(time.perf_counter() - start, 100 * evaluator.getFractionCorrectlyClassified()))
    return min(runs[1:])


def main(argv: list[str]) -> None:
    parser = argparse.ArgumentParser(prog="recurra-host speed", description=__doc__)
    parser.add_argument("streams", nargs="*", help="default: the sensor streams")
    parser.add_argument("--repeats", type=int, default=2, help="the fastest of these counts, on both sides")
    args = parser.parse_args(argv)
    ratios = []
    print(f"{'stream':18}{'Recurra':>10}{'MOA ARF10':>11}{'ratio':>8}")
    for name in args.streams or stream_names("sensor"):
        stream = load_stream(name)
        ours = min(time_dicts(Classifier(), stream).seconds for _ in range(args.repeats))
        theirs = time_moa(stream, args.repeats, "AdaptiveRandomForestClassifier", ensemble_size=10).seconds
        ratios.append(theirs / ours)
        rows = len(stream.rows)
        print(f"{name:18}{rows / ours:10,.0f}{rows / theirs:11,.0f}{ratios[-1]:7.1f}x", flush=True)
    print(f"geometric mean: {geometric_mean(ratios):.1f}x")
