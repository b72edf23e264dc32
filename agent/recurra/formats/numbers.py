"""Numbers as people write them: 1,5 or 1.5, 1 234,5 or 1,234.5, and with a unit, as in 21.7*C."""

import re
from typing import NamedTuple

MISSING_WORDS = frozenset(
    {"", "?", "-", "--", "na", "n/a", "#n/a", "nan", "null", "unknown", "unavailable", "inf", "-inf", "infinity"}
)

_NUMBER = re.compile(
    r"(?P<sign>[-+]?)(?P<currency>[$€£¥]?) ?(?P<digits>[.,]?\d(?:[\d.,' ]{0,400}\d)?\.?)(?P<power>[eE][-+]?\d+)?"
    r" ?(?P<unit>(?:[^\W\d_]|[%‰°*$€£¥])(?:[^\d\s]|(?<=[m^])[23]){0,11}(?: [A-Za-z]{1,2})?)?"
)
_DIGITS_BY_MARK = {
    ".": re.compile(r"(\d*|[1-9]\d{0,2}(?:(?:,\d\d)*(?:,\d{3})+|(?:[' ]\d{3})+))(?:\.(\d*))?"),
    ",": re.compile(r"(\d*|[1-9]\d{0,2}(?:(?:\.\d{3})+|(?:[' ]\d{3})+))(?:,(\d*))?"),
}
_TYPOGRAPHY = str.maketrans({"\u2212": "-", "\u2013": "-", "\u00a0": " ", "\u202f": " ", "\u2009": " ", "\u2019": "'"})


class Number(NamedTuple):
    by_mark: dict[str, float]  # Its value under each decimal mark that fits. 1,234 has two values; 1,5 has one.
    unit: str

    def value(self, mark: str | None) -> float | None:
        """None if it depends on the decimal mark, and that is not known."""
        if mark in self.by_mark:
            return self.by_mark[mark]
        return None if self.is_ambiguous() else next(iter(self.by_mark.values()))

    def is_ambiguous(self) -> bool:
        return len(set(self.by_mark.values())) > 1


def parse_number(text: str) -> Number | None:
    found = _NUMBER.fullmatch((text if text.isascii() else text.translate(_TYPOGRAPHY)).strip())
    if not found:
        return None
    by_mark = {}
    for mark, pattern in _DIGITS_BY_MARK.items():
        if digits := pattern.fullmatch(found["digits"]):
            whole = "".join(filter(str.isdigit, digits[1]))
            by_mark[mark] = float(f"{found['sign']}0{whole}.{digits[2] or 0}{found['power'] or ''}")
    return Number(by_mark, found["currency"] + (found["unit"] or "").replace(" ", "")) if by_mark else None
