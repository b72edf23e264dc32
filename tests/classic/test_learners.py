"""What sets each classic learner apart."""

import random
import statistics
import struct

import pytest

from device import parse
from recurra import Classifier
from synthetic import base, base_flipped_base, changed, concept_events, guess, run, sector, share


def boxes(count, seed=0, columns=2):
    """A box in the middle of the first two features, which takes four splits."""
    draw = random.Random(seed).random
    rows = [{f"x{index}": draw() for index in range(columns)} for _ in range(count)]
    return [(row, 0.1 < row["x0"] < 0.6 and 0.2 < row["x1"] < 0.95) for row in rows]


def nodes(model):
    """Of each node in use: whether it is inactive, its column, and whether it is a leaf."""
    cells = struct.iter_unpack("9H", model._dump()["grove"]["nodes"])
    return [(inactive, column, not child) for used, inactive, _, column, child, *_ in cells if used]


def test_cvfdt_replaces_a_split_that_has_gone_stale():
    model = Classifier(learner="cvfdt:window=1000,leaves=majority")
    run(model, sector(2000, 0))
    _, before, _ = nodes(model)[0]
    assert share(run(model, sector(3000, 1, seed=1))[-500:]) > 0.93
    _, after, is_leaf = nodes(model)[0]
    assert after != before and not is_leaf


def test_naive_bayes_is_the_textbook_formula_and_skips_what_is_missing():
    draw = random.Random(0)
    stream = [
        ({"t": draw.gauss(20 + 3 * hot, 1 + hot), "door": "open" if draw.random() < 0.2 + 0.5 * hot else "shut"}, hot)
        for hot in draw.choices([0, 1], [2, 1], k=600)
    ]
    model = Classifier(learner="nb")
    run(model, stream)
    odds, density = {}, {}
    for label in 0, 1:
        rows = [row for row, each in stream if each == label]
        odds[label] = len(rows) * (sum(row["door"] == "open" for row in rows) + 1) / (len(rows) + 2)
        density[label] = statistics.NormalDist.from_samples(row["t"] for row in rows).pdf(21)
    assert model.predict_proba_one({"door": "open"})[1] == pytest.approx(odds[1] / (odds[0] + odds[1]), abs=0.003)
    expected = 1 / (1 + odds[0] * density[0] / (odds[1] * density[1]))
    assert model.predict_proba_one({"t": 21, "door": "open"})[1] == pytest.approx(expected, abs=0.003)


@pytest.mark.parametrize("splits", ["gaussian", "exhaustive"])
def test_a_tree_grows_the_splits_that_it_needs(splits):
    model = Classifier(learner=f"tree:splits={splits},leaves=majority")
    run(model, boxes(12_000))
    assert share(guess(model, boxes(1000, seed=1))) > (0.985 if splits == "exhaustive" else 0.92)


def test_a_tree_splits_on_a_category():
    stream = changed(base(8000), lambda index, row: {"mode": "abc"[index % 3]})
    stream = [(row, row["mode"] == "a" or (row["mode"] == "b" and label == "hi")) for row, label in stream]
    assert share(run(Classifier(learner="tree:leaves=majority"), stream)[-1000:]) > 0.95


def test_a_tree_in_a_full_budget_goes_on_growing_at_its_promising_leaves():
    draw = random.Random(0).random
    rows = [{f"x{index}": draw() for index in range(40)} for _ in range(12_000)]
    stream = [(row, row["x0"] + row["x1"] > 1) for row in rows]
    model = Classifier("64KiB", learner="tree:leaves=majority,grace=50,tie=0.3")
    hits = run(model, stream)
    assert 0.8 * model.budget < model.memory_used <= model.budget
    assert {inactive for inactive, _, is_leaf in nodes(model) if is_leaf} == {0, 1}
    assert share(hits[-2000:]) > 0.9


@pytest.mark.parametrize("learner", ["cvfdt:window=1000", "dwm", "mrec-nb", "mrec-tree"])
def test_the_adaptive_ones_follow_a_change_that_the_plain_tree_does_not(learner):
    stream = sector(8000, 0) + sector(3000, 1, seed=1)
    assert share(run(Classifier(learner=learner), stream)[-1000:]) > 0.93
    assert share(run(Classifier(learner="tree:leaves=majority"), stream)[-1000:]) < 0.9


@pytest.mark.parametrize("learner", ["mrec-nb:", "mrec-tree:", "mrec-nb:ensemble=3,"])
@pytest.mark.parametrize("detector", ["ddm", "page-hinkley", "adwin"])
def test_mrec_recalls_a_concept_that_returns(learner, detector):
    model = Classifier(learner=f"{learner}detector={detector}")
    hits = run(model, base_flipped_base(1000))
    assert model.concept == 1
    assert [(event["event"], event["concept"]) for event in concept_events(model)][-1] == ("concept_recalled", 1)
    assert share(hits[2100:]) > 0.95
    assert model.concepts()[0]["features"][0] == "a"


def test_mrec_keeps_a_context_history_and_the_users_names_and_pins():
    model = Classifier(learner="mrec-nb:concepts=2", context=["place"])
    for concept in range(4):
        run(model, changed(sector(600, concept), lambda index, row, place=f"p{concept}": {"place": place}))
        model.pin_concept(1)
        model.name_concept(1, "first")
    first, last = model.concepts()
    assert (first["name"], first["context"], last["context"]) == ("first", {"place": "p0"}, {"place": "p3"})
    model.forget_concept(last["id"])
    assert share(run(model, sector(600, 3))[100:]) > 0.9


@pytest.mark.parametrize(("discard", "kept"), [("utility", True), ("oldest", False)])
def test_discard_by_utility_spares_the_concept_that_keeps_returning(discard, kept):
    model = Classifier(learner=f"mrec-nb:concepts=3,discard={discard},detector=adwin")
    for step, concept in enumerate([0, 1, 0, 2, 0, 3, 4, 5]):
        run(model, sector(600, concept, seed=step, concepts=6))
    assert (model.concepts()[0]["id"] == 1) == kept


@pytest.mark.parametrize(
    ("learner", "message"),
    [
        ("forest", "no learner 'forest'; choose from: mrec, nb"),
        ("nb:grace=5", "no option 'grace'; it has: none"),
        ("tree:grace=0", "whole number from 1"),
        ("tree:delta=nan", "number from 1e-30"),
        ("tree:splits", "choose from: gaussian, exhaustive"),
    ],
)
def test_a_wrong_name_or_option_is_explained(learner, message):
    with pytest.raises(ValueError, match=message):
        Classifier(learner=learner)


@pytest.mark.parametrize(
    ("config", "message"),
    [('learner = "bayes"', "there is no learner"), ('learner = "nb"\ntext = ["note"]', "only mrec can read text")],
)
def test_a_config_is_checked_against_its_learner(config, message):
    with pytest.raises(ValueError, match=message):
        parse(config)


def test_cvfdt_forgets_its_window_rightly_when_rows_widen():
    """A wider row shortens a full window, so the oldest rows are forgotten in the middle of the change."""
    model = Classifier("64KiB", learner="cvfdt:leaves=nb")
    run(model, base(3000))
    extras = {f"extra{index}": 0.5 for index in range(30)}
    wider = [(row | extras, label) for row, label in base(100, seed=1)]
    right = 0
    for row, label in wider:
        right += model.predict_one(row) == label
        model.learn_one(row, label)
    assert right >= 85
    assert Classifier.from_bytes(model.to_bytes()).to_bytes() == model.to_bytes()
