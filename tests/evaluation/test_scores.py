import pytest

from recurra.pipeline.scores import Scoreboard


def play(board, pairs):
    for prediction, label in pairs:
        truth = board.key(label)
        board.score(board.guess(prediction), truth)
        board.reveal(truth)
    return board.summary()


def test_the_figures_match_a_worked_example():
    pairs = [("a", "a")] * 20 + [("b", "a")] * 5 + [("a", "b")] * 10 + [("b", "b")] * 15
    summary = play(Scoreboard(8), pairs)
    assert (summary["accuracy"], summary["kappa"]) == pytest.approx((0.7, 0.4))
    assert summary["recall"] == {"a": 0.8, "b": 0.6}
    assert summary["baselines"] == {"majority": 24 / 50, "repeat_last": 48 / 50}


def test_labels_are_compared_as_the_learner_compares_them():
    summary = play(Scoreboard(8), [(1, "1"), ("On", " on "), (0, False), (None, 0)])
    assert summary["recall"] == {"1": 1, "on": 1, "false": 0, "0": 0}


def test_a_window_forgets_and_nothing_scored_is_not_zero():
    assert Scoreboard(8).summary()["accuracy"] is None
    assert play(Scoreboard(8, window=10), [("a", "b")] * 50 + [("b", "b")] * 10)["accuracy"] == 1


def test_a_flood_of_classes_takes_bounded_room():
    assert len(play(Scoreboard(8), [(None, label) for label in range(1000)])["recall"]) == 9
