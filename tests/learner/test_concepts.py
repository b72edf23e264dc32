"""Finding, recalling, merging and discarding concepts."""

import random

import pytest

from recurra import Classifier
from synthetic import base, base_flipped_base, changed, concept_events, guess, noisy, run, sector, share


def test_a_concept_that_returns_is_recalled_faster_than_it_was_learned():
    model = Classifier()
    hits = run(model, base_flipped_base())
    events = model.take_events()
    assert [(event["event"], event["concept"]) for event in events] == [("concept_new", 2), ("concept_recalled", 1)]
    assert [concept["id"] for concept in model.concepts()] == [1, 2]
    assert model.concept == 1
    assert hits[4000:4300].count(False) < hits[2000:2300].count(False)


def test_steady_noise_makes_few_false_concepts():
    false_concepts = 0
    for seed in range(20):
        model = Classifier(seed=seed)
        run(model, noisy(base(100_000, seed), 0.1, seed))
        false_concepts += sum(event["event"] == "concept_new" for event in model.take_events())
    assert false_concepts <= 20


def test_an_improving_model_is_never_dropped():
    model = Classifier()
    for step in range(10):
        run(model, noisy(base(1000, step), 0.3 - 0.03 * step, step))
    assert model.concept == 1


def visit(model, places, context):
    """Stretches of concepts 0, 1, 2... each under `context(concept, row number)`. Returns the blind first hits."""
    first_hits = []
    for step, concept in enumerate(places):
        stream = changed(sector(600, concept, seed=step), lambda index, row, concept=concept: context(concept, index))
        first_hits.append(share(guess(model, stream[:50])))
        run(model, stream[50:])
    return first_hits


def reading(concept, index, jitter=random.Random(0).gauss):  # noqa: B008
    return {"place": jitter(20 * concept, 1)}


@pytest.mark.parametrize(
    "context",
    [
        lambda concept, index: {"place": f"room{concept}"},
        lambda concept, index: {"place": concept},
        lambda concept, index: {"place": f"room{concept}" if index % 3 == 0 else "unavailable"},
        lambda concept, index: {"place": f"room{concept}", "other": f"v{index % 5}"},
        reading,
    ],
    ids=["category", "whole number", "often missing", "beside a useless one", "noisy number"],
)
def test_context_recalls_a_concept_before_any_label(context):
    model = Classifier(context=("other", "place"))
    first_hits = visit(model, [0, 1, 2, 0, 2, 1, 0, 1], context)
    assert share(first_hits[3:]) > 0.93
    recalls = [(event["concept"], event["by"]) for event in concept_events(model) if event["row"] > 1800]
    assert recalls[-3:] == [(2, "context"), (1, "context"), (2, "context")]
    assert len(model.concepts()) == 3


@pytest.mark.parametrize("dwell", [1, 7, 150])
@pytest.mark.parametrize("labelled", [1, 0.1])
def test_useless_context_costs_next_to_nothing(dwell, labelled):
    def accuracy(context, seed):
        draw = random.Random(seed)
        noise = [draw.choice("pqrs") for _ in range(24_000)]
        stream = [pair for step in range(24) for pair in sector(1000, step * 5 % 3, seed=100 * seed + step)]
        model, hits = Classifier(context=context), []
        for row, label in changed(stream, lambda index, row: {"place": noise[index // dwell]}):
            hits.append(model.predict_one(row) == label)
            model.learn_one(row, label if draw.random() < labelled else None)
        return share(hits)

    assert share([accuracy((), seed) - accuracy(("place",), seed) for seed in range(3)]) < 0.01


def test_equivalent_concepts_are_merged():
    model = Classifier()
    run(model, base_flipped_base(1000))
    parked = model.shrink()
    run(model, base(500, seed=7, flipped=True))  # learned a second time
    model.restore(parked)
    assert len(model.concepts()) == 3
    run(model, base(1500, seed=8, flipped=True))
    assert len(model.concepts()) == 2
    assert [event["agreement"] > 0.9 for event in model.take_events() if event["event"] == "concept_merged"] == [True]


def test_discard_spares_the_pinned_and_the_often_used():
    model = Classifier("64KiB")
    run(model, sector(400, 0, concepts=14))
    run(model, sector(400, 1, concepts=14))
    model.pin_concept(2)
    for concept in range(2, 14):
        run(model, sector(400, concept, seed=concept, concepts=14) + sector(200, 0, seed=concept, concepts=14))
    assert any(event["event"] == "concept_discarded" for event in model.take_events())
    assert [concept["id"] for concept in model.concepts()][:2] == [1, 2]


def test_concepts_can_be_named_and_forgotten():
    model = Classifier()
    run(model, base_flipped_base(500))
    model.name_concept(1, "Winter ☃")
    model.forget_concept(2)
    (concept,) = Classifier.from_bytes(model.to_bytes()).concepts()
    assert (concept["name"], concept["active"], concept["features"][0]) == ("Winter ☃", True, "a")
    model.forget_concept(1)
    assert share(run(model, base(300))) > 0.9
    with pytest.raises(ValueError, match="no concept 2"):
        model.pin_concept(2)
