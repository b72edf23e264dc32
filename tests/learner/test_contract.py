"""What every learner promises."""

import array
import math
import random

import pytest

from agents import labelled, recurra
from forgery import count_refused
from recurra import Classifier
from recurra.core.learners.options import LEARNERS
from synthetic import base, base_flipped_base, changed, guess, run, sector, share

VARIANTS = ("tree:splits=exhaustive,grace=30", "cvfdt:window=300,grace=30,tie=0.3", "mrec-nb:detector=adwin,ensemble=3")
pytestmark = pytest.mark.parametrize("learner", [*LEARNERS, *VARIANTS])


def with_place(stream, length):
    return changed(stream, lambda index, row: {"place": f"p{index // length % 2}"})


def test_it_knows_nothing_and_then_learns(learner):
    model = Classifier(learner=learner)
    assert (model.predict_one({"a": 1}), model.predict_proba_one({"a": 1}), model.concept) == (None, {}, None)
    assert share(run(model, base(1000))[200:]) > 0.92
    probabilities = model.predict_proba_one({"a": 0.95, "b": 0.5})
    assert sum(probabilities.values()) == pytest.approx(1)
    assert model.confidence == pytest.approx(probabilities["hi"], abs=1e-3)
    assert (model.rows, model.labels) == (1003, 1000)


def test_categories_gaps_and_features_that_arrive_late(learner):
    draw = random.Random(0)
    stream = [({"noise": draw.random()}, draw.choice(["hi", "lo"])) for _ in range(20)]
    for row, label in base(1500):
        door = draw.choice(["open", "ajar"]) if label == "hi" else "shut"
        stream.append(({"door": door, "noise": row["b"] if draw.random() < 0.7 else None}, label))
    assert share(run(Classifier(learner=learner), stream)[500:]) > 0.98


def test_key_order_and_units_do_not_matter(learner):
    stream = base(600)
    hits = run(Classifier(learner=learner), stream)
    assert run(Classifier(learner=learner), [(dict(reversed(row.items())), label) for row, label in stream]) == hits
    far = changed(stream, lambda index, row: {"a": 1e9 + 1e-3 * row["a"]})
    assert share(run(Classifier(learner=learner), far)) == pytest.approx(share(hits), abs=0.03)


def test_late_labels_find_their_rows(learner):
    model, stream = Classifier(learner=learner), base(700)
    for index, (row, _) in enumerate(stream):
        model.predict_one(row, id=index)
        if index >= 100:
            assert model.learn_late(index - 100, stream[index - 100][1]) == "learned"
    assert [model.learn_late(0, "hi"), model.learn_late("other", "hi")] == ["repeated", "unknown"]
    model.learn_past({"a": 0.9, "b": 0.1}, "hi", 3)
    assert model.labels == 601
    assert share(guess(model, base(200, seed=1))) > 0.92


def test_a_batch_is_its_rows_one_by_one(learner):
    stream = [({"0": row["a"], "1": row["b"]}, label) for row, label in base(400)]
    matrix = memoryview(array.array("d", [cell for row, _ in stream for cell in row.values()])).cast("B")
    single, batch = Classifier(learner=learner), Classifier(learner=learner)
    run(single, stream)
    batch.learn_many(matrix.cast("d", (400, 2)), [label for _, label in stream])
    assert batch.predict_many(matrix.cast("d", (400, 2))) == [single.predict_one(row) for row, _ in stream]


def test_a_reloaded_model_carries_on_exactly(learner):
    stream = with_place(base_flipped_base(700), 700)
    whole, reloaded = (Classifier("128KiB", ["place"], learner=learner) for _ in range(2))
    for index, (row, _) in enumerate(stream):
        assert whole.predict_proba_one(row, id=index) == reloaded.predict_proba_one(row, id=index)
        if index % 97 == 0:
            reloaded = Classifier.from_bytes(reloaded.to_bytes())
        for model in (whole, reloaded) if index >= 5 else ():
            model.learn_late(index - 5, stream[index - 5][1])
    assert whole.to_bytes() == reloaded.to_bytes()
    assert reloaded.learner == learner


def test_an_unruly_stream_stays_within_the_budget(learner):
    draw = random.Random(1)
    model = Classifier("64KiB", ["place"], learner=learner)
    wild = [None, "on", "off", 1e300, -1e300, 1e-300, math.inf, math.nan, 0]
    for index in range(2500):
        row = {f"x{index // 40 + place}": draw.random() * 10 ** (index // 500) for place in range(8)}
        label = (int(next(iter(row.values())) * 3) + index // 300) % (2 + index // 200)
        row |= {"wild": draw.choice(wild), "place": index // 50}
        assert all(0 <= each <= 1 for each in model.predict_proba_one(row).values())
        model.learn_one(row, label)
        assert model.memory_used <= 65536
        if index % 250 == 0:
            model = Classifier.from_bytes(model.to_bytes())


def test_it_survives_a_smaller_budget_and_another_context(learner):
    model = Classifier(context=["place"], learner=learner)
    for step, concept in enumerate([1, 2, 3, 4, 0, 0, 0, 0]):
        run(model, with_place(sector(500, concept, seed=step, concepts=40), 100))
    small = Classifier.from_bytes(model.to_bytes(), budget="64KiB", context=["room"])
    assert small.memory_used <= small.budget == 65536
    run(small, sector(1000, 0, seed=9, concepts=40))
    assert share(run(Classifier.from_bytes(small.to_bytes()), sector(300, 0, seed=10, concepts=40))) > 0.8


def test_a_forged_model_is_refused_or_runs_safely(learner):
    model = Classifier("64KiB", ["place"], learner=learner)
    run(model, with_place(base_flipped_base(500), 500))
    saved, stream = model.to_bytes(), with_place(base(80, flipped=True), 30)
    assert 50 < count_refused(saved, stream, 400) < 380


def test_strategies_memory_pressure_and_what_it_cannot_do(learner):
    model = Classifier(learner=learner)
    run(model, base(400))
    model.strategy, parked = "survival", model.shrink()
    assert share(run(model, base(100, seed=1))) > 0.9
    model.restore(parked)
    assert (model.peers(), model.remove_peer("none")) == ([], False)
    with pytest.raises(ValueError, match="no concept 99"):
        model.pin_concept(99)
    if learner != "mrec":
        summary = Classifier().summary()
        for refused in (
            model.summary,
            lambda: model.add_peer("a", summary),
            lambda: Classifier(learner=learner, text="t"),
        ):
            with pytest.raises(ValueError, match="only the default learner"):
                refused()


def test_the_agent_runs_with_it_and_continues_from_its_state(learner, tmp_path):
    recurra("run", "--learner", learner, "--state", tmp_path, send=labelled(base(300)))
    [answer] = recurra("run", "--state", tmp_path, send=[{"a": 0.95, "b": 0.5}]).answers
    assert answer["prediction"] == "hi"


@pytest.mark.parametrize("wild_row", [0, 1, 500])
def test_one_wild_reading_does_no_lasting_harm(learner, wild_row):
    stream = changed(base(2000), lambda index, row: {"a": -1e300} if index == wild_row else {})
    assert share(run(Classifier(learner=learner), stream)[-500:]) > 0.95
