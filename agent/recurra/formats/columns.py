"""What a column holds, judged from its name and its first cells, and how to read each of its cells."""

import re
from collections import Counter
from collections.abc import Iterable
from itertools import pairwise

from recurra.formats.numbers import MISSING_WORDS, Number, parse_number
from recurra.formats.source import FileError
from recurra.formats.times import are_times_of_day, is_written_time

TIME_WORDS = frozenset(
    {"time", "timestamp", "date", "datetime", "ts", "epoch", "millis", "micros", "elapsed", "uptime"}
)
ROW_WORDS = frozenset({"", "row", "index", "idx", "line", "no", "nr", "n", "seq", "sample", "record", "unnamed"})
ID_WORDS = frozenset({"id", "uuid", "guid"})
ENOUGH_CELLS = 20  # To judge a column by its values alone, whatever its name.
TIME, ROW_NUMBER, IDENTIFIER = "a time", "a row number", "an id"


class Column:
    def __init__(self, name: str, sample: Iterable[str], missing: frozenset[str]) -> None:
        self.name = name
        self.odd_cells = 0  # Cells of a number column that were not numbers, and were read as missing.
        self.first_odd_cell = ""
        self.mark: str | None = None  # Set by settle_mark.
        self._missing = MISSING_WORDS | missing
        self.cells = [cell for cell in map(str.strip, sample) if cell.casefold() not in self._missing]
        parsed = {cell: parse_number(cell) for cell in set(self.cells)}
        units = Counter(number.unit for cell in self.cells if (number := parsed[cell]))
        self._unit = next((unit for unit, _ in units.most_common() if unit), None)
        if units[""] > ENOUGH_CELLS * units[self._unit or "none"]:
            self._unit = None  # A stray 12kW among bare numbers is an odd cell.
        self._numbers = {cell: number for cell, number in parsed.items() if number and self._has_right_unit(number)}
        count = sum(cell in self._numbers for cell in self.cells)
        distinct, others = len(self._numbers), len(parsed) - len(self._numbers)
        in_mixed_units = len(units) <= 3 and sum(map(bool, parsed.values())) >= max(ENOUGH_CELLS, 0.8 * len(parsed))
        self.is_number = count > 0 and (count >= 0.8 * len(self.cells) or distinct >= 2 * others or in_mixed_units)

    def marks_shown(self) -> Counter[str]:
        """The decimal marks that cells prove, such as the comma of 1,5."""
        numbers = self._numbers.values() if self.is_number else ()
        return Counter(next(iter(number.by_mark)) for number in numbers if len(number.by_mark) == 1)

    def settle_mark(self, given: str | None, of_file: str | None, usual: str | None) -> None:
        """`usual` is the mark to assume for 1.234 when nothing proves one. Nothing is assumed of 1,234."""
        self.mark = given or most_common(self.marks_shown()) or of_file
        if self.mark is None and self.is_number:
            for cell in self.cells:
                if cell in self._numbers and self._numbers[cell].is_ambiguous() and ("," in cell or not usual):
                    raise FileError(
                        f"{cell!r} in column {self.name!r} may have a decimal mark or a thousands separator: "
                        "name the decimal mark with --decimal . or --decimal ,"
                    )

    def read(self, cell: str) -> float | str | None:
        """None is a missing value."""
        cell = cell.strip()
        if cell.casefold() in self._missing:
            return None
        if self.cells and not self.is_number:
            return cell
        value = self.as_number(cell)
        if value is None and not self.is_number:  # The column was empty in the sample.
            return cell
        if value is None:
            self.odd_cells += 1
            self.first_odd_cell = self.first_odd_cell or cell[:40]
        return value

    def as_number(self, cell: str) -> float | None:
        number = self._numbers.get(cell) or parse_number(cell)
        if number and not self.cells and self._unit is None:
            self._unit = number.unit
        if not number or not self._has_right_unit(number):
            return None
        return number.value(self.mark or (None if "," in cell else "."))

    def why_no_feature(self) -> str | None:
        """A name is never enough: a column of word counts may well be called `id` or `date`."""
        if not self.cells:
            return None
        words = re.findall(r"[a-z]+", re.sub(r"(?<=[a-z])(?=[A-Z])|\(.*|\[.*", " ", self.name).lower()) or [""]
        all_differ = len(self.cells) > 1 and len(set(self.cells)) >= 0.9 * len(self.cells)
        if self.is_number:
            values = [
                value for cell in self.cells if cell in self._numbers and (value := self.as_number(cell)) is not None
            ]
            if 2 * values.count(0) > len(values) or set(values) == {0, 1}:
                return None
            if why := self._why_counter(words, values):
                return why
        else:
            first = self.cells[:ENOUGH_CELLS]
            if 2 * sum(map(is_written_time, first)) > len(first) or are_times_of_day(self.cells):
                return TIME
            if words[0] in TIME_WORDS and all(re.search(r"\d", cell) for cell in first):
                return TIME
        return IDENTIFIER if self.name.lower() == "id" or (words[-1] in ID_WORDS and all_differ) else None

    def _why_counter(self, words: list[str], values: list[float]) -> str | None:
        steps = [after - before for before, after in pairwise(values)]
        rises, falls = sum(step > 0 for step in steps), sum(step < 0 for step in steps)
        one_way = min(rises, falls) <= 0.1 * (rises + falls)
        like_epoch = all(any(1e9 <= value / 1000**power < 4e9 for power in range(4)) for value in values)
        if TIME_WORDS.intersection(words) and (like_epoch or (one_way and (rises or falls or len(words) == 1))):
            return TIME
        many = len(values) >= ENOUGH_CELLS
        if one_way and rises and ((like_epoch and many) or self.name.split(" ")[0] in ("t", "ms", "seconds")):
            return TIME
        if one_way and rises + falls >= 0.9 * len(steps) > 0 and all(value.is_integer() for value in values):
            by_ones = max(steps.count(1), steps.count(-1)) >= 0.9 * len(steps)
            if (many and by_ones and not min(rises, falls)) or (words[0] in ROW_WORDS and (many or by_ones)):
                return ROW_NUMBER
        return None

    def _has_right_unit(self, number: Number) -> bool:
        return number.unit in ("", self._unit)


def most_common(marks: Counter[str]) -> str | None:
    return max(marks, key=marks.__getitem__, default=None)
