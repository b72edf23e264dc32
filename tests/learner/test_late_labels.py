"""Labels that are scarce, late, out of order, or given only for mistakes."""

import random

import pytest

from recurra import Classifier
from synthetic import base, guess, noisy, run, share


def test_each_late_label_trains_once_on_its_own_row():
    draw = random.Random(0)
    model = Classifier("256KiB")
    due, outcomes, hits = {}, [], []
    for index, (row, label) in enumerate(base(10_000)):
        hits.append(model.predict_one(row, id=index) == label)
        if draw.random() < 0.05:
            due.setdefault(index + draw.randrange(150, 200), []).append((index, label))
        outcomes += [model.learn_late(id, label) for id, label in due.pop(index, [])]
    assert set(outcomes) == {"learned"}
    assert share(hits[-3000:]) > 0.96
    assert [model.learn_late(id, "hi") for id in (9999, "9999", "never", 0)] == [
        "learned",
        "repeated",
        "unknown",
        "unknown",
    ]
    assert model.learn_late(9998, "") == "blank"
    assert model.labels == len(outcomes) + 1


def test_a_repeated_id_means_the_newest_row():
    model = Classifier()
    for value, label in [(0.1, "lo"), (0.9, "hi")] * 20:
        model.predict_one({"a": 1 - value}, id="same")
        model.predict_one({"a": value}, id="same")
        assert model.learn_late("same", label) == "learned"
        assert model.learn_late("same", label) == "repeated"
    assert [model.predict_one({"a": value}) for value in (0.1, 0.9)] == ["lo", "hi"]


def test_late_rows_are_matched_by_id_by_values_and_by_number_alike():
    stream = base(600)
    by_id, by_values, by_number = Classifier(), Classifier(), Classifier()
    for index, (row, _) in enumerate(stream):
        answer = by_id.predict_proba_one(row, id=index)
        assert by_values.predict_proba_one(row) == by_number.predict_proba_one(row) == answer
        if index >= 50:
            old_row, label = stream[index - 50]
            by_id.learn_late(index - 50, label)
            by_values.learn_one(old_row, label)
            by_number.learn_past(old_row, label, index - 50)


def test_rows_that_no_longer_wait_are_learned_from_history():
    model = Classifier("64KiB")
    stream = base(2000)
    guess(model, stream)
    for index in range(300):
        model.learn_past(*stream[index], row=index)
    assert (model.rows, model.labels) == (2000, 300)
    assert share(guess(model, base(500, seed=1))) > 0.95


@pytest.mark.parametrize(("features", "rows"), [(50, 1000), (1000, 150)])
def test_enough_rows_can_wait_at_the_default_budget(features, rows):
    draw = random.Random(0).random
    model = Classifier()
    for label in range(10):
        model.learn_one({f"feature{index}": draw() for index in range(features)}, label)
    for id in range(rows):
        model.predict_one({f"feature{index}": draw() for index in range(features)}, id=id)
    assert model.learn_late(0, 1) == "learned"


@pytest.mark.parametrize(("features", "classes", "text"), [(900, 2, ()), (20, 40, ()), (0, 20, ("note",))])
def test_a_small_budget_still_lets_a_label_be_a_hundred_rows_late(features, classes, text):
    model = Classifier("256KiB", text=text)
    for label in range(classes):
        model.learn_one({f"f{index}": label / 3 for index in range(features)} | {"note": "a b"}, label)
    assert model.max_waiting > 100


def test_a_waiting_row_survives_new_features_and_classes():
    model = Classifier()
    run(model, base(200))
    model.predict_one({"a": 0.5, "b": 9.0}, id="odd")
    for index in range(30):
        model.learn_one({"a": 0.5, "b": 0.5, **{f"new{n}": n for n in range(index)}}, f"class{index % 7}")
    assert model.learn_late("odd", "odd") == "learned"
    assert model.predict_one({"a": 0.5, "b": 9.0}) == "odd"


def test_corrections_alone_do_not_teach_the_noise():
    draw = random.Random(0).random
    model = Classifier()
    hits = []
    for row, label in noisy(base(20_000), 0.1):
        hits.append(model.predict_one(row) == label)
        if not hits[-1] and draw() < 0.2:
            model.learn_one(row, label)
    assert share(hits[5000:]) > 0.85  # 0.9 is the most possible; seeds give 0.85 to 0.87


def test_ids_are_found_exactly_while_they_wait():
    draw = random.Random(0)
    model = Classifier("64KiB")
    run(model, base(20))
    ids, labelled = [None] * model.max_waiting, set()
    for _ in range(6000):
        ids.append(draw.randrange(150))
        model.predict_one({"a": draw.random(), "b": 0.5}, id=ids[-1])
        wanted = draw.randrange(150)
        rows = [row for row in range(len(ids) - min(model.max_waiting, model.rows), len(ids)) if ids[row] == wanted]
        expected = "unknown" if not rows else "repeated" if rows[-1] in labelled else "learned"
        assert model.learn_late(wanted, "hi") == expected
        labelled.update(rows[-1:])
