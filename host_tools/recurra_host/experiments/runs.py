"""What the experiments share."""

import random

from recurra import Classifier
from recurra_host.streams import Stream


def accuracy(model: Classifier, stream: Stream, label_share: float) -> float:
    """Percent of all rows predicted right. The model's seed draws the labelled rows."""
    draw, right = random.Random(model.seed).random, 0
    for row, label in zip(stream.rows, stream.labels, strict=True):
        right += model.predict_one(row) == label
        if draw() < label_share:
            model.learn_one(row, label)
    return 100 * right / len(stream.rows)
