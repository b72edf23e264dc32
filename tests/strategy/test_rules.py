import random
import time

import pytest

from device import parse
from recurra.strategy.rules import Rules, Situation

NIGHT = '[[strategy.rules]]\nuse = "saver"\nbetween = "22:00-06:00"\n'


def situation(clock="Mon 12:00", context=None, **facts):
    return Situation(facts, context or {}, time.strptime(clock, "%a %H:%M"))


def first_choice(text="", **keys):
    rules = Rules(parse(text).strategy)
    rules.decide(situation(**keys), 0)
    return rules.current


def switches(situations, text=""):
    rules = Rules(parse(text).strategy)
    return [(step, switch) for step, each in enumerate(situations) if (switch := rules.decide(each, 10 * step))]


@pytest.mark.parametrize(
    ("facts", "strategy"),
    [
        ({}, "full"),
        ({"plugged": False}, "full"),
        ({"battery": 20, "plugged": False}, "full"),
        ({"battery": 19, "plugged": False}, "saver"),
        ({"battery": 19}, "saver"),
        ({"battery": 0, "plugged": False}, "survival"),
        ({"battery": 2, "plugged": True}, "full"),
        ({"temperature": 82}, "saver"),
        ({"battery_temperature": 46}, "saver"),
        ({"load": 3.5}, "saver"),
    ],
)
def test_the_default_rules(facts, strategy):
    assert first_choice(**facts)[:2] == (strategy, False)


def test_a_wobbling_battery_switches_once():
    chance = random.Random(0)
    wobble = [situation(battery=chance.choice([19, 20, 21]) if n % 50 < 25 else 21) for n in range(1000)]
    found = switches([situation(battery=19), *wobble, *[situation(battery=26)] * 7])
    assert found == [
        (0, ("saver", False, "battery is 19%, below 20% and on battery")),
        (1007, ("full", False, "no rule applies")),
    ]


def test_a_loose_cable_does_not_flap_and_survival_does_not_wait():
    loose = [situation(battery=10, plugged=n % 4 > 0) for n in range(100)]
    assert [(step, switch.strategy) for step, switch in switches([*loose, situation(battery=4)])] == [
        (0, "saver"),
        (100, "survival"),
    ]


def test_memory_pressure_is_apart_from_the_strategy():
    found = switches([situation(battery=10, memory_free=free) for free in [50, 8, *[15] * 20, *[30] * 7]])
    assert [(step, *switch[:2]) for step, switch in found] == [
        (0, "saver", False),
        (1, "saver", True),
        (28, "saver", False),
    ]
    assert "memory free is 8%, below 10%" in found[1][1].reason
    assert "pressure is over" in found[2][1].reason


@pytest.mark.parametrize(
    ("clock", "strategy"), [("21:59", "full"), ("22:00", "saver"), ("05:59", "saver"), ("06:00", "full")]
)
def test_at_night(clock, strategy):
    assert first_choice(NIGHT, clock=f"Mon {clock}").strategy == strategy


def test_rules_on_context_and_weekday():
    text = '[[strategy.rules]]\nuse = "saver"\nweekdays = ["sat"]\ncontext = { place = "bag" }'
    assert first_choice(text, clock="Sat 12:00", context={"place": " Bag"}).reason == "the day is sat and place is bag"
    assert first_choice(text, clock="Fri 12:00", context={"place": "bag"}).strategy == "full"
    assert first_choice(text, clock="Sat 12:00").strategy == "full"


def test_own_rules_come_after_survival_and_before_the_other_defaults():
    text = '[[strategy.rules]]\nuse = "full"\n'
    assert [first_choice(text, battery=level).strategy for level in (10, 3)] == ["full", "survival"]
    assert first_choice("[strategy]\ndefault_rules = false", battery=3, memory_free=1)[:2] == ("full", False)


def test_a_high_threshold_can_still_let_go():
    text = '[strategy]\nhold = "0s"\n[[strategy.rules]]\nuse = "saver"\nbattery_below = 98'
    found = switches([situation(battery=level) for level in (97, 98, 100)], text)
    assert [(step, switch.strategy) for step, switch in found] == [(0, "saver"), (2, "full")]
