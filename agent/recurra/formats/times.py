"""Times as loggers write them, to seconds since 1970 with the hour of day and the weekday."""

import re
import time
from datetime import datetime, timedelta, timezone
from typing import NamedTuple

SECONDS_A_DAY = 86_400
FIRST_EPOCH = 1e8  # 1973. A smaller number is a logger's own stopwatch.
LAST_EPOCH = 1e11  # The year 5138. A larger number counts milli-, micro- or nanoseconds.
MONTHS = ("jan", "feb", "mar", "apr", "may", "jun", "jul", "aug", "sep", "oct", "nov", "dec")

_DATE = re.compile(
    r"(?:(?:mon|tue|wed|thu|fri|sat|sun)[a-z]*,? +)?"
    r"(\d{4}|\d\d?|[a-z]{3,9})([-/. ]) ?(\d\d?|[a-z]{3,9})(?:\2|, ?| ) ?(\d{4}|\d\d?)(?![\d:])\.?"
)
_CLOCK = re.compile(
    r"(?P<hour>\d\d?)(?P<mark>[:.-])(?P<minute>[0-5]\d)(?:(?P=mark)(?P<second>[0-6]\d(?:[.,]\d+)?))?"
    r"\s?(?P<half>[ap]m)?\s?(?P<utc>z|utc|gmt)?\s?(?:(?P<sign>[+-])(?P<hours>\d\d?):?(?P<minutes>\d\d)?)?"
)


class Moment(NamedTuple):
    epoch: float  # Seconds since 1970; for a stopwatch or a time with no date, since its own zero.
    hour: float  # 0 up to 24, with minutes as the fraction. As written; for an epoch number, local time.
    weekday: int  # Monday is 0.


class AmbiguousDate(ValueError):
    """A date such as 03/04/2025, when nothing says whether the day comes first."""


def parse_time(value: object, day_first: bool | None = None) -> Moment:
    """Reads ISO 8601, an epoch number in seconds to nanoseconds, or a common date with or without a time of day.

    A time that states no offset is local. Anything else raises ValueError with the reason.

    >>> parse_time("2025-01-31T20:30:00+01:00")
    Moment(epoch=1738351800.0, hour=20.5, weekday=4)
    """
    try:
        if isinstance(value, str):
            return _from_text(value.strip(), day_first)
        if isinstance(value, (int, float)) and not isinstance(value, bool):
            return _from_number(value)
    except AmbiguousDate:
        raise
    except (ValueError, OverflowError, OSError):
        pass
    raise ValueError(f"{repr(value)[:60]} is not a time: use ISO 8601, such as 2025-01-31 20:30:00, or epoch seconds")


def is_written_time(text: str) -> bool:
    """Whether this is a date or a time of day, as opposed to a number or a word."""
    if not re.search(r"\d:\d\d|\w[-/. ]\w+[-/., ]+\d|\d{8}T\d", text[:40]):
        return False
    try:
        parse_time(text)
    except ValueError as error:
        return isinstance(error, AmbiguousDate)
    return True


def are_times_of_day(texts: list[str]) -> bool:
    """Whether a column holds times with no date. Alone, 10.03.04 is a date; beside 18.00.00 it is a time."""
    clocks = [
        text for text in texts if re.match(r"\d\d?(:|\.\d\d\.\d\d(?!\d))", text) and _CLOCK.fullmatch(text.lower())
    ]
    return 2 * len(clocks) > len(texts) and any(":" in text or not is_written_time(text) for text in clocks)


def shows_day_first(text: str) -> bool | None:
    """What a date proves about its file: True for 31/01/25, False for 01/31/25, None for 03/04/25 or any other form."""
    date = _DATE.match(text.strip())
    if date and date[1].isdigit() and date[3].isdigit() and len(date[1]) <= 2:
        first, second = int(date[1]), int(date[3])
        if min(first, second) <= 12 < max(first, second) <= 31:
            return first > 12
    return None


def _from_number(seconds: float) -> Moment:
    if abs(seconds) < FIRST_EPOCH:
        return Moment(float(seconds), seconds % SECONDS_A_DAY / 3600, int(seconds // SECONDS_A_DAY) % 7)
    for units_a_second in (1, 10**3, 10**6, 10**9):
        if abs(seconds) < LAST_EPOCH * units_a_second:
            epoch = seconds / units_a_second
            local = time.localtime(epoch)
            return Moment(epoch, local.tm_hour + local.tm_min / 60 + local.tm_sec / 3600, local.tm_wday)
    raise ValueError


def _from_text(text: str, day_first: bool | None) -> Moment:
    if ":" not in text:
        if len(text) not in (8, 14) and text.isdecimal():
            return _from_number(float(text))
        if re.fullmatch(r"(19|20)\d\d(0[1-9]|1[0-2])[0-3]\d([0-2]\d[0-5]\d[0-5]\d)?", text):  # 20250131203000
            text = f"{text[:8]}T{text[8:] or '00'}"
        elif re.fullmatch(r"[-+]?\d+([.,]\d*)?([eE][-+]?\d+)?", text):
            return _from_number(float(text.replace(",", ".")))
    try:
        # Python would take the dots of 18.30.00 for a fraction of a second.
        written = datetime.fromisoformat(text if text[13:14] not in (".", "-") else "")
    except ValueError:
        text = text.lower()
        if ":" in text and _CLOCK.fullmatch(text):
            return _from_number((_at_clock(datetime.min, text).replace(tzinfo=None) - datetime.min).total_seconds())
        written = _from_date(text, day_first)
    return Moment(written.timestamp(), written.hour + written.minute / 60 + written.second / 3600, written.weekday())


def _from_date(text: str, day_first: bool | None) -> datetime:
    date = _DATE.match(text)
    if not date:
        raise ValueError
    first, mark, second, third = date.groups()
    in_doubt = False
    if first.isdigit() and len(first) == 4:
        year, month, day = first, second, third
    elif first.isalpha() or second.isalpha():
        year, month, day = (third, first, second) if first.isalpha() else (third, second, first)
    else:
        if day_first is None:
            day_first = True if mark == "." else shows_day_first(text)  # Nobody writes month.day.year.
            in_doubt = day_first is None and int(first) != int(second)
        year, month, day = (third, second, first) if day_first else (third, first, second)
    if len(year) == 1:
        raise ValueError
    century = 0 if len(year) == 4 else 2000 if int(year) < 69 else 1900
    midnight = datetime(century + int(year), _month_number(month), int(day))
    clock = text[date.end() :].lstrip(" ,t_")
    written = _at_clock(midnight, clock) if clock else midnight
    if in_doubt:
        raise AmbiguousDate(
            f"the date {date[0]!r} may have the day or the month first: give --day-first or --month-first"
        )
    return written


def _month_number(month: str) -> int:
    return int(month) if month.isdigit() else MONTHS.index(month[:3]) + 1


def _at_clock(midnight: datetime, text: str) -> datetime:
    clock = _CLOCK.fullmatch(text)
    if not clock or int(clock["hour"]) > (12 if clock["half"] else 24):
        raise ValueError
    hour = int(clock["hour"])
    if clock["half"]:
        hour = hour % 12 + 12 * (clock["half"] == "pm")
    seconds = float((clock["second"] or "0").replace(",", "."))
    written = midnight + timedelta(hours=hour, minutes=int(clock["minute"]), seconds=seconds)
    if clock["utc"] or clock["sign"]:
        offset = timedelta(hours=int(clock["hours"] or 0), minutes=int(clock["minutes"] or 0))
        return written.replace(tzinfo=timezone(-offset if clock["sign"] == "-" else offset))
    return written
