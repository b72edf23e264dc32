"""Checks for single values. Each returns the value in the form the agent uses, or raises ValueError."""

import math
import os
import re
from collections.abc import Callable, Iterable
from typing import TypeVar

from recurra.support.sizes import parse_size

T = TypeVar("T")
Amount = TypeVar("Amount", int, float)
Check = Callable[[object], T]

SECONDS = {"ms": 0.001, "s": 1, "m": 60, "min": 60, "h": 3600, "d": 86400}
MAX_DURATION = 3650 * 86400
AMOUNT = r"(\d{1,15}(?:\.\d{1,15})?)\s*([a-z]+)\s*"


class FilePath(str):
    """A path that is taken from the config file's folder if it is relative."""


class Secret:
    """Text that no message, log or repr shows."""

    def __init__(self, text: str) -> None:
        self._text = text

    def reveal(self) -> str:
        return self._text

    def __repr__(self) -> str:
        return "<secret>"


def suggestion(word: str, known: Iterable[str]) -> str:
    import difflib

    names = list(known)
    close = difflib.get_close_matches(word.lower(), names, n=1)
    return f"did you mean {close[0]!r}?" if close else f"expected one of: {', '.join(names)}"


def parse_duration(value: object) -> float:
    """Seconds in text such as "20m" or "1h30m". A bare number is refused, since its unit would be a guess."""
    if isinstance(value, str) and re.fullmatch(f"(?:{AMOUNT})+", spelt := value.strip().lower()):
        parts = re.findall(AMOUNT, spelt)
        if all(unit in SECONDS for _, unit in parts):
            seconds = sum(float(amount) * SECONDS[unit] for amount, unit in parts)
            if seconds > MAX_DURATION:
                raise ValueError(f"{value!r:.60} is longer than ten years")
            return seconds
    raise ValueError(f'{value!r:.60} is not a duration such as "500ms", "30s", "20m", "1h30m" or "7d"')


def _within(parse: Check[Amount], low: str, high: str) -> Check[Amount]:
    def check(value: object) -> Amount:
        parsed = parse(value)
        if not parse(low) <= parsed <= parse(high):
            raise ValueError(f"must be from {low} to {high}, not {value!r}")
        return parsed

    return check


def duration(low: str = "1ms", high: str = "3650d") -> Check[float]:
    return _within(parse_duration, low, high)


def size(low: str, high: str) -> Check[int]:
    return _within(lambda value: parse_size(str(value)), low, high)


def duration_or_never(value: object) -> float:
    return math.inf if value == "never" else duration()(value)


def integer(low: int, high: int) -> Check[int]:
    def check(value: object) -> int:
        if type(value) is not int or not low <= value <= high:
            raise ValueError(f"must be a whole number from {low} to {high}, not {value!r}")
        return value

    return check


def number(low: float, high: float) -> Check[float]:
    def check(value: object) -> float:
        if isinstance(value, bool) or not isinstance(value, int | float) or not low <= value <= high:
            raise ValueError(f"must be a number from {low:g} to {high:g}, not {value!r}")
        return float(value)

    return check


def flag(value: object) -> bool:
    if not isinstance(value, bool):
        raise ValueError(f"must be true or false, without quotes, not {value!r}")
    return value


def text(value: object) -> str:
    # The value is not repeated in the message: it may be a password.
    if not isinstance(value, str) or "\0" in value:
        raise ValueError("must be text in quotes")
    return value


def name(value: object) -> str:
    if not text(value).strip():
        raise ValueError("must not be empty")
    return text(value)


def path(value: object) -> str:
    return FilePath(os.path.expanduser(name(value)))


def secret(value: object) -> Secret:
    return Secret(text(value))


def choice(*options: str) -> Check[str]:
    def check(value: object) -> str:
        if text(value) not in options:
            raise ValueError(f"{value!r} is not known; {suggestion(text(value), options)}")
        return text(value)

    return check


def list_of(item: Check[T], least: int = 0, most: int = 1024) -> Check[tuple[T, ...]]:
    def check(value: object) -> tuple[T, ...]:
        if not isinstance(value, list):
            raise ValueError("must be a list in square brackets")
        if not least <= len(value) <= most:
            wanted = least if least == most else f"from {least} to {most}"
            raise ValueError(f"must have {wanted} items, not {len(value)}")
        return tuple(map(item, value))

    return check


def command(value: object) -> tuple[str, ...]:
    if not isinstance(value, list) or not value:
        raise ValueError('must be a list of a program and its arguments, such as ["rtl_433", "-F", "json"]')
    program, *arguments = list_of(text)(value)
    return (path(program) if "/" in program else name(program), *arguments)


def address(default_port: int | None = None) -> Check[tuple[str, int]]:
    def check(value: object) -> tuple[str, int]:
        match = re.fullmatch(r"(?:\[([\w:.%-]+)\]|([\w.-]+))(?::(\d{1,5}))?", text(value).strip())
        if match and 0 < (port := int(match[3] or default_port or 0)) < 65536:
            return match[1] or match[2], port
        if default_port is None:
            raise ValueError(f'{value!r:.60} is not an address and a port, such as "0.0.0.0:7071"')
        raise ValueError(f'{value!r:.60} is not an address such as "pump-7", "10.0.0.7:7465" or "[fd00::7]:7465"')

    return check


def topic(value: object) -> str:
    if {"+", "#"} & set(name(value)):
        raise ValueError(f"{value!r} must be one topic, with no + or #")
    return name(value)


def topic_filter(value: object) -> str:
    *inner, last = name(value).split("/")
    for level in inner if last == "#" else [*inner, last]:
        if "#" in level or ("+" in level and level != "+"):
            raise ValueError(f"{value!r} is not a topic filter: + must fill a level, and # the last level")
    return name(value)


def hours(value: object) -> tuple[int, int]:
    """A part of the day such as "22:00-06:00", as minutes after midnight."""
    clock = r"\s*([01]?\d|2[0-3]|24(?=:00)):([0-5]\d)\s*"
    match = re.fullmatch(f"{clock}-{clock}", text(value))
    if not match:
        raise ValueError(f'{value!r} is not a part of the day such as "22:00-06:00"')
    start, end = (60 * int(match[group]) + int(match[group + 1]) for group in (1, 3))
    if start == end:
        raise ValueError(f"{value!r} starts when it ends")
    return start, end


def scalar(value: object) -> str | float:
    if not isinstance(value, str | int | float):
        raise ValueError("must be text, a number, true or false")
    return value
