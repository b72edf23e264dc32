import math
import tracemalloc

import numpy as np
import pytest

from recurra.config.sources import WindowConfig
from recurra.core.streams.sliding import Window
from recurra.rows.windows import Windows


def filled(size, rate, **channels):
    window = Window(channels, size, rate)
    for values in zip(*channels.values(), strict=True):
        window.add(dict(zip(channels, values, strict=True)))
    return window


@pytest.mark.parametrize("seed", range(20))
def test_statistics_agree_with_numpy(seed):
    chance = np.random.default_rng(seed)
    size, rate = int(chance.integers(20, 700)), float(chance.uniform(1, 1000))
    total = size + int(chance.integers(0, 2 * size))
    x = chance.normal(size=total).cumsum() + chance.choice([0, 1e9])
    y = x * chance.normal() + chance.normal(size=total)
    x[chance.random(total) < chance.choice([0, 0.2])] = np.nan
    window = filled(size, rate, x=x, y=y)
    x, y = x[-size:], y[-size:]
    known = ~np.isnan(x)
    slope = np.polyfit((np.arange(size) / rate)[known], x[known] - x[known][0], 1)[0]
    expected = (np.nanmean(x), np.nanstd(x), np.nanmin(x), np.nanmax(x), slope)
    assert window.statistics("x") == pytest.approx(expected, rel=1e-6)
    assert window.correlation("x", "y") == pytest.approx(np.corrcoef(x[known], y[known])[0, 1], abs=1e-5)


@pytest.mark.parametrize("size", [2, 31, 32, 33, 64, 200])
def test_the_answers_do_not_depend_on_when_it_was_asked_before(size):
    chance, window, held = np.random.default_rng(size), Window("xy", size, 1), []
    for _ in range(300):
        if chance.random() < 0.02:
            window.clear()
            held = []
        for x, y in chance.normal(size=(chance.choice([1, 1, 1, 2, 30, size, 2 * size]), 2)) ** 3:
            held.append((math.nan if chance.random() < 0.1 else x, y))
            window.add(dict(zip("xy", held[-1], strict=True)))
        x, y = np.array(held[-size:]).T
        if (known := ~np.isnan(x)).sum() > 1:
            slope = np.polyfit(np.flatnonzero(known), x[known], 1)[0]
            expected = np.nanmean(x), np.nanstd(x), np.nanmin(x), np.nanmax(x), slope
            assert window.statistics("x") == pytest.approx(expected)
            assert window.correlation("x", "y") == pytest.approx(np.corrcoef(x[known], y[known])[0, 1])


def test_a_wild_sample_leaves_no_trace_once_it_has_passed():
    window = Window("x", 100, 1)
    for x in [0.1] * 150 + [1e90] + [0.1] * 100:
        window.add({"x": x})
        found = window.statistics("x")
    assert found == (0.1, 0, 0.1, 0.1, 0)


@pytest.mark.parametrize("size", [2, 3, 4, 5, 8, 9, 64, 100, 1000, 1024])
def test_band_energies_agree_with_numpy(size):
    x = np.random.default_rng(size).normal(5, 2, size=size + 7)
    bands = [(0, 62.5), (62.5, 300), (300, 500)]
    energies = filled(size, 1000, x=x).band_energies("x", bands)
    x, padded, taper = x[-size:], 2 ** math.ceil(math.log2(size)), np.hanning(size + 1)[:-1]
    power = abs(np.fft.fft((x - x.mean()) * taper, padded)) ** 2 / padded / (taper**2).sum()
    frequency = np.minimum(abs(np.fft.fftfreq(padded, 1 / 1000)), 499.999)
    assert energies == pytest.approx([power[(low <= frequency) & (frequency < high)].sum() for low, high in bands])


def test_a_sine_puts_half_its_squared_amplitude_in_its_band():
    x = 9.8 + 3 * np.sin(2 * np.pi * 120 * np.arange(1000) / 1000)
    assert filled(1000, 1000, x=x).band_energies("x", [(0, 100), (100, 140), (140, 500)]) == pytest.approx(
        [0, 4.5, 0], abs=1e-3
    )


def test_what_is_not_a_number_is_missing():
    window = filled(9, 1, x=[1, "3", None, "off", math.inf, 1e300, 10**400, True, 2.0], y=[0.1] * 9, z=[None] * 9)
    assert window.statistics("x")[:4] == pytest.approx((2, np.std([1, 2, 3]), 1, 3))
    assert window.statistics("y") == (0.1, 0, 0.1, 0.1, 0)
    assert window.correlation("x", "y") == 0
    assert np.isnan([*window.statistics("z"), window.correlation("x", "z"), *window.band_energies("z", [(0, 1)])]).all()


def test_adding_a_sample_allocates_nothing():
    window, samples = Window("xy", 100, 1), iter([{"x": 1.5, "y": 2.5}] * 1000)
    add = window.add
    tracemalloc.start()
    for sample in samples:
        add(sample)
    peak = tracemalloc.get_traced_memory()[1]
    tracemalloc.stop()
    assert peak == 0


def windows(**keys):
    return Windows(WindowConfig(rate=10, length="400ms", features=["mean"], **keys), not_channels={"site"})


def completed(stage, samples, labels=None):
    pairs = zip(samples, labels or [None] * len(samples), strict=True)
    return [window for sample, label in pairs if (window := stage.add({"x": sample}, label))]


def test_windows_overlap_by_their_step_and_the_saver_stretches_it():
    stage = windows(step="200ms")
    assert [values["x.mean"] for values, _ in completed(stage, range(8))] == [1.5, 3.5, 5.5]
    stage.slowdown = 4
    assert [values["x.mean"] for values, _ in completed(stage, range(8, 24))] == [13.5, 21.5]


def test_a_window_across_two_labels_has_none():
    labels = ["a"] * 6 + ["b"] * 6 + [None] * 4 + [None, 0, None, None]
    assert [label for _, label in completed(windows(), range(20), labels)] == ["a", None, "b", None, 0]


def test_other_fields_pass_through_and_a_late_number_becomes_a_channel():
    stage = windows(correlations=[["x", "y"]])
    stage.add({"x": 0, "y": None})
    results = [stage.add({"x": i, "y": -i, "site": 7, "door": "open"}) for i in range(4)]
    expected = {"x.mean": 1.5, "y.mean": -1.5, "x.y.correlation": pytest.approx(-1), "site": 7, "door": "open"}
    assert results == [None, None, None, (expected, None)]


def test_misspelt_channels_are_reported():
    with pytest.raises(ValueError, match="none of the window's channels, only x"):
        windows(channels=["X"]).add({"x": 1})


def test_a_counter_is_no_channel_and_units_are_read():
    from recurra.config.sources import WindowConfig
    from recurra.rows.windows import Windows

    windows = Windows(WindowConfig(rate=10, length="3s", features=["mean"]), ())
    found = [windows.add({"seq": str(n), "x": "1,5 A"}) for n in range(30)]
    assert found[-1] == ({"x.mean": 1.5}, None)
