"""Comma-, semicolon- and tab-separated tables: finds the separator and the header, and cuts lines into cells."""

import csv
from collections import Counter, deque
from collections.abc import Iterable, Iterator, Sequence
from itertools import dropwhile
from statistics import median_high

from recurra.formats.lines import MAX_LINE_BYTES
from recurra.formats.names import fold
from recurra.formats.numbers import parse_number
from recurra.formats.source import ENCODING_HINT, FileError, Line, Reject, is_undecoded
from recurra.formats.times import is_written_time

SEPARATORS = "\t;,|"  # The earlier wins a tie.
LAYOUT_LINES = 200
MAX_LINES_A_ROW = 100
Cells = tuple[int, list[str]]


class DelimitedTable:
    """`wanted` are names given in flags, which help to tell the header from title lines."""

    def __init__(self, sample: list[Line], wanted: Sequence[str]) -> None:
        csv.field_size_limit(max(csv.field_size_limit(), 2 * MAX_LINE_BYTES))
        self.separator = max(SEPARATORS, key=lambda separator: _fit(sample[:LAYOUT_LINES], separator))
        if not _fit(sample[:LAYOUT_LINES], self.separator):
            self.separator = ","
        rows = _filled_rows(sample, self.separator)
        self._header_line, self._header = _find_header(rows[:LAYOUT_LINES], {fold(name) for name in wanted})
        if is_undecoded("".join(self._header)):
            raise FileError(f"the header, on line {self._header_line}, is not readable text: {ENCODING_HINT}")
        self.names = [name.strip() for name in self._header]
        self.names[0] = self.names[0].removeprefix("# ")  # As NumPy writes a header.
        widths = [_extent(cells) for number, cells in rows if number > self._header_line]
        del self.names[max(_extent(self._header), median_high(widths or [0])) :]
        if len(self.names) == 1 and all(
            len(cells[0].split()) > 1 and _is_value(cells[0].split()[0]) for _, cells in rows[1:] or rows
        ):
            raise FileError("the columns must be separated by commas, semicolons or tabs, not by spaces")
        # One short row is a cut-off line. Many are a writer's way of leaving out empty cells at the end.
        short = sum(
            len(cells) < len(self.names)
            for number, cells in rows
            if number > self._header_line and not _is_comment(cells)
        )
        self._omits_empty_cells = short >= max(3, 0.2 * len(widths))

    def rows(self, lines: Iterable[Line], reject: Reject) -> Iterator[Cells]:
        width, header = len(self.names), self._header
        below_header = dropwhile(lambda line: line[0] < self._header_line, lines)
        for number, cells in _split(below_header, self.separator, reject):
            first = cells[0]
            if len(cells) == width and first > "#\U0010ffff" and first != header[0]:  # No blank, space or comment.
                yield number, cells
            elif cells == header or not _extent(cells) or (_is_comment(cells) and not self._could_be_row(cells)):
                continue
            elif _extent(cells) > width or (len(cells) < width and not self._omits_empty_cells):
                reject(number, f"the line has {len(cells)} cells, but the header has {width}")
            else:
                yield number, (cells + [""] * (width - len(cells)))[:width]

    def _could_be_row(self, cells: list[str]) -> bool:
        return len(cells) >= len(self.names) and not cells[0].startswith("# ") and _extent(cells) > 1


def _split(lines: Iterable[Line], separator: str, reject: Reject) -> Iterator[Cells]:
    """A quoted cell may span lines, but a quote that never closes costs only its own line."""
    rest = iter(lines)
    ahead: deque[Line] = deque()
    while line := ahead.popleft() if ahead else next(rest, None):
        number, text = line
        if ("\0" in text or not text.isascii()) and is_undecoded(text):
            reject(number, f"the line is not readable text: {ENCODING_HINT}")
        elif '"' not in text:
            yield number, text.removesuffix("\n").split(separator)
        elif cells := _split_quoted(text, separator, ahead, rest):
            yield number, cells
        elif not text.startswith("#"):
            reject(number, "a quote is opened and not closed")


def _split_quoted(text: str, separator: str, ahead: deque[Line], rest: Iterator[Line]) -> list[str] | None:
    """Lines that are read in search of a closing quote wait in `ahead`, unless they prove to be part of this row."""
    text = text if text.endswith("\n") else text + "\n"
    cells = next(csv.reader([text], delimiter=separator, skipinitialspace=True))
    if not cells[-1].endswith("\n"):
        return cells
    texts, size = [text], len(text)
    for index in range(MAX_LINES_A_ROW - 1):
        if index == len(ahead) and (line := next(rest, None)):
            ahead.append(line)
        if index == len(ahead) or (size := size + len(ahead[index][1])) > MAX_LINE_BYTES:
            break
        texts.append(ahead[index][1])
        if texts[-1].count('"') % 2:
            try:
                cells = next(csv.reader(texts, delimiter=separator, skipinitialspace=True, strict=True))
            except csv.Error:
                break
            for _ in texts[1:]:
                ahead.popleft()
            return None if any(map(is_undecoded, texts)) else cells
    return None


def _filled_rows(lines: list[Line], separator: str) -> list[Cells]:
    """Keeps undecoded lines, since one of them may be the header."""
    masked = ((number, text.encode(errors="replace").decode().replace("\0", "")) for number, text in lines)
    undecoded = {number for number, text in lines if is_undecoded(text)}
    rows = _split(masked, separator, lambda number, reason: None)
    return [(number, [cells[0] + "\0" * (number in undecoded), *cells[1:]]) for number, cells in rows if _extent(cells)]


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
    later = [cells for _, cells in rows[len(rows) // 2 :][:9]]
    width = median_high(map(len, later))
    usual_filled = median_high(map(_filled, later))
    usual_values = median_high(sum(map(_is_value, cells)) for cells in later)
    best, best_rank = None, (0, 0, False)
    for number, cells in rows:
        named = len(wanted.intersection(map(fold, cells)))
        values = sum(map(_is_value, cells))
        is_data = values > 0 and 2 * values >= usual_values and not _is_comment(cells)
        is_numbered = len(cells) > 2 and cells[:-1] == [str(index) for index in range(len(cells) - 1)] and best is None
        if is_data and not named and not is_numbered:
            if _filled(cells) >= max(3, usual_filled) or (best and _filled(best[1]) >= usual_filled):
                break
        elif 2 * _filled(cells) >= usual_filled:
            rank = (named if 2 * _filled(cells) > usual_filled else 0, _filled(cells[:width]), not _is_comment(cells))
            if rank > best_rank:
                best, best_rank = (number, cells), rank
    if best is None:
        raise FileError(f"the file has no header: add a line of column names above line {rows[0][0]}")
    return best


def _is_value(cell: str) -> bool:
    return parse_number(cell) is not None or is_written_time(cell.strip())


def _is_comment(cells: list[str]) -> bool:
    return cells[0].startswith("#")


def _filled(cells: list[str]) -> int:
    return sum(bool(cell.strip()) for cell in cells)


def _extent(cells: list[str]) -> int:
    """The number of cells, up to the last that is filled."""
    count = len(cells)
    while count and not cells[count - 1].strip():
        count -= 1
    return count
