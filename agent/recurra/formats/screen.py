"""Reads live rows as a recording's are read: it leaves out times, row numbers and ids, and reads units and commas.

A stream cannot be read ahead, so a field is judged by its values so far. Most are cleared by the first or second,
without the recording's readers being imported. What `replay` found in a file holds for the stream that continues it.
"""

from collections.abc import Collection
from itertools import filterfalse
from typing import TYPE_CHECKING, Any

from recurra.formats.name_words import has_hint
from recurra.support.log import warn

if TYPE_CHECKING:
    from recurra.formats.columns import Column
    from recurra.formats.layout import Layout

ENOUGH = 20  # values to judge a field by
RECHECK = 200  # further values after which a field that is left out is judged again
MAX_WATCHED = 256
MAX_NAMES = 4096
MAX_WIDTH = 16384
LONGEST_CELL = 64
NOT_READY = ("", "unavailable", "unknown")  # what a sensor says while it starts, whatever it will say later


class Screen:
    """`as_sent` are never touched. With `by_name_only`, numbers are suspected only for their name."""

    def __init__(self, as_sent: Collection[str], by_name_only: bool = False) -> None:
        self.left_out: dict[str, str] = {}  # and why
        self._as_sent = set(as_sent)
        self._by_name_only = by_name_only
        self._cleared: set[str] = set()
        self._plain = set(as_sent)
        self._watched: dict[str, list[Any]] = {}
        self._in_text: dict[str, list[Any]] = {}  # numbers that come as text: their unit and decimal mark
        self._columns: dict[str, Column] = {}
        self._left_out_of_file: dict[str, str] = {}
        self._missing: list[Any] = []
        self._max_names = MAX_NAMES  # more for a wide row, which is no flood

    def apply(self, values: dict[str, Any]) -> None:
        """Change a row in place."""
        if self._missing:
            for name, value in list(values.items()):
                if value in self._missing if type(value) is float else self._is_missing(value):
                    del values[name]
        if self._plain.issuperset(values):
            return
        if 2 * len(values) > self._max_names:
            self._max_names = 2 * min(len(values), MAX_WIDTH)
        for name in list(filterfalse(self._plain.__contains__, values)):
            value = values[name]
            if name in self._in_text:
                if type(value) is str:
                    values[name] = self._read(name, value)
            elif name in self._left_out_of_file:
                self._leave_out(name, self._left_out_of_file[name])
                del values[name]
            elif value is not None and (value := self._watch(name, value)) is None:
                del values[name]
            else:
                values[name] = value

    def passes(self, names: Collection[str]) -> bool:
        """Whether it has settled that these fields stay as they come."""
        return not self._missing and self._plain.issuperset(names)

    def leaves_out(self, name: str) -> bool:
        """Whether a field's values so far make it no feature."""
        return name not in self._plain and (name in self.left_out or name in self._left_out_of_file)

    def adopt(self, layout: "Layout") -> None:
        """Take over what was found in a recording."""
        flags = layout.flags
        self._missing = [*layout.sentinels, *(word.strip().casefold() for word in flags.missing)]
        ignored = layout.ignored()
        for name, column in layout.columns.items():
            if name in ignored:
                continue
            for verdicts in (self.left_out, self._watched, self._in_text, self._columns, self._left_out_of_file):
                verdicts.pop(name, None)
            self._cleared.discard(name)
            if layout.unread([name]):
                self._left_out_of_file[name] = layout.left_out.get(name, "the replayed file's label; call it `label`")
            elif column.is_number and (column.unit or column.mark == ","):
                self._in_text[name] = [column.unit, column.mark]
            else:
                self._cleared.add(name)
        self._plain = self._as_sent | self._cleared

    def to_saved(self) -> list[Any]:
        verdicts = self.left_out, self._left_out_of_file, self._in_text
        return [sorted(self._cleared), self._watched, self._missing, *verdicts]

    def load_saved(self, saved: list[Any]) -> None:
        cleared, self._watched, self._missing, self.left_out, self._left_out_of_file, self._in_text = saved
        self._cleared = set(cleared)
        self._plain = self._as_sent | self._cleared

    def _is_missing(self, value: object) -> bool:
        if isinstance(value, str):
            return value.strip().casefold() in self._missing or _number(value) in self._missing
        return not isinstance(value, bool) and value in self._missing

    def _watch(self, name: str, value: Any) -> Any:
        """The value to use, or None to leave it out."""
        if (seen := self._watched.get(name)) is None:
            if len(self._watched) >= MAX_WATCHED:
                self._watched.popitem()  # the newest, so that a flood of names displaces only one
            seen = self._watched[name] = []
        seen.append(value[:LONGEST_CELL] if isinstance(value, str) else value)
        if name in self.left_out:
            if len(seen) >= RECHECK:
                self._recheck(name, seen)
            return None
        if isinstance(value, str) and value.strip().casefold() in NOT_READY:
            seen.pop()
            return value
        if not has_hint(_own_name(name)):
            if _number(value) is not None and all(_number(each) is not None for each in seen):
                if self._by_name_only or not _counts_up([float(each) for each in seen]):
                    self._settle(name, ["", None] if isinstance(value, str) else None)
                    return value
                if len(seen) < ENOUGH:
                    return value
            elif not any(char.isdigit() for each in seen for char in str(each)):
                if len(seen) >= ENOUGH:
                    self._settle(name, None)
                return value
        return self._judge(name, seen, value)

    def _judge(self, name: str, seen: list[Any], value: Any) -> Any:
        column, why = _judged(name, seen)
        if why == "a row number" and not has_hint(_own_name(name)):
            # It may be a count of cycles, and unlike a file's, this verdict would rest on a few values.
            warn("field", f"{name!r} counts up like a row number; if it is one, leave it out with --ignore or `ignore`")
        elif why:
            is_a_date = why == "a time" and ((number := _number(value)) is None or number > 1e9)
            if len(seen) >= ENOUGH or is_a_date:
                self._leave_out(name, why)
                seen.clear()
            return None
        if len(seen) <= 2 and not column.is_category and has_hint(_own_name(name)):
            return None  # 0 and 1 cannot show that a field counts up
        in_text = column.is_number and isinstance(value, str)
        if len(seen) >= ENOUGH:
            self._settle(name, [column.unit, column.mark] if in_text else None)
        return column.read(value) if in_text else value

    def _recheck(self, name: str, seen: list[Any]) -> None:
        """A temperature called `t` may have risen for a while."""
        if not _judged(name, seen[-ENOUGH:])[1] and not _judged(name, seen)[1]:
            warn("field", f"{name!r} is not {self.left_out.pop(name)} after all, and is now a feature")
            self._settle(name, None)
        seen.clear()

    def _leave_out(self, name: str, why: str) -> None:
        if name not in self.left_out and len(self.left_out) < MAX_NAMES:
            self.left_out[name] = why
            warn("field", f"{name!r} is not used as a feature: it is {why}")

    def _settle(self, name: str, in_text: list[Any] | None) -> None:
        del self._watched[name]
        if len(self._cleared) + len(self._in_text) >= self._max_names:  # a flood of names; start afresh
            self._cleared, self._plain, self._in_text, self._columns = set(), set(self._as_sent), {}, {}
        if in_text:
            self._in_text[name] = in_text
        else:
            self._cleared.add(name)
            self._plain.add(name)

    def _read(self, name: str, text: str) -> Any:
        unit, mark = self._in_text[name]
        if mark != ",":
            try:
                return float(text)
            except ValueError:
                pass
        if not any(map(str.isdigit, text)):
            return text
        if name not in self._columns:
            self._columns[name] = _column(name, [])
            self._columns[name].is_number, self._columns[name].unit, self._columns[name].mark = True, unit, mark
        value = self._columns[name].read(text)
        if value is None:
            warn("field", f"{name!r}: {text[:40]!r} is not a number like the rest, and counts as missing")
        return value


def _own_name(name: str) -> str:
    """Without the source's prefix or the topic's path. The 0 of accel.0 is no name."""
    last = name.replace("/", ".").rpartition(".")[2]
    return last if last[:1].isalpha() else name


def _number(value: Any) -> float | None:
    try:
        return None if isinstance(value, bool) else float(value)
    except (ValueError, TypeError, OverflowError):
        return None


def _counts_up(numbers: list[float]) -> bool:
    """As a row number does, or seconds since 1970."""
    if not (numbers[-1].is_integer() or numbers[-1] > 1e9):
        return False
    return len(numbers) == 1 or numbers[-1] == numbers[-2] + 1 or numbers[-1] > numbers[-2] > 1e9


def _column(name: str, cells: list[str]) -> "Column":
    from recurra.formats.columns import Column, most_common
    from recurra.formats.numbers import MISSING_WORDS

    cells[:] = [cell for cell in cells if cell.casefold() not in MISSING_WORDS]
    column = Column(_own_name(name), cells, MISSING_WORDS)
    column.mark = most_common(column.marks_shown)
    return column


def _judged(name: str, seen: list[Any]) -> tuple["Column", str | None]:
    from recurra.formats.non_features import why_no_feature

    cells = [str(each).strip() for each in seen]
    column = _column(name, cells)
    return column, why_no_feature(column, cells)
