"""Which features matter, measured from outside, so that it works for every learner."""

import random
from statistics import mean
from typing import Any

from recurra import Classifier

MAX_FEATURES = 64
LEAST_FEATURES = 16
MAX_VALUES = 1 << 24  # predicted in all, unless that would try too few features

Row = dict[str, Any]


def influence(model: Classifier, rows: list[Row]) -> dict[str, float]:
    """The probability that moves to other classes when a feature's values are shuffled among the rows, greatest first.

    Of a wide model only some features are tried: first those that its concepts use most.
    """
    if len(rows) < 2 or len(model.classes) < 2:
        return {}
    favoured = {name for concept in model.concepts() for name in concept["features"]}
    present = dict.fromkeys(name for row in rows for name in row if name not in model.context)
    affordable = MAX_VALUES // (1 + sum(map(len, rows)))
    names = sorted(present, key=lambda name: name not in favoured)[: min(MAX_FEATURES, max(LEAST_FEATURES, affordable))]
    saved = model.to_bytes()
    plain, donors = _probabilities(saved, rows), random.Random(0).sample(rows, len(rows))
    moved = {}
    for name in names:
        shuffled = _probabilities(
            saved, [{**row, name: other.get(name)} for row, other in zip(rows, donors, strict=True)]
        )
        moved[name] = mean(map(_distance, plain, shuffled))
    return dict(sorted(moved.items(), key=lambda pair: -pair[1]))


def _probabilities(saved: bytes, rows: list[Row]) -> list[dict[Any, float]]:
    model = Classifier.from_bytes(saved)  # predicting changes a model, so each pass starts from the same one
    return [model.predict_proba_one(row) for row in rows]


def _distance(one: dict[Any, float], other: dict[Any, float]) -> float:
    return sum(max(0.0, share - other.get(label, 0.0)) for label, share in one.items())
