"""Numbers as people write them: 1,5 or 1.5, 1 234,5 or 1,234.5, and with a unit, as in 21.7*C."""

import re
from typing import NamedTuple

MISSING_WORDS = frozenset(
    {"", "?", "-", "--", "na", "n/a", "#n/a", "nan", "null", "unknown", "unavailable", "inf", "-inf", "infinity"}
)

_PLAIN = re.compile(r"-?(?:\d+|0\.\d+|\d+\.(?:\d\d?|\d{4,}))")
_NUMBER = re.compile(
    r"(?P<sign>[-+]?)(?P<currency>[$€£¥]?) ?(?P<digits>[.,]?\d(?:[\d.,' ]{0,400}\d)?\.?)(?P<power>[eE][-+]?\d+)?"
    r" ?(?P<unit>(?:[^\W\d_]|[%‰°℃℉*$€£¥])(?:[^\d\s]|(?<=[ms^])[23]){0,11}(?: [A-Za-z]{1,2})?)?"
)
_WITH_POINT = re.compile(r"(\d*|[1-9]\d{0,2}(?:(?:,\d\d)*(?:,\d{3})+|(?:[' ]\d{3})+))(?:\.(\d*))?")
_WITH_COMMA = re.compile(r"(\d*|[1-9]\d{0,2}(?:(?:\.\d{3})+|(?:[' ]\d{3})+))(?:,(\d*))?")
_TYPOGRAPHY = str.maketrans("\u2212\u2013\uff0d\uff0e\u00a0\u202f\u2009\u2019", "---.   '")


class Number(NamedTuple):
    """Its value under each decimal mark, or None where that mark does not fit. 1,234 has two values; 1,5 has one."""

    with_point: float | None
    with_comma: float | None
    unit: str

    def value(self, mark: str) -> float | None:
        """The mark decides only between two values."""
        if self.with_point is None or (mark == "," and self.with_comma is not None):
            return self.with_comma
        return self.with_point

    def mark_shown(self) -> str | None:
        return "," if self.with_point is None else "." if self.with_comma is None else None

    def is_ambiguous(self) -> bool:
        return self.mark_shown() is None and self.with_point != self.with_comma


def parse_number(text: str) -> Number | None:
    if _PLAIN.fullmatch(text):
        return Number(float(text), None if "." in text else float(text), "")
    found = _NUMBER.fullmatch((text if text.isascii() else text.translate(_TYPOGRAPHY)).strip())
    if not found:
        return None
    with_point, with_comma = _value(found, _WITH_POINT), _value(found, _WITH_COMMA)
    if with_point is None and with_comma is None:
        return None
    return Number(with_point, with_comma, found["currency"] + (found["unit"] or "").replace(" ", ""))


def _value(found: re.Match[str], pattern: re.Pattern[str]) -> float | None:
    digits = pattern.fullmatch(found["digits"])
    if not digits:
        return None
    whole = "".join(filter(str.isdigit, digits[1]))
    return float(f"{found['sign']}0{whole}.{digits[2] or 0}{found['power'] or ''}")
