import random
from datetime import datetime

import pytest

from recurra.formats.recording import FileError


def table(name, cell):
    return f"{name},a\n" + "".join(f"{cell(row)},{row * 7 % 5}\n" for row in range(40))


@pytest.mark.parametrize(
    ("name", "cell", "why"),
    [
        ("seen", lambda row: f"2025-01-31T20:{row:02}:00Z", "a time"),
        ("Datum", lambda row: "03/04/2025", "a time"),
        ("Uhr", lambda row: f"18.{row:02}.00", "a time"),
        ("Time (s)", lambda row: row * 0.005, "a time"),
        ("timestamp", lambda row: row * 37 % 41 * 0.25, "a time"),
        ("t", lambda row: row * 0.5, "a time"),
        ("logTime", lambda row: 900 - row * 3, "a time"),
        ("stamp", lambda row: 1738355400123 + row * 20, "a time"),
        ("count", lambda row: row + 1, "a row number"),
        ("Unnamed: 0", lambda row: row * 3, "a row number"),
        ("ID", lambda row: 132 + row % 3, "an id"),
        ("event_id", lambda row: f"e{row * 37 % 41}x", "an id"),
    ],
)
def test_left_out_and_reported_unless_named_as_context(read, name, cell, why):
    result = read(table(name, cell))
    assert (result.left_out, list(result.features[1])) == ({name: why}, ["a"])
    assert name in read(table(name, cell), context=[name]).features[1]


@pytest.mark.parametrize(
    ("name", "cell"),
    [
        *((name, lambda row: int(row % 7 == 0)) for name in ("id", "time", "date")),
        ("time", lambda row: row * 3 % 4),
        ("day", lambda row: 2 + row // 20),
        ("T", lambda row: 20 + row / 10),
        ("t_out", lambda row: 20 + row / 10),
        ("response_time", lambda row: random.Random(row).random()),
        ("room_id", lambda row: "abc"[row % 3]),
        ("time_of_day", lambda row: ("day", "night")[row % 2]),
    ],
)
def test_a_name_alone_leaves_nothing_out(read, name, cell):
    assert read(table(name, cell)).left_out == {}


@pytest.mark.parametrize("flag", ["Date,Time", "time + date", "Date Time", "date", "TIME"])
def test_a_time_split_over_two_columns(read, flag):
    result = read("Date;Time;a\n10/03/2004;18.00.00;1\n13/03/2004;06.30.00;5\n", time=flag)
    assert result.times[0] == (datetime(2004, 3, 10, 18).timestamp(), 18, 2)
    assert result.features == [{"a": 1}, {"a": 5}]


def test_a_date_far_down_the_file_settles_the_order(read):
    content = "date,a\n" + "03/04/2025,1\n" * 1500
    with pytest.raises(FileError, match="--day-first"):
        read(content, time="date")
    april = datetime(2025, 4, 3).timestamp()
    assert read(content, time="date", day_first=True).times[0].epoch == april
    assert read(content + "13/04/2025,1\n", time="date").times[0].epoch == april


@pytest.mark.parametrize(
    ("cells", "message"), [(("13/04/25", "04/14/25"), "--month-first"), (("45688.5", "45688.6"), "day number")]
)
def test_doubtful_times_are_refused(read, cells, message):
    with pytest.raises(FileError, match=message):
        read("time,a\n" + "".join(f"{cell},1\n" for cell in cells), time="time")


def test_a_row_is_kept_without_its_time(read):
    result = read("time,a\n2025-01-31 20:30,1\n,5\n2025-01-3x,3\n", time="time")
    assert [moment and moment.hour for moment in result.times] == [20.5, None, None]
    assert "'2025-01-3x' is not a time" in result.left_out["1 of the times"]
