"""Detectors, windows and sampling, used alone."""

import math
import random
import statistics
from collections import Counter

import msgpack
import pytest
from river import drift

from recurra.streams import ADWIN, DDM, LandmarkWindow, PageHinkley, Reservoir, TiltedWindow


def errors(seed):
    draw = random.Random(seed).random
    return [draw() < rate for rate in (0.1, 0.5, 0.15, 0.7) for _ in range(1500)]


def signals(detector, values):
    return [
        (detector.update(value), detector.drift_detected, getattr(detector, "warning_detected", False))[1:]
        for value in values
    ]


@pytest.mark.parametrize(
    ("ours", "theirs"), [(DDM, drift.binary.DDM), (PageHinkley, drift.PageHinkley), (ADWIN, drift.ADWIN)]
)
def test_a_detector_alarms_where_rivers_does(ours, theirs):
    for seed in range(10):
        found = signals(ours(), errors(seed))
        assert found == signals(theirs(), errors(seed))
        assert any(alarm for alarm, _ in found)


def test_adwin_keeps_the_values_since_the_change():
    detector = ADWIN()
    for value in [0] * 1000 + [1] * 23:
        assert not detector.update(value) or detector.width > 900
    assert detector.update(1)
    assert 20 <= detector.width <= 64 and detector.mean > 0.35


@pytest.mark.parametrize("make", [DDM, PageHinkley, ADWIN, TiltedWindow, LandmarkWindow, lambda: Reservoir(9)])
def test_a_saved_state_carries_on_and_bad_input_changes_nothing(make):
    def feed(summary, values):
        return [(getattr(summary, "update", None) or summary.add)(value) for value in values]

    whole, reloaded, values = make(), make(), errors(0)
    feed(whole, values[:1510])
    reloaded.load_state(msgpack.unpackb(msgpack.packb(whole.state())))
    with pytest.raises(ValueError):
        feed(reloaded, [math.nan])
    with pytest.raises(ValueError, match="not the state"):
        reloaded.load_state({})
    assert feed(whole, values[1510:]) == feed(reloaded, values[1510:])
    assert whole.state() == reloaded.state()


def test_a_landmark_window_is_exact_at_a_large_offset():
    draw = random.Random(0).random
    values = [1e9 + draw() for _ in range(500)]
    paired = [value + draw() for value in values]
    window = LandmarkWindow()
    window.add(-5)
    window.clear()
    for pair in zip(values, paired, strict=True):
        window.add(*pair)
    expected = statistics.mean(values), statistics.variance(values), statistics.correlation(values, paired)
    assert (window.mean, window.variance, window.correlation) == pytest.approx(expected, rel=1e-5)


def test_a_tilted_window_covers_everything_and_is_finest_at_the_end():
    window, start = TiltedWindow(), 0
    for value in range(10_000):
        window.add(value)
    for count, mean in window.buckets():
        assert mean == start + (count - 1) / 2
        start += count
    assert (start, window.buckets()[-1]) == (10_000, (1, 9999))
    assert len(window.buckets()) < 60


def test_a_reservoir_favours_no_position():
    kept = Counter()
    for seed in range(1000):
        reservoir = Reservoir(5, seed)
        for value in range(20):
            reservoir.add(value)
        kept.update(reservoir.sample())
    assert len(kept) == 20 and all(200 < count < 300 for count in kept.values())
