"""The event for input unlike anything seen."""

import random

from recurra import Classifier


def events_after(rows):
    model = Classifier()
    for row in rows:
        model.predict_one(row)
    return model.take_events()


def steady(count, features=12, seed=0):
    draw = random.Random(seed)
    return [{f"s{index}": draw.gauss(20, 1) for index in range(features)} for _ in range(count)]


def test_steady_input_and_a_glitch_raise_nothing():
    assert events_after([*steady(5000), {"s3": 900}, *steady(15_000, seed=1)]) == []


def test_one_odd_sensor_is_named_once_without_any_label():
    odd = [row | {"s3": row["s3"] + 60} for row in steady(600, seed=1)]
    (event,) = events_after(steady(2000) + odd + steady(600, seed=2) + odd)
    assert (event["event"], event["feature"]) == ("unfamiliar_input", "s3")
    assert 2000 < event["row"] < 2010


def test_usual_values_in_an_unusual_combination_are_noticed():
    draw = random.Random(0).random
    together = [{"speed": (value := draw()), "current": value + draw() / 50} for _ in range(2000)]
    assert len(events_after(together + [{"speed": 0.05, "current": 0.95}] * 10)) == 1
