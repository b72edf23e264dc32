"""`nb` and `tree` beside River's (through dicts) and MOA's (in batch). Needs the `bench` extra.

Every run predicts each row and then learns it; `learn_many` does both. The trees have MOA's default settings, which
are Recurra's, and River's is given them too.
"""

import argparse
import time
from statistics import geometric_mean

import numpy as np

from recurra import Classifier
from recurra_host.benchmarks.speed import time_dicts, time_moa
from recurra_host.streams import Stream, load_stream

STREAMS = ("elec2", "noaa_weather", "occupancy", "insects_gradual", "outdoor", "arabic_digits", "wisdm")
MOA_LEARNERS = {"nb": ("NaiveBayes", {}), "tree": ("HoeffdingTree", {"confidence": 1e-7})}


def river_model(learner: str) -> object:
    from river import naive_bayes, tree

    if learner == "nb":
        return naive_bayes.GaussianNB()
    return tree.HoeffdingTreeClassifier(grace_period=200, delta=1e-7, tau=0.05, leaf_prediction="nba")


def time_batch(learner: str, stream: Stream) -> float:
    names = list(dict.fromkeys(name for row in stream.rows for name in row))
    matrix = np.array([[row.get(name, np.nan) for name in names] for row in stream.rows], dtype=float)
    model = Classifier(learner=learner)
    start = time.perf_counter()
    model.learn_many(matrix.data, stream.labels)
    return time.perf_counter() - start


def compare(learner: str, streams: dict[str, Stream], repeats: int) -> None:
    print(f"{learner:17}{'accuracy':>21}{'rows a second: dicts':>31}{'batch':>30}")
    print(f"{'':17}{'Recurra':>7}{'River':>7}{'MOA':>7}{'Recurra':>12}{'River':>11}{'':8}{'Recurra':>11}{'MOA':>11}")
    moa_learner, moa_settings = MOA_LEARNERS[learner]
    over_river, over_moa = [], []
    for name, stream in streams.items():
        ours = min(time_dicts(Classifier(learner=learner), stream) for _ in range(repeats))
        river = time_dicts(river_model(learner), stream)
        if river.seconds < 0.5:  # a longer run is steady enough
            river = min(river, *(time_dicts(river_model(learner), stream) for _ in range(repeats)))
        batch = min(time_batch(learner, stream) for _ in range(repeats))
        moa = time_moa(stream, repeats, moa_learner, **moa_settings)
        over_river.append(river.seconds / ours.seconds)
        over_moa.append(moa.seconds / batch)
        rows = len(stream.rows)
        print(
            f"{name:17}{ours.accuracy:7.1f}{river.accuracy:7.1f}{moa.accuracy:7.1f}"
            f"{rows / ours.seconds:12,.0f}{rows / river.seconds:11,.0f}{over_river[-1]:7.1f}x"
            f"{rows / batch:11,.0f}{rows / moa.seconds:11,.0f}{over_moa[-1]:7.1f}x",
            flush=True,
        )
    print(f"geometric mean: {geometric_mean(over_river):.1f}x River, {geometric_mean(over_moa):.1f}x MOA\n")


def main(argv: list[str]) -> None:
    parser = argparse.ArgumentParser("recurra-host classic", description=__doc__)
    parser.add_argument("streams", nargs="*", default=STREAMS, help="sensor streams")
    parser.add_argument("--repeats", type=int, default=5, help="the fastest of these counts")
    args = parser.parse_args(argv)
    streams = {name: load_stream(name) for name in args.streams}
    for learner in MOA_LEARNERS:
        compare(learner, streams, max(1, args.repeats))
