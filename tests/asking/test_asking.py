import random
import subprocess
import sys
import time
from collections import Counter
from itertools import pairwise

import pytest

from agents import Simulated, base_rows, labelled, recurra
from recurra.config.agent import AskingConfig
from recurra.device.questions import Questions
from recurra.pipeline.settings import Settings


def asking(agent, **config):
    """The agent's questions, and a list that fills with their events."""
    asked = []
    agent.tick = lambda now: None  # days pass here, and their saves would take most of the time
    agent.pipeline.on_event = lambda event: event["event"] == "label_wanted" and asked.append(event)
    return Questions(agent, AskingConfig(**config)), asked


def unlabelled(count, seed=1, **more):
    return [{**row, **more, "id": row["a"]} for row, _ in base_rows(count, seed)]


@pytest.mark.parametrize("seconds_each", [20, 300])
def test_it_keeps_to_the_allowance_and_the_hours_and_uses_most_of_it(tmp_path, seconds_each):
    with Simulated(tmp_path) as agent:
        _, asked = asking(agent, per_day=6, between="08:00-20:00")
        agent.feed(labelled(base_rows(300)))
        agent.feed(unlabelled(4 * 86400 // seconds_each), seconds_each)
    moments = [time.localtime(question["to"]) for question in asked]
    assert max(Counter(moment.tm_yday for moment in moments).values()) <= 6
    assert len(asked) >= 18
    assert all(8 <= moment.tm_hour < 20 for moment in moments)
    assert min(later["to"] - earlier["to"] for earlier, later in pairwise(asked)) > 180
    assert "prediction" not in asked[0]


def test_it_asks_near_the_border_between_classes(tmp_path):
    with Simulated(tmp_path) as agent:
        _, asked = asking(agent, per_day=20)
        agent.feed(labelled(base_rows(500)))
        assert not asked  # those rows came with their labels
        agent.feed(unlabelled(6000), 30)
    assert all(abs(question["id"] - 0.5) < 0.1 for question in asked[-15:])


def test_a_new_context_is_asked_about_and_a_flickering_one_is_not(tmp_path):
    with Simulated(tmp_path, settings=Settings(context=["place"])) as agent:
        agent.feed([{**row, "place": "lab"} for row in labelled(base_rows(300))])
        _, asked = asking(agent, per_day=200)
        agent.feed(unlabelled(1000, place="lab"), 10)
        asked.clear()
        agent.feed([{"a": 0.99, "b": 0.5, "place": "hall"}] * 10, 10)
        assert asked[0]["reason"] == "the context has changed"
        draw = random.Random(0).random
        agent.feed([{**row, "place": str(draw() < 0.5)} for row in unlabelled(3000)], 10)
    assert {question["reason"] for question in asked[-20:]} == {"it is unsure"}


def test_a_restart_brings_no_new_allowance_and_a_frozen_agent_does_not_ask(tmp_path):
    for frozen, expected in ((True, 0), (False, 1), (False, 0)):
        with Simulated(tmp_path) as agent:
            agent.set_frozen(frozen)
            _, asked = asking(agent, per_day=1)
            agent.feed(unlabelled(5))
        assert len(asked) == expected


def test_the_event_names_its_row_and_a_label_closes_the_question(tmp_path):
    with Simulated(tmp_path) as agent:
        questions, asked = asking(agent, per_day=1)
        agent.feed([{"a": 1}, {"a": 2}])
        [question] = asked
        assert questions.open_question() == question
        with pytest.raises(ValueError, match="no longer open"):
            questions.answer(question["row"] + 1, "x")
        assert agent.labels.label_span("x", question["from"], question["to"], by_date=True).rows_found == 1
        assert questions.open_question() is None


def test_it_is_an_event_on_stdout_and_is_not_loaded_when_off(tmp_path):
    config = tmp_path / "asks.toml"
    config.write_text("[asking]\nper_day = 3")
    assert recurra("run", "--config", config, send=[{"id": 7, "a": 1}]).messages[1]["id"] == 7
    config.write_text("")
    command = [sys.executable, "-X", "importtime", "-m", "recurra", "run", "--config", config]
    imports = subprocess.run(command, input="", text=True, capture_output=True, check=True).stderr
    assert "recurra.service.sampler" in imports
    assert not any(name in imports for name in ("recurra.labels.asking", "home_assistant", "recurra.ui"))
