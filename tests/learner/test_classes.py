"""What a label is, and classes that are new, rare or come one at a time."""

import math
import random

import pytest

from recurra import Classifier
from synthetic import base, base_flipped_base, concept_events, guess, run, share


def test_nothing_is_predicted_before_a_label():
    model = Classifier()
    assert model.predict_one({"a": 1}) is None
    assert model.predict_proba_one({"a": 2}) == {}
    assert (model.confidence, model.concept) == (0, None)


def test_coin_flips_earn_no_confidence():
    draw = random.Random(1)
    model = Classifier()
    run(model, [(row, draw.choice("ht")) for row, _ in base(1000)])
    confidences = [max(model.predict_proba_one(row).values()) for row, _ in base(300, seed=2)]
    assert share(confidences) < 0.65


def test_labels_are_equal_by_text_and_come_back_as_first_given():
    model = Classifier()
    for label in [0, False, 1, "1", 1.0, " 1.0", "", " ", None, math.nan, "Walk", "walk ", "FALSE", 2.5]:
        model.learn_one({"a": 1}, label)
    assert repr(model.classes) == repr(Classifier.from_bytes(model.to_bytes()).classes) == "[0, False, 1, 'Walk', 2.5]"
    assert model.labels == 10
    assert sum(model.predict_proba_one({"a": 1}).values()) == pytest.approx(1, abs=1e-9)


@pytest.mark.parametrize("label", [["a"], {"a": 1}, "x" * 256, "a\0b"])
def test_a_bad_label_is_refused_and_leaves_no_trace(label):
    model = Classifier()
    run(model, base(50))
    before = model.to_bytes()
    with pytest.raises(ValueError, match="label"):
        model.learn_one({"a": 0.1, "new": 3}, label)
    assert model.to_bytes() == before


def test_a_third_class_is_learned_and_stored_concepts_still_work():
    model = Classifier()
    run(model, base_flipped_base(1000))
    third = [(row, "mid" if row["b"] > 0.8 else label) for row, label in base(1500, seed=5)]
    hits = run(model, third)
    assert share([hit for hit, (_, label) in zip(hits, third, strict=True) if label == "mid"][200:]) > 0.9
    assert share(run(model, base(200, seed=6, flipped=True))[30:]) > 0.9


@pytest.mark.parametrize("budget", ["64KiB", "256KiB", "2MiB"])
def test_a_flood_of_labels_meets_the_cap(budget):
    model = Classifier(budget)
    run(model, base(1000))
    refused = 0
    for index, (row, _) in enumerate(base(10_000, seed=1)):
        try:
            model.learn_one(row, index)
        except ValueError as error:
            refused += f"limit of {model.max_classes} classes" in str(error)
    assert len(model.classes) == model.max_classes == 10_002 - refused
    assert model.memory_used <= model.budget
    assert share(run(model, base(1000, seed=2))[-500:]) > 0.93


@pytest.mark.parametrize("budget", ["256KiB", "2MiB"])
@pytest.mark.parametrize("seed", range(3))
def test_one_class_sessions_are_one_concept_and_none_is_forgotten(budget, seed):
    draw = random.Random(seed)
    centres = {"sit": (0, 0), "walk": (5, 1), "run": (10, 6)}

    def session(label, count):
        x, y = centres[label]
        return [({"x": draw.gauss(x, 1), "y": draw.gauss(y, 1), "z": draw.random()}, label) for _ in range(count)]

    model = Classifier(budget, seed=seed)
    for label in centres:
        run(model, session(label, 3000))
    test = [pair for label in centres for pair in session(label, 200)]
    draw.shuffle(test)
    hits = guess(model, test)
    for wanted in centres:
        assert share([hit for hit, (_, label) in zip(hits, test, strict=True) if label == wanted]) > 0.9
    assert len(model.concepts()) == 1
    assert concept_events(model) == []


@pytest.mark.parametrize("rows", [25, 100])
def test_sessions_labelled_at_their_end_are_all_remembered(rows):
    draw = random.Random(0)
    model = Classifier()

    def reading(level):
        return {f"f{index}": draw.gauss(level * (index % 2), 0.1) for index in range(20)}

    for label, level in ("sit", 0), ("walk", 2):
        session = [(reading(level), label) for _ in range(rows)]
        guess(model, session)
        for index, (row, _) in enumerate(session):
            model.learn_past(row, label, model.rows - rows + index)
    assert share([model.predict_proba_one(reading(0))["sit"] for _ in range(300)]) > 0.9


def test_a_rare_fault_is_found_and_followed():
    model = Classifier()
    for seed, is_fault in enumerate([lambda a: a > 0.99, lambda a: a < 0.01]):
        stream = [(row, "fault" if is_fault(row["a"]) else "fine") for row, _ in base(25_000, seed)]
        last_quarter = list(zip(run(model, stream), stream, strict=True))[-6250:]
        assert share([hit for hit, (_, label) in last_quarter if label == "fault"]) > 0.7
