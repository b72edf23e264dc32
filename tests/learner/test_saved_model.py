"""to_bytes and from_bytes."""

import copy
import random

import msgpack
import pytest

from forgery import count_refused
from recurra import Classifier, StateError
from recurra.envelope import Envelope
from synthetic import base, base_flipped_base, changed, guess, run, sector, share


@pytest.fixture(scope="module")
def saved():
    model = Classifier("64KiB", context=("place",))
    run(model, changed(base_flipped_base(300), lambda index, row: {"place": f"p{index // 300 % 2}"}))
    model.add_peer("other", model.summary("2KiB"))
    return model.to_bytes()


def test_a_reloaded_model_carries_on_exactly():
    stream = base_flipped_base()
    whole, reloaded = Classifier(), Classifier()
    for index, (row, _) in enumerate(stream):
        assert whole.predict_proba_one(row, id=index) == reloaded.predict_proba_one(row, id=index)
        if index in (0, 1, 1999, 2020, 2500, 4010):
            reloaded = Classifier.from_bytes(reloaded.to_bytes())
        if index >= 5:
            for model in whole, reloaded:
                model.learn_late(index - 5, stream[index - 5][1])
    assert whole.to_bytes() == reloaded.to_bytes()
    assert whole.take_events() == reloaded.take_events() != []


def test_it_is_plain_msgpack_and_copies_work(saved):
    assert msgpack.unpackb(saved)[:2] == ["recurra-model", 1]
    assert copy.deepcopy(Classifier.from_bytes(saved)).to_bytes() == saved


def test_cut_flipped_foreign_and_future_models_are_refused_by_name(saved):
    draw = random.Random(0)
    for length in [*range(30), *draw.sample(range(len(saved)), 50)]:
        with pytest.raises(StateError, match="cut short"):
            Classifier.from_bytes(saved[:length])
    for position in [*range(30), *draw.sample(range(len(saved)), 200)]:
        with pytest.raises(StateError):
            Classifier.from_bytes(
                saved[:position] + bytes([saved[position] ^ 1 << position % 8]) + saved[position + 1 :]
            )
    with pytest.raises(StateError, match="not a Recurra saved model"):
        Classifier.from_bytes(b"SQLite format 3\0")
    with pytest.raises(StateError, match="format version 2; this release reads 1"):
        Classifier.from_bytes(Envelope("recurra-model", 2, "saved model").seal({}))


@pytest.mark.parametrize("text", [(), ("note",)])
def test_a_forged_model_is_refused_or_runs_safely(saved, text):
    """The checksum is right, so only the validation stands between these and the core."""
    stream = changed(base(70), lambda index, row: {"place": f"p{index // 30}", f"new{index // 9}": index})
    stream = changed(stream, lambda index, row: {"note": f"w{index % 5} and w{index % 7}"})
    model = Classifier.from_bytes(saved, text=text)
    run(model, stream)
    assert 300 < count_refused(model.to_bytes(), stream, 1500) < 1400


def test_a_smaller_budget_keeps_the_most_useful_concepts():
    model = Classifier()
    for step, concept in enumerate([0, 1, 0, 2, 0, 3, 0, *range(4, 16)]):
        run(model, sector(800 if concept == 0 else 300, concept, seed=step, concepts=16))
    small = Classifier.from_bytes(model.to_bytes(), budget="64KiB")
    kept = {concept["id"] for concept in small.concepts()}
    assert small.memory_used <= small.budget == 65536
    assert {1, model.concept} <= kept < {concept["id"] for concept in model.concepts()}
    assert share(run(small, sector(200, 0, seed=99, concepts=16))[30:]) > 0.93


def test_a_larger_budget_or_another_context_keeps_what_was_learned(saved):
    model = Classifier.from_bytes(saved, budget="1MiB", context=("room", "hour"))
    assert (model.budget, model.context, len(model.concepts())) == (1 << 20, ("room", "hour"), 2)
    assert share(guess(model, changed(base(100, seed=4), lambda index, row: {"place": "p0"}))) > 0.9
