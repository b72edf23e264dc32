"""The evaluation flags of `replay`."""

import pytest

from agents import recurra
from recurra.evaluation.gauges import ConceptTracking, RamHours, RecentAccuracy
from synthetic import base_flipped_base


@pytest.fixture(scope="module")
def table(tmp_path_factory):
    path = tmp_path_factory.mktemp("study") / "log.csv"
    rows = enumerate(base_flipped_base(1000))
    path.write_text("a,Era,label\n" + "".join(f"{row['a']},{at // 1000 % 2},{label}\n" for at, (row, label) in rows))
    return path


def report(table, *flags):
    return recurra("replay", table, "--label", "label", "--json", *flags).messages[0]


def test_a_window_and_a_fading_factor_match_worked_examples():
    window, fading = RecentAccuracy(2, None), RecentAccuracy(None, 0.5)
    for row, right in enumerate([True, False, False, True], 1):
        window.add(row, right)
        fading.add(row, right)
    assert window.summary()["curve"] == [(1, 1), (2, 0.5), (3, 0), (4, 0.5)]
    assert fading.summary()["accuracy"] == 1.125 / 1.875


def test_a_gibibyte_for_an_hour_is_a_ram_hour():
    memory = RamHours(100)
    memory.add(1900, 2**30)
    memory.add(2800, 2**31)
    assert memory.total == 1


def test_tracking_matches_a_worked_example():
    tracking, concept = ConceptTracking(), 1
    for row, truth in enumerate("a" * 10 + "b" * 10 + "a" * 10):
        tracking.see_truth(row, truth)
        if row in (14, 18):
            concept = 3 - concept
            tracking.see_event(row, {"event": "concept_recalled"})
        tracking.see_concept(concept)
    found = tracking.summary()
    assert [found[key] for key in ("changes", "detected", "false_alarms", "mean_delay")] == [2, 1, 1, 4]
    assert found["concept_f1"] == pytest.approx((40 / 46 + 8 / 14) / 2)


def test_the_true_concept_is_scored_and_is_no_feature(table):
    result = report(table, "--true-concept", "era", "--window", "100")
    assert list(result["features"]) == ["a"]
    assert result["accuracy"] == report(table, "--ignore", "Era")["accuracy"]
    assert (result["tracking"]["changes"], result["tracking"]["detected"]) == (2, 2)
    assert result["tracking"]["mean_delay"] < 40 and result["tracking"]["concept_f1"] > 0.95
    assert result["recent"]["accuracy"] > 0.95 > min(accuracy for _, accuracy in result["recent"]["curve"])
    last = result["baselines"]["repeat_last"]
    assert result["kappa_temporal"] == pytest.approx((result["accuracy"] - last) / (1 - last))
    assert result["ram_hours"] > 0


def test_held_out_rows_are_scored_and_never_learned(table):
    result = report(table, "--holdout", "100/500", "--label-delay", "7")
    assert (result["scored"], result["labels_learned"]) == (600, 2400)
    assert [row for row, _ in result["holdout"]["curve"]] == [500, 1000, 1500, 2000, 2500, 3000]
    flags = "--holdout", "100/500", "--fading", "0.99", "--true-concept", "Era"
    words = recurra("replay", table, "--label", "label", *flags).stdout
    assert all(part in words for part in ("100 of every 500 rows", "fading by 0.99", "2 of 2 detected", "RAM-hours"))


@pytest.mark.parametrize(
    ("flags", "status", "message"),
    [
        (["--holdout", "5/5"], 2, "such as 200/1000"),
        (["--fading", "2"], 2, "such as 0.999"),
        (["--holdout", "5/5000"], 1, "shorter period"),
        (["--true-concept", "season"], 1, "--true-concept"),
        (["--true-concept", "a"], 1, "more than 1,000 different values"),
    ],
)
def test_a_wrong_flag_is_explained(table, flags, status, message):
    assert message in recurra("replay", table, "--label", "label", *flags, status=status).stderr
