"""Seeded streams. Their concepts are brief and recur, which suits Recurra far better than the other learners."""

import random
from collections.abc import Iterator
from itertools import accumulate, count
from typing import Any, NamedTuple

from recurra_host.streams import Stream

CLUSTERS_A_CLASS = 3
INFORMATIVE = 8  # features, at most; the others are noise
SPREAD = 0.3
STRETCH = 300, 700  # rows of one concept


class Shape(NamedTuple):
    features: int = 10
    classes: int = 4
    budget: str = "2MiB"
    rows: int = 20_000
    concepts: int = 3

    def __str__(self) -> str:
        return f"{self.features:,} features, {self.classes} classes, {self.budget}, {self.rows:,} rows"


SHAPES = [
    Shape(3, 2, "64KiB"),
    Shape(50, 10, rows=10_000),
    Shape(),
    Shape(rows=1000),
    Shape(budget="64MiB"),
    Shape(20, 100, rows=10_000),
    Shape(500, 5, rows=2000),
    Shape(5000, 2, "64MiB", rows=300),
]


def generate(shape: Shape, seed: int) -> Stream:
    """A class is several clusters, so no plane parts the classes. Each concept deals the clusters out anew."""
    draw = random.Random(seed)
    names = [f"sensor{index}" for index in range(shape.features)]
    informative = draw.sample(names, min(INFORMATIVE, shape.features))
    owners = [f"class{index}" for index in range(shape.classes)] * CLUSTERS_A_CLASS
    centres = [{name: draw.uniform(-1, 1) for name in informative} for _ in owners]
    concepts = [draw.sample(owners, len(owners)) for _ in range(shape.concepts)]
    noise = [round(draw.gauss(0, 1), 3) for _ in range(10_000)]
    stream = Stream([], [], ())
    while left := shape.rows - len(stream.rows):
        concept = draw.choice(concepts)
        for cluster in draw.choices(range(len(owners)), k=min(left, draw.randint(*STRETCH))):
            signal = {name: round(draw.gauss(centre, SPREAD), 3) for name, centre in centres[cluster].items()}
            stream.rows.append({**dict(zip(names, draw.choices(noise, k=len(names)), strict=True)), **signal})
            stream.labels.append(concept[cluster])
    return stream


def generate_text(rows: int, seed: int) -> Stream:
    """Sixty words a row by Zipf's law, a few of them in the class's own order of frequency."""
    draw = random.Random(seed)
    words = ["".join(draw.choices("abcdefghijklmnopqrstuvwxyz", k=draw.randint(3, 9))) for _ in range(20_000)]
    zipf = list(accumulate(1 / rank for rank in range(1, len(words) + 1)))
    topics = {f"class{index}": draw.sample(words, len(words)) for index in range(4)}
    stream = Stream([], draw.choices(list(topics), k=rows), (), ("text",))
    for label in stream.labels:
        text = draw.choices(words, cum_weights=zipf, k=54) + draw.choices(topics[label], cum_weights=zipf, k=6)
        stream.rows.append({"text": " ".join(text)})
    return stream


def drifting_rows(features: int = 10) -> Iterator[dict[str, Any]]:
    """Labelled readings without end, and a new concept every 5,000 rows, so that the model fills its budget."""
    draw = random.Random(0)
    for row in count():
        if row % 5000 == 0:
            weights = [draw.gauss(0, 1) for _ in range(features)]
        values = [round(draw.gauss(0, 1), 3) for _ in weights]
        label = "hi" if sum(weight * value for weight, value in zip(weights, values, strict=True)) > 0 else "lo"
        yield {**{f"sensor{index}": value for index, value in enumerate(values)}, "label": label}
