import random

import pytest

from agents import Simulated, base_rows, labelled


def answers(agent):
    copy = type(agent.model).from_bytes(agent.model.to_bytes())
    return copy.rows, copy.labels, copy.classes, [copy.predict_proba_one(row) for row, _ in base_rows(50, seed=99)]


def live(agent, seed, mistakes=False):
    """A stretch of life with labels of every kind. With `mistakes`, also wrong labels that are taken back later."""
    draw, pairs = random.Random(seed), base_rows(400, seed)
    for index, (row, label) in enumerate(pairs):
        agent.feed([{"id": index, **row, **({"label": label} if draw.random() < 0.1 else {})}], seconds_each=5)
        if draw.random() < 0.1 and index > 20:
            agent.feed([{"id": index - 20, "label": pairs[index - 20][1]}], seconds_each=0)
        if index % 100 in (10, 30, 90):
            agent.labels.label_row(label)
        if mistakes and index % 100 in (40, 55):
            agent.labels.label_last("mistake", 100)
        if mistakes and index % 100 in (70, 80):
            assert agent.labels.undo().value == "mistake"


@pytest.mark.parametrize("seed", range(3))
def test_undo_leaves_the_model_as_if_the_label_had_never_been_given(tmp_path, seed):
    with Simulated(tmp_path / "careful") as careful, Simulated(tmp_path / "hasty") as hasty:
        live(careful, seed)
        live(hasty, seed, mistakes=True)
        assert answers(hasty) == answers(careful)


@pytest.mark.parametrize("seed", range(3))
def test_after_a_crash_the_model_is_as_it_was_at_the_last_given_label(tmp_path, seed):
    agent = Simulated(tmp_path)
    live(agent, seed, mistakes=True)
    agent.labels.label_last("last word", 20)
    before = answers(agent)
    agent.crash()
    with Simulated(tmp_path, agent.clock) as agent:
        assert answers(agent) == before


def test_undo_works_over_a_restart_and_for_ten_minutes_only(tmp_path):
    with Simulated(tmp_path) as agent:
        agent.feed(labelled(base_rows(100)))
        agent.labels.label_last("older", 10)
        agent.wait(400)
        agent.labels.label_last("newer", 500)
    agent.clock.advance(400)
    with Simulated(tmp_path, agent.clock) as agent:
        assert agent.labels.undo().value == "newer"
        with pytest.raises(ValueError, match="10 minutes"):
            agent.labels.undo()
        assert set(agent.model.classes) == {"hi", "lo", "older"}
    assert not list(tmp_path.glob("undo-*"))


def test_a_long_session_can_be_undone_when_it_ends(tmp_path):
    with Simulated(tmp_path) as agent:
        agent.labels.start_session("walk")
        agent.feed(row for row, _ in base_rows(2000))
        agent.labels.stop_session()
        agent.labels.undo()
        assert (agent.model.rows, agent.model.labels) == (2000, 0)


def test_undo_keeps_names_pins_and_the_freeze(tmp_path):
    with Simulated(tmp_path) as agent:
        agent.feed(labelled(base_rows(100)))
        agent.labels.label_last("right", 5)
        agent.labels.label_last("wrong", 10)
        concept = agent.model.concepts()[0]["id"]
        agent.model.name_concept(concept, "home")
        agent.model.pin_concept(concept)
        agent.set_frozen(True)
        agent.feed([{"a": 1, "label": "while frozen"}])
        agent.labels.undo()
        assert set(agent.model.classes) == {"hi", "lo", "right"}
        assert [(each["name"], each["pinned"]) for each in agent.model.concepts() if each["name"]] == [("home", True)]


def test_a_frozen_agent_learns_nothing_and_a_persons_label_waits(tmp_path):
    with Simulated(tmp_path) as agent:
        agent.set_frozen(True)
        agent.feed([{"a": 1, "label": "x"}, {"id": 1, "a": 2}, {"id": 1, "label": "y"}, {"a": 3}])
        agent.labels.label_row("given")
        assert agent.pipeline.label_counts["frozen"] == 2
    with Simulated(tmp_path) as agent:
        assert agent.model.labels == 0
        agent.set_frozen(False)
        assert agent.model.classes == ["given"]


@pytest.mark.parametrize("ending", ["power returns", "battery dies"])
def test_survival_saves_at_once_and_keeps_every_label_for_later(tmp_path, ending):
    agent = Simulated(tmp_path)
    agent.feed(labelled(base_rows(10)), seconds_each=0)
    agent.set_strategy("survival", False)
    assert agent.saved_at is not None
    agent.feed([*labelled(base_rows(50, seed=1)), {"id": 1, "a": 2}, {"id": 1, "label": "hi"}, {"a": 3}])
    agent.labels.label_row("hi")
    assert agent.model.labels == 10
    if ending == "battery dies":
        agent.crash()
        agent = Simulated(tmp_path)
    with agent:
        agent.set_strategy("full", False)
        assert agent.model.labels == 62


def test_the_labels_kept_for_later_take_bounded_memory_and_none_is_lost(tmp_path):
    with Simulated(tmp_path) as agent:
        agent.set_strategy("survival", False)
        agent.feed(labelled(base_rows(25_000)), seconds_each=0)
        assert 0 < agent.model.labels < 25_000
        agent.set_strategy("saver", False)
        assert agent.model.labels == 25_000


@pytest.mark.parametrize("ending", ["memory returns", "killed for memory"])
def test_concepts_that_left_memory_come_back(tmp_path, ending):
    agent = Simulated(tmp_path)
    agent.feed(labelled(base_rows(1500) + base_rows(1500, 1, flipped=True)))
    concepts = {concept["id"] for concept in agent.model.concepts()}
    agent.set_strategy("full", True)
    assert len(agent.model.concepts()) < len(concepts)
    if ending == "killed for memory":
        agent.save()
        agent.crash()
        agent = Simulated(tmp_path)
    with agent:
        agent.set_strategy("full", False)
        assert {concept["id"] for concept in agent.model.concepts()} == concepts


def test_the_status_keeps_the_last_answers_confidence_through_an_undo(tmp_path):
    from recurra.service.status import status_of

    with Simulated(tmp_path) as agent:
        agent.feed(labelled(base_rows(50)))
        before = status_of(agent)["confidence"]
        agent.labels.label_last("other", 10)
        agent.labels.undo()
        assert status_of(agent)["confidence"] == before > 0
