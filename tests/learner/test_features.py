"""Features that come and go, and more of them than there is room for."""

import random
from types import MappingProxyType

import pytest

from recurra import Classifier
from synthetic import base, changed, run, share


def decided_by(name, count, others=()):
    draw = random.Random(name).random
    rows = [{other: draw() for other in (*others, name)} for _ in range(count)]
    return [(row, "hi" if row[name] > 0.5 else "lo") for row in rows]


def test_a_new_feature_is_learned_and_old_ones_may_vanish():
    model = Classifier()
    run(model, base(1000))
    assert share(run(model, decided_by("c", 1000, "ab"))[-500:]) > 0.95
    assert share(run(model, decided_by("c", 300))) > 0.95
    assert model.predict_one({}) in ("hi", "lo")


def test_empty_rows_alone_predict_the_usual_label():
    model = Classifier()
    assert share(run(model, [({}, "idle" if index % 10 else "busy") for index in range(500)])) > 0.85


@pytest.mark.parametrize("budget", ["64KiB", "2MiB"])
def test_key_order_changes_nothing(budget):
    draw = random.Random(0)
    plain, shuffled = Classifier(budget), Classifier(budget)
    for index, (row, label) in enumerate(base(1200)):
        row |= {f"f{draw.randrange(index // 8 + 1)}": draw.random() for _ in range(6)} | {"k": f"v{draw.randrange(9)}"}
        other = dict(draw.sample(list(row.items()), len(row)))
        assert plain.predict_proba_one(row) == shuffled.predict_proba_one(other)
        plain.learn_one(row, label)
        shuffled.learn_one(other, label)
    assert plain.to_bytes() == shuffled.to_bytes()


def test_unique_strings_and_names_do_not_widen_the_model():
    model = Classifier()
    stream = changed(base(3000), lambda index, row: {"uuid": f"u{index}", f"name{index}": 1})
    assert share(run(model, stream)[-1000:]) > 0.96
    assert len(model.features()) < 30


def test_a_full_table_gives_the_least_useful_columns_to_newcomers():
    model = Classifier("64KiB")
    noise = [f"n{index}" for index in range(model.max_features + 20)]
    run(model, decided_by("n0", 300, noise[1:]))
    hits = run(model, decided_by("late", 4000, noise))
    assert len(model.features()) == model.max_features
    assert "late" in model.features()
    assert share(hits[-500:]) > 0.9
    assert {"event": "feature_table_full", "columns": model.max_features, "row": 0} in model.take_events()


def test_a_mapping_and_numbered_keys_are_rows_too():
    model = Classifier()
    run(model, [(MappingProxyType({0: row["a"]}), label) for row, label in base(300)])
    assert [model.predict_one({"0": value}) for value in (0.1, 0.9)] == ["lo", "hi"]
