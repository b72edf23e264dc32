import time

import pytest

from recurra.formats.times import AmbiguousDate, parse_time

EPOCH = 1738355400  # Friday 2025-01-31 20:30 UTC


@pytest.fixture(autouse=True)
def one_hour_east(monkeypatch):
    with monkeypatch.context() as patch:
        patch.setenv("TZ", "CET-1")
        time.tzset()
        yield
    time.tzset()


@pytest.mark.parametrize(
    "value",
    [
        *("2025-01-31T21:30:00", "2025-01-31 21:30:00.000000000+01:00", "2025/01/31 21:30", "2025-01-31 21.30.00"),
        *("2025-01-31_21-30-00", "20250131213000", "20250131T213000", "31/01/2025 21.30.00", "1/31/25 9:30 PM"),
        *("31.01.2025, 21:30", "31-Jan-25 21:30", "January 31, 2025 9:30pm", "Fri, 31 Jan 2025 21:30:00 +0100"),
        *(EPOCH, float(EPOCH), str(EPOCH), EPOCH * 10**3, EPOCH * 10**6, EPOCH * 10**9, "1.7383554e9"),
    ],
)
def test_one_moment_in_many_forms(value):
    assert parse_time(value) == (EPOCH, 21.5, 4)


@pytest.mark.parametrize("text", ["2025-01-31T20:30:00Z", "2025-01-31 20:30:00 UTC"])
def test_the_hour_is_as_written(text):
    assert parse_time(text) == (EPOCH, 20.5, 4)


def test_stopwatches_and_times_of_day_count_from_their_own_zero():
    assert parse_time(5400) == parse_time("01:30") == parse_time("1:30:00 am") == (5400, 1.5, 0)


def test_day_or_month_first():
    with pytest.raises(AmbiguousDate, match="--day-first"):
        parse_time("03/04/2025")
    assert parse_time("03/04/2025", day_first=True) == parse_time("03.04.2025") == parse_time("2025-04-03")
    assert parse_time("03/04/2025", day_first=False) == parse_time("2025-03-04")


@pytest.mark.parametrize("value", ["", "soon", "2025-13-01", "31/01/25 25:00", None, True, [1], float("nan"), 10**400])
def test_other_values_are_refused(value):
    with pytest.raises(ValueError, match="is not a time"):
        parse_time(value)
