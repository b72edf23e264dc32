"""What the saver strategy costs and saves, and how corrections compare with random labels."""

import argparse
import random
import time
from collections.abc import Callable
from statistics import mean

from recurra import Classifier
from recurra_host.streams import Stream, load_stream, stream_names

# Decides from a prediction's correctness whether its row gets a label.
Teacher = Callable[[bool], bool]


def run(stream: Stream, teacher: Teacher | None = None, strategy: str = "full") -> tuple[float, float]:
    """Percent of rows predicted right, and CPU seconds."""
    model = Classifier(context=stream.context)
    model.strategy = strategy
    right = 0
    start = time.process_time()
    for index, (row, label) in enumerate(zip(stream.rows, stream.labels, strict=True)):
        hit = model.predict_one(row, index) == label
        right += hit
        if teacher is None or teacher(hit):
            model.learn_late(index, label)
    return 100 * right / len(stream.rows), time.process_time() - start


def at_random(share: float) -> Teacher:
    draw = random.Random(7).random
    return lambda hit: draw() < share


def on_mistakes(share: float) -> Teacher:
    draw = random.Random(7).random
    return lambda hit: not hit and draw() < share


def compare_saver() -> None:
    print(f"{'every label':18}{'full':>6}{'saver':>7}{'CPU':>6}")
    losses, full_seconds, saver_seconds = [], 0.0, 0.0
    for name in stream_names("sensor"):
        stream = load_stream(name)
        (full, full_time), (saver, saver_time) = run(stream), run(stream, strategy="saver")
        print(f"{name:18}{full:6.1f}{saver:7.1f}{saver_time / full_time:6.2f}", flush=True)
        losses.append(full - saver)
        full_seconds, saver_seconds = full_seconds + full_time, saver_seconds + saver_time
    print(f"saver loses {mean(losses):.2f} points, and takes {saver_seconds / full_seconds:.2f} of full's CPU in all")


def compare_corrections() -> None:
    print(f"{'labels':18}{'5% at random':>13}{'20% of mistakes':>17}")
    gains = []
    for name in stream_names("sensor") + stream_names("recurring"):
        stream = load_stream(name)
        (plain, _), (corrected, _) = run(stream, at_random(0.05)), run(stream, on_mistakes(0.2))
        print(f"{name:18}{plain:13.1f}{corrected:17.1f}", flush=True)
        gains.append(corrected - plain)
    print(f"corrections gain {mean(gains):+.2f} points on average, and {min(gains):+.1f} at worst")


def main(argv: list[str]) -> None:
    comparisons = {"saver": compare_saver, "corrections": compare_corrections}
    parser = argparse.ArgumentParser("recurra-host learner", description=__doc__)
    parser.add_argument("comparison", choices=comparisons)
    comparisons[parser.parse_args(argv).comparison]()
