"""Small generated streams, and a way to run a model over them."""

import random


def base(count, seed=0, flipped=False):
    """`a` and `b` are uniform; the label says whether `a` is above a half."""
    draw = random.Random(seed).random
    rows = [{"a": draw(), "b": draw()} for _ in range(count)]
    return [(row, "hi" if (row["a"] > 0.5) != flipped else "lo") for row in rows]


def base_flipped_base(length=2000):
    return base(length, 1) + base(length, 2, flipped=True) + base(length, 3)


def changed(stream, change):
    """`change(index, row)` returns the fields to replace."""
    return [({**row, **change(index, row)}, label) for index, (row, label) in enumerate(stream)]


def noisy(stream, share, seed=0):
    draw = random.Random(seed + 1000).random
    return [(row, {"hi": "lo", "lo": "hi"}[label] if draw() < share else label) for row, label in stream]


def sector(count, concept, seed=0, concepts=4):
    """Concepts that differ in which of several features decides."""
    draw = random.Random(seed).random
    rows = [{f"x{index}": draw() for index in range(concepts)} for _ in range(count)]
    return [(row, "hi" if row[f"x{concept}"] > 0.5 else "lo") for row in rows]


def run(model, stream):
    """Predicts and then learns each row. Returns which predictions were right."""
    hits = []
    for row, label in stream:
        hits.append(model.predict_one(row) == label)
        model.learn_one(row, label)
    return hits


def guess(model, stream):
    """Predicts without learning."""
    return [model.predict_one(row) == label for row, label in stream]


def share(hits):
    return sum(hits) / len(hits)


def concept_events(model):
    return [event for event in model.take_events() if event["event"].startswith("concept_")]
