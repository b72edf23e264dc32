"""The benchmark's arithmetic: verdicts, percentiles, the label schedule, and the rules of timing."""

import json
import math
import random

import pytest

from recurra_host.benchmarks.learners import Learner
from recurra_host.benchmarks.options import Case
from recurra_host.benchmarks.results import MISSING, Measure, Table, summarise
from recurra_host.benchmarks.sections.accuracy import REGIMES, score
from recurra_host.benchmarks.sections.latency import spread
from recurra_host.benchmarks.timing import best_of, beyond_the_start, race
from recurra_host.streams import Stream


class Scripted(Learner):
    """Repeats its last label, and claims a fixed time for each row."""

    def __init__(self, labels, seconds_a_row=0.0):
        self.seconds_a_row = seconds_a_row
        super().__init__(Case("", Stream([{}] * len(labels), list(labels), ())))

    def reset(self):
        self.last, self.calls = None, []

    def predict(self, row):
        self.calls.append(("predict", row))
        return self.last

    def learn(self, row):
        self.calls.append(("learn", row))
        self.last = self.stream.labels[row]

    def play(self, start, stop):
        return (stop - start) * self.seconds_a_row


def table_of(measure, *figures):
    return Table("T", ["Case", measure], [[f"case {index}", figure] for index, figure in enumerate(figures)])


@pytest.mark.parametrize(
    ("measure", "figures", "expected"),
    [
        (Measure("m", target=2), (2.0, 8.0, MISSING), ["4.00x", "2.00x", "case 0", "met"]),
        (Measure("m", target=3), (8.0, 2.0), ["4.00x", "2.00x", "case 1", "met by the mean, missed by the worst"]),
        (Measure("m", target=5), (8.0, 2.0), ["4.00x", "2.00x", "case 1", "missed"]),
        (Measure("m", target=8, is_cost=True), (8.0, 2.0), ["4.00x", "8.00x", "case 0", "met"]),
        (Measure("m", target=3, is_cost=True), (8.0, 2.0), ["4.00x", "8.00x", "case 0", "missed"]),
        (Measure("m", target=3, is_lead=True), (8.0, -2.0), ["+3.00", "-2.00", "case 1", "met"]),
        (Measure("m", target=3, is_lead=True), (1.0, -2.0), ["-0.50", "-2.00", "case 1", "missed"]),
    ],
)
def test_a_target_is_judged_by_the_mean_and_the_worst_case(measure, figures, expected):
    assert summarise([table_of(measure, *figures)])[0].rows[0][2:] == expected


def test_the_ratio_furthest_from_its_target_comes_first():
    measures = {Measure("fine"): 3.0, Measure("slow", target=30): 10.0, Measure("dear", is_cost=True): 2.0}
    worst = summarise(table_of(*item) for item in measures.items())[-1]
    assert [row[0] for row in worst.rows] == ["slow", "dear", "fine"]


def test_what_was_not_measured_gets_no_verdict_and_is_strict_json():
    table = table_of(Measure("m", target=2), MISSING)
    assert summarise([table]) == []
    assert json.loads(json.dumps(table.as_json(), allow_nan=False))["rows"] == [["case 0", None]]
    assert table.as_markdown().splitlines()[-1].replace(" ", "") == "|case0|-|"


def test_percentiles_are_by_rank():
    seconds = [row / 1e6 for row in random.Random(0).sample(range(1, 2001), 2000)]
    assert spread(seconds) == pytest.approx([1000, 1998, 2000, 1.998])
    assert math.isnan(spread(seconds[:999])[1])


@pytest.mark.parametrize("regime", REGIMES, ids=lambda regime: regime.key)
def test_a_label_follows_its_rows_prediction_by_the_delay(regime):
    learner = Scripted("ab" * 2000)
    score(learner, regime)
    taught = [(row, learner.calls[at - 1]) for at, (call, row) in enumerate(learner.calls) if call == "learn"]
    assert all(before == ("predict", row + regime.delay) for row, before in taught)
    assert len(taught) == pytest.approx(regime.share * (4000 - regime.delay), abs=40 * (regime.share < 1))


def test_the_first_class_is_guessed_until_the_first_label():
    every, _, late = REGIMES
    assert score(Scripted("aabb"), every) == 75
    assert score(Scripted("aaab"), late) == 75
    assert score(Scripted("abbb"), late) == 25


def test_a_slow_rival_is_stopped_and_compared_on_the_same_rows():
    rows, ours, theirs = race(Scripted("a" * 10_000, 1e-5), Scripted("a" * 10_000, 1e-3), repeats=3, patience=1)
    assert 1000 <= rows < 1300
    assert (ours, theirs) == pytest.approx((rows * 1e-5, rows * 1e-3))


def test_the_best_run_counts_and_a_long_one_is_not_repeated():
    assert best_of(3, iter([0.3, 0.1, 0.2, 0.0]).__next__) == 0.1
    assert best_of(3, iter([9.0, 1.0]).__next__) == 9


def test_a_run_that_is_nearly_all_start_gives_no_figure():
    assert beyond_the_start(3, 1) == 2
    assert math.isnan(beyond_the_start(1.1, 1))
