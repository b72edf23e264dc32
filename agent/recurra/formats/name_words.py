"""What a column's name says: its spelling apart, and whether it hints at a time, a row number or an id."""

import re

TIME_WORDS = frozenset(
    {"time", "timestamp", "date", "datetime", "ts", "epoch", "millis", "micros", "elapsed", "uptime"}
)
SHORT_TIME_NAMES = ("t", "ms", "seconds")  # In this letter case: T is a temperature.
ROW_WORDS = frozenset({"", "row", "index", "idx", "line", "no", "nr", "n", "seq", "sample", "record", "unnamed"})
ID_WORDS = frozenset({"id", "uuid", "guid"})


def fold(name: str) -> str:
    """Without what a flag may spell differently: spaces and letter case."""
    if not name.isascii():
        from unicodedata import normalize

        name = normalize("NFKC", name)
    return "".join(name.casefold().split())


def words_of(name: str) -> list[str]:
    return re.findall(r"[^\W\d_]+", re.sub(r"(?<=[a-z])(?=[A-Z])|[(\[].*", " ", name).lower()) or [""]


def is_short_time_name(name: str) -> bool:
    return re.sub(r" ?[(\[].*|_m?s$", "", name) in SHORT_TIME_NAMES


def has_hint(name: str) -> bool:
    words = words_of(name)
    if TIME_WORDS.intersection(words) or is_short_time_name(name):
        return True
    return (words[0] in ROW_WORDS and not name.isdigit()) or words[-1] in ID_WORDS
