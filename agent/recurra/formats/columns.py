"""Whether a column holds numbers or categories, judged from its first cells, and how to read each of its cells."""

from collections import Counter
from collections.abc import Iterable

from recurra.formats.cells import plain_number, plain_numbers, spelt_alike
from recurra.formats.numbers import parse_number
from recurra.formats.source import FileError

MANY = 20


class Column:
    """`cells` are trimmed, and none of them is missing. `missing` are the case-folded words for a missing value."""

    def __init__(self, name: str, cells: list[str], missing: frozenset[str]) -> None:
        self.name = name
        self.mark: str | None = None  # The decimal mark; see settle_mark.
        self.odd_cells = 0  # Cells of a number column that were not numbers, and were read as missing.
        self.first_odd_cell = ""
        self._missing = missing

        counts = Counter(cells)
        alike = spelt_alike(counts)  # One cell of each group is parsed, and stands for the others.
        parsed = {cell: number for cell in alike if (number := parse_number(cell))}
        sizes = {cell: sum(map(counts.__getitem__, alike[cell])) for cell in parsed}
        units = Counter[str]()
        for cell, number in parsed.items():
            units[number.unit] += sizes[cell]
        bare = units.pop("", 0)
        self.unit = most_common(units) or ""
        if bare > MANY * units[self.unit]:
            self.unit = ""  # A stray 12kW among bare numbers is an odd cell.
        numbers = {cell: number for cell, number in parsed.items() if number.unit in ("", self.unit)}

        odd = len(cells) - sum(sizes[cell] for cell in numbers)
        different, different_parsed = (sum(len(alike[cell]) for cell in group) for group in (numbers, parsed))
        mostly_numbers = odd <= max(1, 0.2 * len(cells)) or different >= 2 * (len(counts) - different)
        in_mixed_units = len(units) <= 3 and different_parsed >= max(MANY, 0.8 * len(counts))  # 900 W, 1.2 kW
        are_codes = len(units) > 1 and _count_values(counts) <= len(units)  # 1a, 1b
        self.is_number = bool(numbers) and (mostly_numbers or in_mixed_units) and not are_codes
        self.is_category = bool(cells) and not self.is_number  # A column that starts empty is neither.

        if not self.is_number:
            numbers = {}
        self.marks_shown = Counter[str]()
        for cell, number in numbers.items():
            if mark := number.mark_shown():
                self.marks_shown[mark] += len(alike[cell])
        self._ambiguous_cell = next((cell for cell, number in numbers.items() if number.is_ambiguous()), None)
        self._has_hundreds = any(len(cell) == 3 and cell.isdigit() for cell in numbers)

    def settle_mark(self, given: str | None, of_file: str | None, trust_points: bool) -> None:
        """With `trust_points`, 1.234 is a fraction unless the file shows otherwise. Nothing is assumed of 1,234."""
        own = given or most_common(self.marks_shown)
        self.mark = own or of_file
        cell = self._ambiguous_cell
        if own or cell is None or (trust_points and "," not in cell):
            return
        # Beside 955, a cell of 1,046 is in doubt even when other columns have decimal commas.
        if of_file is None or (of_file in cell and self._has_hundreds):
            raise FileError(
                f"{cell!r} in column {self.name!r} may have a decimal mark or a thousands separator: "
                "name the decimal mark with --decimal . or --decimal ,"
            )

    def read(self, cell: str) -> float | str | None:
        """None is a missing value."""
        cell = cell.strip()
        if cell.casefold() in self._missing:
            return None
        if self.is_category:
            return cell
        value = self._as_number(cell)
        if value is None and not self.is_number:
            return cell
        if value is None:
            self.odd_cells += 1
            self.first_odd_cell = self.first_odd_cell or cell[:40]
        return value

    def numbers(self, cells: list[str]) -> list[float]:
        """The values of those cells that are numbers."""
        plain = plain_numbers(cells, self.mark or ".")
        return plain or [value for value in map(self._as_number, cells) if value is not None]

    def _as_number(self, cell: str) -> float | None:
        if self.is_number and (value := plain_number(cell, self.mark or ".")) is not None:
            return value
        number = parse_number(cell)
        if number is None:
            return None
        if not self.is_number:  # The first number in a column that started empty.
            self.is_number, self.unit = True, number.unit
        if number.unit not in ("", self.unit) or (self.mark is None and "," in cell and number.is_ambiguous()):
            return None
        return number.value(self.mark or ".")


def _count_values(cells: Iterable[str]) -> int:
    return len({number.value(".") for number in map(parse_number, cells) if number})


def most_common(counts: Counter[str]) -> str | None:
    return max(counts, key=counts.__getitem__, default=None)
