import math
import random
import time

from device import parse
from recurra.rows import Label, Rejected
from recurra.rows.join import Join
from recurra.sources.feed import Feed
from recurra.sources.inbox import Inbox

TWO = '[sources.a]\ntype = "stdin"\nmax_age = "10s"\n[sources.b]\ntype = "system"\nmax_age = "1m"\n'


class Bench:
    """Feeds and their join, on a clock that the test sets."""

    def __init__(self, text, max_fields=1000):
        config = parse(text)
        self.now = 0.0
        self.inbox = Inbox(config.sources)
        self.feeds = {name: Feed(name, config, self.inbox, lambda: self.now) for name in config.sources}
        self.join = Join(config, max_fields)

    def say(self, now, source, **values):
        self.now = now
        self.feeds[source].reading(values)
        items = self.join.take(self.inbox.take(9)[0])
        return items[0] if items else None


def test_each_source_goes_missing_at_its_own_age():
    bench = Bench(TWO)
    assert bench.say(0, "a", x=1).values == {"a.x": 1}
    assert bench.say(10, "b", x=2).values == {"a.x": 1, "b.x": 2}
    assert bench.say(10.1, "b", x=3).values == {"b.x": 3}
    assert bench.say(70, "a", x=4).values == {"a.x": 4, "b.x": 3}
    assert bench.say(71, "a", y=5).values == {"a.y": 5}


def test_the_wall_clock_plays_no_part(monkeypatch):
    bench = Bench(TWO)
    bench.say(0, "a", x=1)
    for second, step in enumerate((-3600, 365 * 86400)):
        monkeypatch.setattr(time, "time", lambda step=step: 1.8e9 + step)
        assert bench.say(second, "b", x=2).values == {"a.x": 1, "b.x": 2}


def test_merged_fields_match_a_plain_model():
    chance, bench, latest, now = random.Random(0), Bench(TWO + "merge = true"), {}, 0
    for value in range(2000):
        now += chance.expovariate(1 / 15)
        name = chance.choice("pqrstu")
        latest[f"b.{name}"] = (value, now)
        expected = {name: value for name, (value, at) in latest.items() if now - at <= 60}
        assert bench.say(now, "b", **{name: value}).values == expected


def test_endless_new_names_do_not_widen_the_row_past_the_limit():
    bench = Bench(TWO + "merge = true", max_fields=10)
    rows = [bench.say(0, "b", **{f"f{i}": i}) for i in range(100)]
    assert list(rows[-1].values.values()) == [95, 96, 97, 98, 99]


def test_a_name_too_long_for_the_learner_does_not_spoil_other_rows():
    bench = Bench(TWO)
    assert isinstance(bench.say(0, "a", **{"x" * 254: 1}), Rejected)
    assert bench.say(1, "b", x=2).values == {"b.x": 2}


def test_only_a_trigger_or_a_labelled_reading_makes_a_row():
    bench = Bench(TWO + '[rows]\ntrigger = ["b"]')
    assert bench.say(0, "a", x=1) is None
    assert bench.say(1, "b", x=2, id=7)[:3] == ({"a.x": 1, "b.x": 2}, 7, None)
    assert bench.say(2, "a", x=3, label=False)[:3] == ({"a.x": 3, "b.x": 2}, None, False)


def test_timed_rows_slow_down_and_stop_when_all_is_stale():
    bench = Bench(TWO + '[rows]\nevery = "2s"')
    assert bench.join.deadline == math.inf
    assert bench.say(0, "a", x=1) is None
    times = []
    while bench.join.deadline < math.inf:
        bench.join.slowdown = 1 if len(times) < 2 else 2
        if row := bench.join.tick(bench.join.deadline):
            times.append(row.at)
    assert times == [0.25, 2.25, 4.25, 8.25]


def test_slower_sampling_does_not_make_a_source_stale():
    bench = Bench(TWO)
    bench.feeds["b"].slow_down(10)
    bench.say(0, "b", x=1)
    assert "b.x" in bench.say(100, "a", x=2).values


def test_a_held_label_marks_every_row_until_it_ends_and_is_never_a_feature():
    bench = Bench(TWO + 'label = "state"\nhold_label = true')
    assert bench.say(0, "b", state="run") is None
    assert bench.say(1, "a", x=1)[:3] == ({"a.x": 1}, None, "run")
    assert bench.say(60, "a", x=1).label == "run"
    assert bench.say(61, "a", x=1).label is None
    assert bench.say(62, "b", state=0, rpm=5)[:3] == ({"a.x": 1, "b.rpm": 5}, None, 0)
    bench.say(63, "b", state="unavailable")
    assert bench.say(64, "a", x=1).label is None


def test_a_label_alone_names_its_rows():
    bench = Bench(TWO)
    assert bench.say(0, "a", label="x") == Label("x", source="a")
    assert bench.say(0, "a", label="x", id=0) == Label("x", id=0, source="a")
    assert bench.say(0, "a", label="x", last="20m").ago == (1200, 0)
    assert bench.say(0, "a", label="x", **{"from": "2025-01-01T00:00Z", "to": 1735689660}).between == (
        1735689600,
        1735689660,
    )
    assert bench.say(0, "a", label=" ") is None
    for span in ({"last": 20}, {"last": "1m", "id": 1}, {"from": 1735689600}, {"from": "10:00", "to": "11:00"}):
        assert isinstance(bench.say(0, "a", label="x", **span), Rejected)


def test_no_window_straddles_a_gap_in_a_live_source():
    bench = Bench('[sources.a]\ntype = "serial"\nport = "p"\nwindow = { rate = 10, length = "300ms" }')
    rows = [bench.say(now, "a", x=x) for now, x in [(0, 9), (0.1, 9), (5, 1), (5.1, 2), (5.2, 3)]]
    assert [row and row.values["x.mean"] for row in rows] == [None, None, None, None, 2]
