import random
from datetime import datetime
from itertools import pairwise

import pytest

from agents import Simulated
from recurra.cli.label import read_span
from recurra.labels.desk import NoRows
from recurra.labels.export import labelled_rows
from recurra.labels.spans import rows_to_teach, spread
from recurra.pipeline.settings import Settings
from recurra.store.journal import Journal

HOUR = 3600


def around(centre, count, seed=0):
    draw = random.Random(seed)
    return [{"a": draw.gauss(centre, 1), "b": draw.random()} for _ in range(count)]


def test_a_span_given_hours_late_after_a_restart_teaches_its_own_rows(tmp_path):
    with Simulated(tmp_path) as agent:
        start = agent.clock.wall()
        agent.feed(around(0, 20) + around(9, 20) + around(5, 600), seconds_each=60)
    with Simulated(tmp_path, agent.clock) as agent:
        assert agent.labels.label_span("low", start, start + 1200).rows_found == 20
        assert agent.labels.label_span("high", start + 1201, start + 2400).rows_found == 20
        assert agent.accuracy([({"a": 0, "b": 0.5}, "low"), ({"a": 9, "b": 0.5}, "high")]) == 1


def test_a_long_span_does_not_drown_a_short_one(tmp_path):
    with Simulated(tmp_path) as agent:
        agent.feed(around(6, 20))
        agent.labels.label_last("rare", 20)
        agent.feed(around(0, 30_000))
        assert agent.labels.label_last("usual", 29_999.5).rows_taught < 400
        agent.feed(around(0, 300))
        assert agent.accuracy([(row, "rare") for row in around(6, 100, seed=1)]) > 0.9


def test_the_rows_taken_cover_the_whole_span():
    for count in [*range(70), 1000, 54_321]:
        wanted = rows_to_teach(count)
        taken = list(spread([(count, range(count).__iter__)], count, wanted))
        assert len(taken) == wanted
        assert wanted == count or count > 32
        edges = [0, *taken, count]
        assert all(b - a <= 2 * count / max(wanted, 1) + 1 for a, b in pairwise(edges))
    assert len({index % 10 for index in spread([(1000, range(1000).__iter__)], 1000, 100)}) == 10


def test_the_same_label_twice_teaches_once_and_another_corrects_the_export(tmp_path):
    with Simulated(tmp_path) as agent:
        agent.feed(around(0, 10))
        assert [agent.labels.label_last(label, 60).rows_taught for label in ("x", " X", "y")] == [10, 0, 10]
        assert [row["label"] for row in labelled_rows(agent.history, agent.journal)] == ["y"] * 10


def test_a_label_that_cannot_be_taken_says_why_and_stores_nothing(tmp_path):
    with Simulated(tmp_path) as agent:
        agent.feed(around(0, 10))
        agent.wait(HOUR)
        with pytest.raises(NoRows, match="the history starts at"):
            agent.labels.label_last("x", 60)
        with pytest.raises(ValueError, match="blank"):
            agent.labels.label_last(" ", 2 * HOUR)
        for impossible in ("x" * 256, "a\0b"):
            with pytest.raises(ValueError, match="at most 255 bytes"):
                agent.labels.label_last(impossible, 2 * HOUR)
            with pytest.raises(ValueError, match="at most 255 bytes"):
                agent.labels.start_session(impossible)
        agent.feed({"a": 1, "label": number} for number in range(agent.model.max_classes))
        with pytest.raises(ValueError, match="limit of 64 classes"):
            agent.labels.label_last("one more", 60)
        assert agent.journal.totals() == (0, 0)


@pytest.mark.parametrize("by_date", [False, True])
def test_a_span_takes_the_same_rows_as_if_every_block_were_read(tmp_path, by_date):
    draw = random.Random(0)
    with Simulated(tmp_path, settings=Settings(time="t")) as agent:
        began = agent.clock.wall()
        for id in range(1500):
            stated = {"t": agent.clock.wall() - draw.uniform(0, 90)} if id % 500 > 200 and id % 3 else {}
            agent.feed([{"id": id, "a": draw.random(), **stated}, *[{"id": id, "label": "x"}] * (id % 7 == 0)])
            if draw.random() < 0.03:
                agent.history.flush()
        rows = [entry for entry in agent.history.after(0) if entry.values is not None]
        for _ in range(40):
            start, end = sorted(began + draw.uniform(-100, 1900) for _ in range(2))
            inside = [row for row in rows if start <= (row.time if by_date else row.arrived) <= end]
            runs, count, wanted = (
                list(agent.history.rows_between(start, end, by_date)),
                len(inside),
                draw.randrange(200),
            )
            assert sum(run.length for run in runs) == count
            assert list(spread(runs, count, wanted)) == list(spread([(count, inside.__iter__)], count, wanted))


def test_only_the_runs_with_a_chosen_row_are_read():
    read = []
    runs = [(10, lambda run=run: read.append(run) or range(10 * run, 10 * run + 10)) for run in range(1000)]
    assert [row // 10 for row in spread(runs, 10_000, 20)] == read


def test_from_and_to_go_by_the_time_that_a_row_states(tmp_path):
    with Simulated(tmp_path, settings=Settings(time="t")) as agent:
        agent.feed({"t": 1.5e9 + 60 * minute, "a": minute} for minute in range(30))
        agent.history.flush()
        assert agent.labels.label_span("x", 1.5e9, 1.5e9 + 599, by_date=True).rows_found == 10
        assert agent.labels.label_last("y", 4.5).rows_found == 5


def test_a_row_that_the_history_left_out_can_still_be_labelled(tmp_path):
    agent = Simulated(tmp_path, max_size=1 << 16)
    agent.feed(({"id": index, "a": index} for index in range(3000)), seconds_each=0)
    agent.labels.label_row("by id", 2990)
    agent.labels.label_row("newest")
    assert [row["a"] for row in labelled_rows(agent.history, agent.journal)] == [2999]
    agent.crash()
    with Simulated(tmp_path) as agent:
        assert agent.model.classes == ["by id", "newest"]


def test_a_session_learns_as_it_goes_and_only_its_own_rows(tmp_path):
    with Simulated(tmp_path) as agent:
        agent.feed(around(5, 50))
        agent.labels.start_session("sit")
        agent.feed(around(0, 600))
        assert agent.model.classes == ["sit"]
        agent.labels.start_session("walk")
        agent.feed(around(9, 100))
        stopped = agent.labels.stop_session()
        agent.feed(around(5, 50))
        assert (stopped.value, stopped.rows_found) == ("walk", 100)
        assert agent.model.labels == rows_to_teach(600) + rows_to_teach(100)
        with pytest.raises(ValueError, match="no session"):
            agent.labels.stop_session()


@pytest.mark.parametrize(("away", "goes_on"), [(30, True), (HOUR, False)])
def test_a_session_outlasts_a_crash_but_not_a_long_absence(tmp_path, away, goes_on):
    agent = Simulated(tmp_path)
    agent.labels.start_session("walk")
    agent.feed(around(0, 20))
    agent.crash()
    agent.clock.advance(away)
    with Simulated(tmp_path, agent.clock) as agent:
        assert agent.model.classes == ["walk"]
        assert (agent.labels.session is not None) == goes_on


def test_a_forgotten_session_ends(tmp_path):
    with Simulated(tmp_path, max_age=HOUR) as agent:
        agent.labels.start_session("walk")
        agent.feed(around(0, 70), seconds_each=60)
        assert agent.labels.session is None


def test_the_journal_is_bounded_and_drops_only_what_was_learned(tmp_path):
    with Simulated(tmp_path) as agent:
        agent.journal.max_size = 4000
        agent.set_frozen(True)
        for _ in range(10):
            agent.feed(around(0, 20))
            agent.labels.label_last("x", 19.5)
        assert agent.journal.totals() == (10, 200)
        agent.set_frozen(False)
        agent.labels.label_row("y")
        assert agent.model.labels == 201
    assert 1 < Journal(tmp_path).totals()[0] < 10


@pytest.mark.parametrize(
    ("since", "until", "start", "end"),
    [
        ("08:00", "08:30", "2025-03-10 08:00", "2025-03-10 08:30"),
        ("22:00", "06:00", "2025-03-09 22:00", "2025-03-10 06:00"),
        ("8:15pm", None, "2025-03-09 20:15", "2025-03-10 09:00"),
        ("2025-03-01 14:00", "14:30", "2025-03-01 14:00", "2025-03-01 14:30"),
    ],
)
def test_a_time_of_day_means_the_latest_one(since, until, start, end):
    def epoch(text):
        return datetime.fromisoformat(text).timestamp()

    assert read_span(since, until, epoch("2025-03-10 09:00")) == (epoch(start), epoch(end))


@pytest.mark.parametrize("text", ["14", "soon", "03/04/2025 10:00"])
def test_an_unclear_time_is_refused(text):
    with pytest.raises(ValueError, match="2025-01-31"):
        read_span(text, None, 1.75e9)
