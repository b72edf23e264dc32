"""H1 and H2: context, and the choice of a concept to discard."""

import random
from itertools import product

from recurra import Classifier
from recurra_host.experiments.results import Panel
from recurra_host.experiments.runs import accuracy
from recurra_host.streams import Stream, load_stream, stream_names

PLANES, PLANE_FEATURES, STRETCHES, STRETCH_ROWS = 20, 12, 60, 400


def context(seeds: range) -> list[Panel]:
    """Every variant has `place` as a feature, so that only its use as context differs."""
    thesis = Panel("mrec-nb, accuracy %", ("context", "no context"), ("no context", "reset on drift"))
    default = Panel("mrec, accuracy %", ("context", "no context"))
    for name in stream_names("recurring"):
        stream = load_stream(name)
        for panel, variant, learner, names in (
            (thesis, "context", "mrec-nb", stream.context),
            (thesis, "no context", "mrec-nb", ()),
            (thesis, "reset on drift", "mrec-nb:concepts=1", ()),
            (default, "context", "mrec", stream.context),
            (default, "no context", "mrec", ()),
        ):
            for share, seed in product((0.8, 0.2) if panel is thesis else (0.2,), seeds):
                model = Classifier(context=names, seed=seed, learner=learner)
                panel.add(f"{name}, {share:.0%} of labels", variant, accuracy(model, stream, share))
    return [thesis, default]


def planes(seed: int, skew: float) -> Stream:
    """Stretches under random hyperplanes. The n-th plane is drawn in proportion to 1 / n ** skew."""
    generator = random.Random(seed)
    normals = [[generator.gauss(0, 1) for _ in range(PLANE_FEATURES)] for _ in range(PLANES)]
    stream = Stream([], [], ())
    names = [f"x{index}" for index in range(PLANE_FEATURES)]
    for normal in generator.choices(normals, [rank**-skew for rank in range(1, PLANES + 1)], k=STRETCHES):
        for _ in range(STRETCH_ROWS):
            point = [generator.random() - 0.5 for _ in normal]
            stream.rows.append(dict(zip(names, point, strict=True)))
            stream.labels.append("above" if sum(map(float.__mul__, normal, point)) > 0 else "below")
    return stream


def discard(seeds: range) -> list[Panel]:
    panels = []
    for title, skew in ("a few return often", 1.2), ("all return alike", 0):
        panel = Panel(f"Concepts: {title}. Accuracy %", ("utility", "oldest"))
        for seed in seeds:
            stream = planes(seed, skew)
            for rule in "utility", "oldest":
                for budget in "256KiB", "96KiB", "64KiB":
                    model = Classifier(budget, seed=seed, learner=f"mrec:discard={rule}")
                    panel.add(f"mrec, {budget}", rule, accuracy(model, stream, 1))
                for room in 24, 8, 4:
                    model = Classifier(seed=seed, learner=f"mrec-nb:discard={rule},concepts={room}")
                    panel.add(f"mrec-nb, {room} concepts", rule, accuracy(model, stream, 1))
        panels.append(panel)
    return panels
