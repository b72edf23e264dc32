"""Comma-, semicolon- and tab-separated tables: finds the separator and the header, and cuts lines into cells."""

import csv
from collections import Counter
from collections.abc import Iterable, Sequence

from recurra.formats.cells import plain_number
from recurra.formats.lines import MAX_LINE_BYTES
from recurra.formats.name_words import fold
from recurra.formats.numbers import MISSING_WORDS, parse_number
from recurra.formats.source import ENCODING_HINT, UNREADABLE, FileError, Line, LinesAhead, Reject, is_undecoded
from recurra.formats.times import is_written_time

SEPARATORS = "\t;,|"  # The earlier wins a tie.
LAYOUT_LINES = 200
TYPICAL_ROWS = 7
MAX_LINES_A_ROW = 100
TOTALS = frozenset(
    spell(word) + end
    for word in ("total", "totals", "sum", "average", "mean")
    for spell in (str.lower, str.title, str.upper)
    for end in ("", " ", ":")
)
Cells = tuple[int, list[str]]


class DelimitedTable:
    """`wanted` are names given in flags, which help to tell the header from title lines."""

    special_characters = ""  # beside the quote, which every table knows

    def __init__(self, sample: list[Line], wanted: Sequence[str]) -> None:
        csv.field_size_limit(max(csv.field_size_limit(), 2 * MAX_LINE_BYTES))
        fits = {separator: _fit(sample[:LAYOUT_LINES], separator) for separator in SEPARATORS}
        self.separator = max(fits, key=fits.__getitem__) if any(fits.values()) else ","
        rows = _filled_rows(sample, self.separator)
        self._header_line, self._header = _find_header(rows[:LAYOUT_LINES], {fold(name) for name in wanted})
        if is_undecoded("".join(self._header)):
            raise FileError(f"the header, on line {self._header_line}, is not readable text: {ENCODING_HINT}")
        below = [row for row in rows if row[0] > self._header_line and not _is_comment(row[1])]
        data = [cells for _, cells in below]
        width = max(_extent(self._header), _median(map(_extent, data)))
        self.names = [name.strip() for name in self._header[:width]]
        self.names[0] = self.names[0].removeprefix("# ")  # As NumPy writes a header.
        if len(self.names) == 1 and data and all(_is_spaced_numbers(cells[0]) for cells in data):
            raise FileError("the columns must be separated by commas, semicolons or tabs, not by spaces")
        self._value_columns = _value_columns(data[1:TYPICAL_ROWS])
        self.units_line = below[0][0] if below and self._is_units_row(data[0]) else None
        # One short row is a cut-off line. Many are a writer's way of leaving out empty cells at the end.
        self._omits_empty_cells = sum(len(cells) < len(self.names) for cells in data) >= max(3, 0.2 * len(data))
        self.last_heading = self.units_line or self._header_line
        self._totals = TOTALS if 0 in self._value_columns else frozenset()
        self.suspect_first_cells = self._totals | {self._header[0]}

    def cells(self, line: Line, following: LinesAhead, reject: Reject) -> list[str] | None:
        """One cell for each of `names`, or None if the line is no row."""
        number, width = line[0], len(self.names)
        cells = _split(line, self.separator, following, reject) if number >= self._header_line else None
        if cells is None or number <= self.last_heading or cells == self._header:
            return None
        if not (extent := _extent(cells)) or self._is_comment_line(cells):
            return None
        if cells[0] in self._totals:
            reject(number, "the line is a summary, not a reading")
        elif extent > width or (len(cells) < width and not self._omits_empty_cells):
            reject(number, f"the header has {width} columns, but the line has {len(cells)}")
        else:
            return cells if len(cells) == width else (cells + [""] * width)[:width]
        return None

    def _is_comment_line(self, cells: list[str]) -> bool:
        """A row may begin with #N/A, or with text such as "# 1 fan"."""
        if not _is_comment(cells):
            return False
        if len(cells) < len(self.names) or _extent(cells) == 1:
            return True
        could_be_row = _extent(cells) <= len(self.names) and 0 not in self._value_columns
        return cells[0].startswith("# ") and not could_be_row

    def _is_units_row(self, cells: list[str]) -> bool:
        """Words where the later rows have numbers, as opposed to a first row whose readings are missing."""
        filled = {index: cell.strip() for index, cell in enumerate(cells) if cell.strip()}
        if any(map(_is_value, filled.values())):
            return False
        words = [cell for index, cell in filled.items() if index in self._value_columns]
        if len(words) == len(filled) and all(word == "-" or word.casefold() not in MISSING_WORDS for word in words):
            return True
        return len({word.casefold() for word in words} - MISSING_WORDS) >= 2


def _split(line: Line, separator: str, following: LinesAhead, reject: Reject) -> list[str] | None:
    """A quoted cell may span lines, but a quote that never closes costs only its own line."""
    number, text = line
    if "\0" in text or not text.isascii():
        if is_undecoded(text):
            reject(number, UNREADABLE)
            return None
        from unicodedata import normalize

        text = normalize("NFC", text)  # macOS may write an accent apart from its letter.
    if '"' not in text:
        return text.removesuffix("\n").split(separator)
    cells = _split_quoted(text, separator, following)
    if not cells and not text.startswith("#"):
        reject(number, "a quote is opened and not closed")
    return cells


def _split_quoted(text: str, separator: str, following: LinesAhead) -> list[str] | None:
    text = text if text.endswith("\n") else text + "\n"
    cells = next(csv.reader([text], delimiter=separator, skipinitialspace=True))
    if not cells[-1].endswith("\n"):
        return cells
    texts, size = [text], len(text)
    for index in range(MAX_LINES_A_ROW - 1):
        if (more := following.peek(index)) is None or (size := size + len(more)) > MAX_LINE_BYTES:
            break
        texts.append(more)
        if more.count('"') % 2:
            try:
                cells = next(csv.reader(texts, delimiter=separator, skipinitialspace=True, strict=True))
            except csv.Error:
                break
            following.skip(len(texts) - 1)
            return None if any(map(is_undecoded, texts)) else cells
    return None


def _filled_rows(lines: list[Line], separator: str) -> list[Cells]:
    """Keeps undecoded lines, since one of them may be the header."""
    undecoded = {number for number, text in lines if is_undecoded(text)}
    masked = LinesAhead(
        (number, text.encode(errors="replace").decode().replace("\0", "") if number in undecoded else text)
        for number, text in lines
    )
    rows = []
    for line in masked:
        if (cells := _split(line, separator, masked, lambda number, reason: None)) and _extent(cells):
            cells[0] += "\0" * (line[0] in undecoded)
            rows.append((line[0], cells))
    return rows


def _fit(lines: list[Line], separator: str) -> float:
    """How many lines this separator cuts to one width. A line whose cells still hold another separator counts half."""
    others = SEPARATORS.replace(separator, "")
    by_width = Counter[int]()
    for _, cells in _filled_rows([line for line in lines if separator in line[1] or '"' in line[1]], separator):
        if len(cells) > 1:
            text = "".join(cells)
            mixed = any(other in text for other in others) and any(
                other in cell and not parse_number(cell) for cell in cells for other in others
            )
            by_width[len(cells)] += 1 if mixed else 2
    return max(by_width.values(), default=0)


def _find_header(rows: list[Cells], wanted: set[str]) -> Cells:
    """The header is the fullest row above the first row of data."""
    if not rows:
        raise FileError("the file is empty")
    second_half = [cells for _, cells in rows[len(rows) // 2 :]]
    # Titles may reach the middle of a short file, and a footer its end. Both are narrower than data.
    later = max(second_half[:TYPICAL_ROWS], second_half[-TYPICAL_ROWS:], key=lambda part: _median(map(_filled, part)))
    width = _median(map(len, later))
    usual_filled = _median(map(_filled, later))
    usual_values = _median(sum(map(_is_value, cells)) for cells in later)
    best, best_rank, full_rows = None, (0, 0, False), 0
    for number, cells in rows:
        named = len(wanted.intersection(map(fold, cells)))
        values = sum(map(_is_value, cells))
        is_data = values > 0 and 2 * values >= usual_values and not _is_comment(cells)
        is_numbered = len(cells) > 2 and cells[:-1] == [str(index) for index in range(len(cells) - 1)] and best is None
        if is_data and not named and not is_numbered:
            # One may be a title, such as "Logged,2025-01-31,12:00".
            full_rows += _filled(cells) >= max(3, usual_filled)
            if full_rows == 2 or (best and _filled(best[1]) >= usual_filled):
                break
        elif 2 * _filled(cells) >= usual_filled:
            rank = (named if 2 * _filled(cells) > usual_filled else 0, _filled(cells[:width]), not _is_comment(cells))
            if rank > best_rank:
                best, best_rank = (number, cells), rank
    if best is None:
        raise FileError(f"the file has no header: add a line of column names above line {rows[0][0]}")
    return best


def _value_columns(rows: list[list[str]]) -> set[int]:
    """The positions at which most of these rows have a number or a time."""
    counts = Counter(index for cells in rows for index, cell in enumerate(cells) if _is_value(cell))
    return {index for index, count in counts.items() if 2 * count > len(rows)}


def _is_spaced_numbers(cell: str) -> bool:
    return not _is_value(cell) and len(words := cell.split()) > 1 and 2 * sum(map(_is_value, words)) >= len(words)


def _median(counts: Iterable[int]) -> int:
    """The statistics module would cost megabytes to import."""
    ordered = sorted(counts)
    return ordered[len(ordered) // 2] if ordered else 0


def _is_value(cell: str) -> bool:
    return plain_number(cell, ".") is not None or parse_number(cell) is not None or is_written_time(cell.strip())


def _is_comment(cells: list[str]) -> bool:
    return cells[0].startswith("#")


def _filled(cells: list[str]) -> int:
    return len(list(filter(None, map(str.strip, cells))))


def _extent(cells: list[str]) -> int:
    """The number of cells, up to the last that is filled."""
    count = len(cells)
    while count and not cells[count - 1].strip():
        count -= 1
    return count
