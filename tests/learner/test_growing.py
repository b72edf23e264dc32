"""A tree grows over several rows, and whatever happens to the model meanwhile."""

import random
from itertools import islice

import msgpack
import pytest

from recurra import Classifier, StateError
from recurra.envelope import SAVED_MODEL

NOBODY = -1


def examples(count, seed):
    """Noisy enough for large trees. Concepts take turns, a feature and classes arrive, and a unit changes."""
    draw = random.Random(seed)
    for index in range(count):
        values = [draw.random() for _ in range(8 + index // 700)]
        label = int(values[index // 450 % 3] * (3 + index // 800)) if draw.random() < 0.8 else draw.randrange(3)
        values[0] *= 1000 if index > 1500 else 1
        yield {f"x{column}": value for column, value in enumerate(values)}, label


def parts(model):
    return msgpack.unpackb(model.to_bytes())[3]["parts"]


def has_tree_in_hand(model):
    grower = parts(model)["grower"]
    return grower["owner"] != NOBODY and grower["count"] > 0


def reloaded(model):
    copy = Classifier.from_bytes(model.to_bytes())
    copy.strategy = model.strategy
    return copy


def change_strategy(model):
    model.strategy = "saver" if model.strategy == "full" else "full"


def forget_a_concept(model):
    for concept in model.concepts()[-1:]:
        model.forget_concept(concept["id"])


DISTURBANCES = {
    "nothing": lambda model: None,
    "strategy": change_strategy,
    "forgetting": forget_a_concept,
    "parking": lambda model: model.restore(model.shrink()),
    "summary": lambda model: model.add_peer("other", model.summary("4KiB")),
}


@pytest.mark.parametrize("name", DISTURBANCES)
def test_a_model_saved_with_a_tree_in_hand_carries_on_exactly(name):
    whole, copy = Classifier("512KiB"), Classifier("512KiB")
    due, interruptions = 600, 0
    for index, (row, label) in enumerate(examples(2500, seed=1)):
        assert whole.predict_proba_one(row) == copy.predict_proba_one(row)
        for model in whole, copy:
            model.learn_one(row, label)
        if index >= due and has_tree_in_hand(whole):
            copy = reloaded(copy)
            for model in whole, copy:
                DISTURBANCES[name](model)
            copy = reloaded(copy)
            due, interruptions = index + 200, interruptions + 1
    assert interruptions >= 3
    assert parts(whole) == parts(copy)


def test_a_forged_tree_in_hand_is_refused_or_grows_into_a_valid_one():
    model, stream, draw = Classifier("512KiB"), examples(2500, seed=1), random.Random(0)
    while model.rows < 1000 or not has_tree_in_hand(model):
        model.learn_one(*next(stream))
    saved, rest, refused = model.to_bytes(), list(islice(stream, 15)), 0
    for _ in range(200):
        content = msgpack.unpackb(saved)[3]
        grower = content["parts"]["grower"]
        key = draw.choice(list(grower))
        if isinstance(grower[key], int):
            grower[key] = draw.randrange(-2, 20)
        else:
            at = draw.randrange(len(grower[key]))
            grower[key] = grower[key][:at] + draw.randbytes(1) + grower[key][at + 1 :]
        try:
            forged = Classifier.from_bytes(SAVED_MODEL.seal(content))
        except StateError:
            refused += 1
            continue
        for row, label in rest:
            forged.learn_one(row, label)
        assert parts(reloaded(forged)) == parts(forged)
    assert 50 < refused < 180
