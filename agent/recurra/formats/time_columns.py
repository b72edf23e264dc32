"""The column, or the date and time columns, that --time names in a recording."""

import re
from collections.abc import Iterable, Sequence

from recurra.formats.columns import MANY
from recurra.formats.names import found, not_found
from recurra.formats.numbers import MISSING_WORDS, parse_number
from recurra.formats.source import FileError, Line
from recurra.formats.times import AmbiguousDate, Moment, are_times_of_day, is_written_time, parse_time, shows_day_first

DAY_AND_MONTH = re.compile(r"(?<![\w/-])\d\d?([/-])\d\d?\1\d\d")
SPREADSHEET_DAYS = (36_526, 73_050)  # The years 2000 to 2099, counted in days from 1900.


class TimeColumns:
    """`samples` are each column's first cells. `lines` is the whole file, read only to settle the order of a date."""

    def __init__(self, flag: str, samples: dict[str, list[str]], day_first: bool | None, lines: Iterable[Line]) -> None:
        clocks = [name for name, cells in samples.items() if are_times_of_day(cells)]
        self.names = sorted(_named(flag, samples, clocks), key=clocks.__contains__)  # The date comes first.
        self._has_no_date = self.names[0] in clocks
        cells = samples[self.names[0]]
        self._day_first = day_first
        if day_first is None and any(map(DAY_AND_MONTH.match, cells)):
            self._day_first = _prove_day_first(cells, lines)
        _refuse_spreadsheet_days(self.names[0], cells)
        self.odd_cells, self.first_error = 0, ""
        if cells and not any(self.read([cell]) for cell in cells[:MANY]):
            raise FileError(f"--time {flag}: {self.first_error}")
        self.odd_cells, self.first_error = 0, ""  # The sample's rows will be read again.

    def read(self, parts: Sequence[object]) -> Moment | None:
        """Takes a row's value for each of `names`. An unreadable time is counted, and its row is still good."""
        for part in parts:
            if part is None or (isinstance(part, str) and part.strip().casefold() in MISSING_WORDS):
                return None
        value = parts[0] if len(parts) == 1 else " ".join(str(part).strip() for part in parts)
        if self._has_no_date and isinstance(value, str) and ":" not in value:
            value = value.replace(".", ":", 2)
        try:
            return parse_time(value, self._day_first)
        except AmbiguousDate as error:
            raise FileError(str(error)) from None
        except ValueError as error:
            self.odd_cells += 1
            self.first_error = self.first_error or str(error)
            return None


def _named(flag: str, samples: dict[str, list[str]], clocks: list[str]) -> list[str]:
    names = list(samples)
    for parts in ([flag], re.split(r"[,+]", flag), flag.split()):
        if 0 < len(parts) <= 2 and len(named := found(parts, names)) == len(parts):
            break
    else:
        raise not_found("--time", flag, names)
    dates = [
        name
        for name, cells in samples.items()
        if cells and name not in clocks and ":" not in cells[0] and is_written_time(cells[0])
    ]
    if len(dates) == len(clocks) == 1 and set(named) <= {*dates, *clocks}:
        return dates + clocks  # Either half of a split time brings the other with it.
    return named


def _prove_day_first(dates: list[str], lines: Iterable[Line]) -> bool | None:
    proofs = {shows_day_first(date): date for date in dates}
    if True in proofs and False in proofs:
        raise FileError(
            f"{proofs[True]!r} has the day first and {proofs[False]!r} the month: give --day-first or --month-first"
        )
    if True in proofs or False in proofs:
        return True in proofs
    for _, text in lines:
        for date in DAY_AND_MONTH.finditer(text):
            if (proof := shows_day_first(date[0])) is not None:
                return proof
    return None


def _refuse_spreadsheet_days(name: str, cells: list[str]) -> None:
    if not cells or re.search(r"(?<![a-z])(m?s|sec|seconds|millis|elapsed|uptime)(?![a-z])", name.lower()):
        return
    first, last = SPREADSHEET_DAYS
    if all(number and first <= (number.value(".") or 0) <= last for number in map(parse_number, cells)):
        raise FileError(
            f"{cells[0]!r} in column {name!r} may be a spreadsheet's day number or seconds: "
            f"save the column as dates, or rename it '{name} (s)'"
        )
