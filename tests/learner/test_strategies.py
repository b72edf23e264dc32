"""The learner under the saver and survival strategies, and under memory pressure."""

import psutil
import pytest

from recurra import Classifier
from synthetic import base, base_flipped_base, changed, guess, run, sector, share


def test_saver_still_learns_and_recalls():
    model = Classifier()
    model.strategy = "saver"
    assert share(run(model, base_flipped_base())) > 0.96
    assert len(model.concepts()) == 2


def test_survival_predicts_from_the_active_concept_and_labels_can_wait():
    model = Classifier()
    run(model, base(1000))
    model.strategy = "survival"
    stream = base(300, seed=1)
    assert share(guess(model, stream)) > 0.96
    model.strategy = "full"
    for row, label in stream:
        model.learn_one(row, label)
    assert model.rows == model.labels == 1300


def test_an_unknown_strategy_is_refused():
    with pytest.raises(ValueError, match="full, saver, survival"):
        Classifier().strategy = "turbo"


@pytest.mark.resident
def test_shrinking_returns_pages_and_restoring_returns_the_concepts():
    model = Classifier()
    for concept in range(6):
        run(model, sector(1500, concept, seed=concept, concepts=24))
    model.name_concept(2, "second")
    before, used = model.concepts(), model.memory_used

    def resident():
        return sum(region.rss for region in psutil.Process().memory_maps(grouped=False) if region.path == "[anon]")

    pages = resident()
    parked = model.shrink()
    assert len(model.concepts()) == 1
    assert model.memory_used < used - 400_000
    assert resident() - len(parked) < pages - 300_000

    run(model, changed(sector(600, 5, concepts=24), lambda index, row: {"new": index % 7, "x20": row["x20"] * 50}))
    model = Classifier.from_bytes(model.to_bytes())
    for _ in range(2):  # a second time changes nothing
        model.restore(parked)
        assert [(c["id"], c["name"]) for c in model.concepts()] == [(c["id"], c["name"]) for c in before]
    assert share(run(model, sector(200, 1, seed=9, concepts=24))[30:]) > 0.93
    assert model.concept == 2
