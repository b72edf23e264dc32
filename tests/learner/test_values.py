"""Missing, wild and oddly scaled readings."""

import math

import pytest

from recurra import Classifier
from synthetic import base, changed, run, share

MISSING = [math.nan, math.inf, -math.inf, None, "", " Unavailable", "unknown", "NaN", 10**400]


def late_accuracy(stream):
    return share(run(Classifier(), stream)[-1500:])


@pytest.fixture(scope="module")
def clean():
    return late_accuracy(base(3000))


@pytest.mark.parametrize("missing", MISSING, ids=lambda value: repr(value)[:14])
def test_a_missing_reading_leaves_a_number_a_number(missing):
    stream = base(1500) + base(1500, seed=1, flipped=True)
    model = Classifier()
    hits = []
    for row, label in changed(stream, lambda index, row: {"a": missing} if index < 3 or index % 97 == 0 else {}):
        probabilities = model.predict_proba_one(row)
        assert all(0 <= value <= 1 for value in probabilities.values())
        hits.append(max(probabilities, key=probabilities.get, default=None) == label)
        model.learn_one(row, label)
    assert model.features() == {"a": "number", "b": "number"}
    assert share(hits[-1000:]) > 0.96


@pytest.mark.parametrize("wild", [1e300, -1e300, 1.7e308, 1e20, 65535, 1e-320])
@pytest.mark.parametrize("rows", [{0}, {1}, {5}, {1000}, {0, 1, 2}, set(range(300))])
def test_wild_readings_do_no_lasting_harm(clean, wild, rows):
    stream = changed(base(3000), lambda index, row: {"a": wild} if index in rows else {})
    assert late_accuracy(stream) > clean - 0.02


@pytest.mark.parametrize("stuck", [65535, -9999, 1e300])
def test_a_sensor_that_was_stuck_for_long_is_soon_useful_again(clean, stuck):
    stream = changed(base(5700), lambda index, row: {"a": stuck} if 1000 <= index < 4000 else {})
    assert late_accuracy(stream) > clean - 0.02


def test_a_recurring_sentinel_costs_only_its_own_rows(clean):
    stream = changed(base(3000), lambda index, row: {"a": -9999} if index % 50 == 0 else {})
    assert late_accuracy(stream) > clean - 0.025


@pytest.mark.parametrize(
    "change",
    [
        lambda index, row: {"c": 1.0 + (1e-7 * (index % 2) if index > 1000 else 0)},
        lambda index, row: {"a": row["a"] + 1e9},
        lambda index, row: {"a": row["a"] * 1e-6, "b": row["b"] * 1e-6},
        lambda index, row: {"a": row["a"] * 1e200},
        lambda index, row: {"a": math.exp(12 * row["a"])},
        lambda index, row: {"a": str(row["a"])},
        lambda index, row: {"a": row["a"] * (1e-6 if index < 700 else 1)},
    ],
    ids=["constant moves", "shifted", "tiny", "huge", "heavy tail", "quoted", "wakes up"],
)
def test_scale_does_not_matter(clean, change):
    assert late_accuracy(changed(base(3000), change)) > clean - 0.02


def test_categories_ignore_case_and_spaces():
    model = Classifier()
    run(model, [({"door": door}, label) for door, label in [("open", "in"), ("shut", "out"), (True, "away")] * 30])
    assert [model.predict_one({"door": door}) for door in (" OPEN", "Shut ", "true")] == ["in", "out", "away"]
    assert model.features() == {"door": "category"}


@pytest.mark.parametrize(
    ("row", "cause"),
    [
        ({"a": 0.5, "new": 1, "list": [1]}, "'list' holds a list"),
        ({"n" * 256: 1}, "longer than 255 bytes"),
        ({"a": "\ud800"}, "surrogate"),
        (dict.fromkeys(range(100_001), 1), "the limit is 100000"),
    ],
)
def test_a_bad_row_is_refused_and_leaves_no_trace(row, cause):
    model = Classifier()
    run(model, base(100))
    before = model.to_bytes()
    with pytest.raises(ValueError, match=cause):
        model.predict_one(row)
    with pytest.raises(ValueError, match=cause):
        model.learn_one(row, "other")
    assert model.to_bytes() == before


@pytest.mark.parametrize(
    ("arguments", "cause"),
    [({"seed": None}, "whole number"), ({"seed": 1.5}, "1.5"), ({"selector": "best:0"}, "no word")],
)
def test_a_bad_argument_is_named(arguments, cause):
    with pytest.raises(ValueError, match=cause):
        Classifier(**arguments)
