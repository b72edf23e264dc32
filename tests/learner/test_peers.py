"""Summaries, and borrowing other devices' models."""

import random
import struct

import pytest

from recurra import Classifier, StateError
from recurra.envelope import SUMMARY
from synthetic import base, base_flipped_base, changed, guess, run, sector, share


def trained(stream, **settings):
    model = Classifier(**settings)
    run(model, stream)
    return model


def scarce(model, stream, seed=0):
    draw, hits = random.Random(seed).random, []
    for row, label in stream:
        hits.append(model.predict_one(row) == label)
        model.learn_one(row, label if draw() < 0.05 else None)
    return hits


@pytest.fixture(scope="module")
def good():
    return trained(base(1500)).summary()


@pytest.fixture(scope="module")
def flipped():
    return trained(base(1500, flipped=True)).summary()


def test_a_peer_helps_before_any_label_whatever_the_order_of_features(good):
    model = Classifier()
    assert model.add_peer("pump-7", good)
    stream = [({"other": 3, "b": row["b"], "a": row["a"]}, label) for row, label in base(500, seed=1)]
    assert share(guess(model, stream)) > 0.96
    assert model.classes == []
    assert share(guess(Classifier.from_bytes(model.to_bytes()), stream)) > 0.96


def test_a_peer_names_a_class_that_this_device_has_not_met():
    def with_fault(stream):
        return [(row, "fault" if row["b"] > 0.8 else label) for row, label in stream]

    model = trained([pair for pair in base(60, seed=2) if pair[0]["b"] < 0.8])
    model.add_peer("neighbour", trained(with_fault(base(1500))).summary())
    assert share(guess(model, [pair for pair in with_fault(base(500, seed=3)) if pair[1] == "fault"])) > 0.9


def test_categories_and_contexts_match_by_name():
    def stretch(place, seed):
        stream = changed(base(600, seed, flipped=place == "out"), lambda index, row: {"place": place})
        return [({**row, "a": "Open" if row["a"] > 0.5 else "shut"}, label) for row, label in stream]

    teacher = trained([pair for seed in range(6) for pair in stretch(["in", "out"][seed % 2], seed)], context=["place"])
    model = Classifier(context=["place"])
    model.add_peer("teacher", teacher.summary())
    assert share(guess(model, stretch("out", 8) + stretch("in", 9))) > 0.95


def test_the_weights_follow_switches_of_concept():
    stream = [pair for step in range(12) for pair in sector(800, step * 3 % 4, seed=step)]
    model = Classifier()
    for concept in range(4):
        model.add_peer(f"knows {concept}", trained(sector(1200, concept, seed=50 + concept)).summary())
    assert scarce(model, stream).count(False) < 2 / 3 * scarce(Classifier(), stream).count(False)
    assert max(model.peers(), key=lambda peer: peer["weight"])["name"] == "knows 1"


def test_flipped_and_unrelated_peers_cost_next_to_nothing(flipped):
    model = Classifier()
    model.add_peer("flipped", flipped)
    model.add_peer("also flipped", trained(base(300, seed=4, flipped=True)).summary())
    model.add_peer("unrelated", trained(sector(500, 0)).summary())
    stream = base(4000, seed=5)
    assert share(scarce(model, stream)[1000:]) > share(scarce(Classifier(), stream)[1000:]) - 0.02


def test_weight_comes_only_from_local_labels(good, flipped):
    model = Classifier()
    model.add_peer("good", good)
    model.add_peer("flipped", flipped)
    before = model.peers()
    guess(model, base(500))
    assert [(peer["accuracy"], peer["weight"]) for peer in model.peers()] == [(None, 0), (None, 0)] != before
    run(model, base(100))
    assert [peer["weight"] > 0.9 for peer in model.peers()] == [True, False]


def test_the_same_model_votes_once(good):
    model = Classifier()
    assert [model.add_peer(name, good) for name in ("one", "two", "one")] == [True, False, True]
    assert [peer["name"] for peer in model.peers()] == ["one"]
    assert model.remove_peer("one")
    assert model.predict_one({"a": 1}) is None


def test_the_least_useful_peers_go_and_no_local_concept_does(good):
    model = trained([pair for step in range(5) for pair in sector(400, step, concepts=5)] + base(400), budget="192KiB")
    concepts = [concept["id"] for concept in model.concepts()]
    for seed in range(30):
        model.add_peer(f"bad{seed}", trained(base(200, seed, flipped=True)).summary())
        model.add_peer("good", good)
        assert model.memory_used <= model.budget
    assert "good" in [peer["name"] for peer in model.peers()]
    assert len(model.peers()) < 16
    assert [concept["id"] for concept in model.concepts()] == concepts


@pytest.mark.parametrize("size", [1024, 4096, 16384, 65536])
@pytest.mark.parametrize(("features", "classes"), [(3, 2), (400, 2), (30, 40)])
def test_a_summary_keeps_to_its_size_and_leaves_the_model_alone(size, features, classes):
    draw = random.Random(0)
    rows = [{f"a long feature name {index}": draw.random() for index in range(features)} for _ in range(1500)]
    labels = [(int(next(iter(row.values())) * classes) + index // 500) % classes for index, row in enumerate(rows)]
    model = trained(zip(rows, labels, strict=True))
    before = model.to_bytes()
    summary = model.summary(size)
    assert len(summary) <= size
    assert summary == model.summary(size)
    assert model.to_bytes() == before
    assert Classifier().add_peer("peer", summary)


def test_a_summary_holds_no_reading():
    stream = changed(base(60), lambda index, row: {"constant": 123.456, "level": 1000 * row["b"]})
    summary = trained(stream, context=["level"]).summary()
    for value in {value for row, _ in stream for value in row.values()}:
        assert not any(form in summary for form in (struct.pack("<d", value), struct.pack("<f", value), b"%r" % value))


def forged(summary, **changes):
    content = SUMMARY.unseal(summary)
    return SUMMARY.seal(content | {name: change(content[name]) for name, change in changes.items()})


@pytest.mark.parametrize(
    ("changes", "cause"),
    [
        ({"biases": lambda cells: struct.pack("<f", float("nan")) + cells[4:]}, "biases"),
        ({"frames": lambda cells: cells[:8] + bytes(8) + cells[16:]}, "unit"),
        ({"nodes": lambda cells: cells[:2] + bytes(2) + cells[4:]}, "tree"),  # a node that is its own child
        ({"nodes": lambda cells: cells[:2] + b"\xff\xff" + cells[4:]}, "tree"),
        ({"nodes": lambda cells: b"\x09" + cells[1:]}, "tree"),
        ({"nodes": lambda cells: cells[:-3] + b"\x07" + cells[-2:]}, "leaf"),
        ({"roots": lambda cells: b"\xff\xff" + cells[2:]}, "root"),
        ({"labels": lambda cells: cells.replace(b"lo", b"hi")}, "labels"),
        ({"models": lambda count: 9}, "models"),
        ({"weights": lambda cells: cells + bytes(70_000)}, "the limit is 65536"),
    ],
)
def test_a_malformed_summary_is_refused_and_changes_nothing(good, changes, cause):
    model = trained(base_flipped_base(100))
    model.add_peer("peer", good)
    before = model.to_bytes()
    with pytest.raises(StateError, match=cause):
        model.add_peer("peer", forged(good, **changes))
    assert model.to_bytes() == before


def test_a_model_with_peers_reloads_exactly(good, flipped):
    whole, reloaded = Classifier(), Classifier()
    for index, (row, label) in enumerate(base_flipped_base(200)):
        for model in whole, reloaded:
            if index in (0, 250):
                model.add_peer(f"at {index}", flipped if index else good)
        if index % 37 == 0:
            reloaded = Classifier.from_bytes(reloaded.to_bytes())
        assert whole.predict_proba_one(row) == reloaded.predict_proba_one(row)
        for model in whole, reloaded:
            model.learn_one(row, label if index % 3 else None)
