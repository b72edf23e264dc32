"""Text fields and sparse rows."""

import random
from collections import Counter

import pytest

from recurra import Classifier
from synthetic import guess, run, share


def messages(count, seed=0, topics=("pump", "valve"), noise=20):
    """Each has one telling word among filler from a vast vocabulary."""
    draw = random.Random(seed)
    stream = []
    for _ in range(count):
        label = draw.randrange(2)
        words = [f"w{int(draw.paretovariate(0.2))}" for _ in range(noise)] + [f"{topics[label]}{draw.randrange(5)}"]
        stream.append(({"note": " ".join(draw.sample(words, len(words)))}, label))
    return stream


@pytest.mark.parametrize("budget", ["64KiB", "2MiB"])
@pytest.mark.parametrize("selector", ["adaptive", "best:50", "fixed:3.84"])
def test_an_endless_vocabulary_is_learned_within_the_budget(budget, selector):
    model = Classifier(budget, text=["note"], selector=selector)
    assert share(run(model, messages(2500, noise=10))[-500:]) > 0.97
    assert model.memory_used <= model.budget
    assert model.features() == {"note": "text"}
    assert all(word[:-1] in ("pump", "valve") for word in model.concepts()[0]["features"])
    if selector == "best:50":
        assert 10 <= model.selected_words <= 60


def test_case_punctuation_and_script_do_not_hide_a_word():
    model = Classifier(text=["note"])
    run(model, [({"note": "straße leck"}, "leak"), ({"note": "всё хорошо"}, "fine"), ({"note": "hot"}, "heat")] * 20)
    answers = [model.predict_one({"note": note}) for note in ("«STRASSE»…", "ХОРОШО!", "too-HOT.", "hot\0")]
    assert answers == ["leak", "fine", "heat", "heat"]


def test_text_and_numbers_work_together():
    draw = random.Random(0).random
    stream = [(row | {"level": (level := draw())}, 2 if level > 0.7 else label) for row, label in messages(1500)]
    assert share(run(Classifier(text=["note"]), stream)[-500:]) > 0.95


def test_sparse_rows_need_no_declaration_and_their_order_does_not_matter():
    plain, reversed_ = Classifier(), Classifier()
    stream = [(dict(Counter(row["note"].split())), label) for row, label in messages(1500)]
    hits = run(plain, stream)
    assert share(hits[-500:]) > 0.97
    assert len(plain.features()) < 150
    assert run(reversed_, [(dict(reversed(row.items())), label) for row, label in stream]) == hits


@pytest.mark.parametrize("form", [str.split, lambda text: Counter(text.split())])
def test_a_text_field_may_hold_words_already_split(form):
    stream = [({"note": form(row["note"])}, label) for row, label in messages(800)]
    assert share(run(Classifier(text=["note"]), stream)[-300:]) > 0.97


def test_a_concept_keeps_its_own_words_and_is_recalled_by_them():
    model = Classifier(text=["note"])
    run(model, messages(1000) + messages(1000, 1, topics=("valve", "pump")))
    assert share(run(model, messages(300, 2))[20:]) > 0.97
    assert (model.concept, len(model.concepts())) == (1, 2)


def test_a_late_label_finds_its_words_or_is_told_that_they_are_gone():
    model = Classifier("256KiB", text=["note"])
    stream = messages(1500, noise=60)
    outcomes = set()
    for index, (row, _) in enumerate(stream):
        model.predict_one(row, id=index)
        if index >= 120:
            outcomes.add(model.learn_late(index - 120, stream[index - 120][1]))
    assert outcomes == {"learned"}
    assert share(guess(model, messages(300, 1, noise=60))) > 0.95
    assert model.learn_late(1400, 0) == "unknown"


def test_words_survive_a_smaller_budget_and_more_classes():
    model = Classifier(text=["note"])
    run(model, messages(1500))
    model = Classifier.from_bytes(model.to_bytes(), budget="256KiB")
    for label in range(2, 12):
        model.learn_one({"note": f"other{label}"}, label)
    assert share(guess(model, messages(300, 1))[30:]) > 0.95


def test_a_bad_selector_is_refused():
    with pytest.raises(ValueError, match="best:500"):
        Classifier(selector="best")
