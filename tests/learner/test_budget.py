"""The budget holds, whatever the stream does."""

import random
import tracemalloc

import msgpack
import psutil
import pytest

from recurra import Classifier
from synthetic import base, run


@pytest.mark.resident
def test_three_million_rows_with_a_counter_and_unique_strings():
    draw = random.Random(0).random
    model = Classifier("256KiB")
    hits, sizes = [], []
    for stretch in range(150):
        weight_a, weight_b, right = draw() - 0.5, draw() - 0.5, 0
        for index in range(stretch * 20_000, (stretch + 1) * 20_000):
            a, b = draw() - 0.5, draw() - 0.5
            row, label = {"a": a, "b": b, "counter": index, "uuid": f"u{index}"}, a * weight_a + b * weight_b > 0
            right += model.predict_one(row) == label
            if index % 4 == 0:
                model.learn_one(row, label)
            assert model.memory_used <= 262_144
        hits.append(right / 20_000)
        sizes.append(psutil.Process().memory_info().rss)
    assert min(hits[-20:]) > 0.9
    assert sizes[-1] - sizes[10] < 500_000


def test_a_settled_model_allocates_nothing_that_lasts():
    model = Classifier()
    stream = base(6000)
    run(model, stream)
    tracemalloc.start()
    for row, label in stream:
        model.predict_one(row)
        model.learn_one(row, label)
    _, peak = tracemalloc.get_traced_memory()
    tracemalloc.stop()
    assert peak < 2000


def differences(one, other):
    first, second = (msgpack.unpackb(model.to_bytes())[3]["parts"] for model in (one, other))
    return [(part, name) for part in first for name in first[part] if first[part][name] != second[part][name]]


@pytest.mark.parametrize("seed", range(12))
def test_any_mix_of_calls_stays_in_budget_and_reloads_exactly(seed):
    draw = random.Random(seed)
    context = draw.sample(["c", "f1", "f2"], seed % 3)
    model = Classifier(draw.choice([64, 100, 256, 2048]) << 10, context=context, text=["note"][: seed % 2])
    names = [f"f{index}" + "x" * draw.choice([0, 0, 200]) * (index > 2) for index in range(draw.choice([5, 90, 2500]))]
    classes, width, parked = 2, 3, None
    for index in range(1500):
        classes = min(model.max_classes, classes + (draw.random() < seed / 60))
        width = min(len(names), width + (draw.randrange(600) if draw.random() < 0.004 else 0))
        row = {name: draw.gauss(0, 10 ** (index // 400)) for name in names[:width]} | {"c": f"v{index // 40}"}
        row["note"] = " ".join(f"w{draw.randrange(3000)}" for _ in range(draw.choice([0, 5, 150])))
        label = f"{int(row['f0'] > 0) ^ index // 150 % 2 if index % 5 else draw.randrange(classes):0{seed * 20}}"
        twin = Classifier.from_bytes(model.to_bytes()) if index % 97 == 0 and not parked else None
        answers = []
        for each in filter(None, (model, twin)):
            each.strategy = model.strategy
            answers.append(each.predict_proba_one(row, id=index))
            each.learn_late(index - index % 3, label)
            each.learn_past(row, label, index // 2)
        assert answers[0] == answers[-1]
        assert not twin or differences(twin, model) == []
        assert model.memory_used <= model.budget
        action = draw.randrange(400)
        if action == 0 and model.concepts():
            model.forget_concept(draw.choice(model.concepts())["id"])
        elif action in (1, 2) and model.concepts():
            model.pin_concept(model.concepts()[-1]["id"])
        elif action == 3:
            model.strategy = draw.choice(["full", "saver", "survival"])
        elif action in (4, 5):
            parked = model.restore(parked) if parked else model.shrink()


@pytest.mark.parametrize("budget", ["63KiB", "2GiB", "lots", "", -1, "nan"])
def test_a_bad_budget_is_refused(budget):
    with pytest.raises(ValueError, match=r"budget must be|not a size"):
        Classifier(budget)
