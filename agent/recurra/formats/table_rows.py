"""The cells of a CSV or ARFF table as rows."""

import re
from collections.abc import Iterable, Iterator
from functools import lru_cache

from recurra.formats.arff import ArffTable
from recurra.formats.cells import CellReader
from recurra.formats.delimited import DelimitedTable
from recurra.formats.layout import Label, Layout, Row
from recurra.formats.names import find, found, made_unique, not_found
from recurra.formats.source import Line, LinesAhead, Reject

NO_LABEL = frozenset({"", "?", "na", "n/a", "#n/a", "nan", "null"})


class TableRows:
    row_id = None

    def __init__(self, table: ArffTable | DelimitedTable, sample: list[Line], layout: Layout) -> None:
        self._table, self._layout = table, layout
        self._names = made_unique([name or f"column {index + 1}" for index, name in enumerate(table.names)])
        flagged = set()
        for flag, name in layout.flags.named_columns():
            if flag == "--label":
                find(name, table.names)  # Refuses a repeated label column, whose copy would give the answer away.
            if (index := find(name, self._names)) is None:
                raise not_found(flag, name, self._names)
            flagged.add(index)
        for index, name in enumerate(table.names):
            if not name and index not in flagged:
                layout.left_out[self._names[index]] = "it has no name"
        lines = LinesAhead(sample)
        rows = [cells for line in lines if (cells := table.cells(line, lines, lambda number, reason: None))]
        samples = (
            dict(zip(self._names, zip(*rows, strict=True), strict=True)) if rows else dict.fromkeys(self._names, ())
        )
        layout.judge(samples, trust_points=table.separator != ";")

    def rows(self, lines: Iterable[Line], reject: Reject) -> Iterator[Row]:
        table, reader, following = self._table, self._reader(), LinesAhead(lines)
        row_of_line, last_heading = reader.row_of_line, table.last_heading
        for number, text in following:
            if number > last_heading and (row := row_of_line(number, text)):
                yield row
            elif cells := table.cells((number, text), following, reject):
                yield reader.row_of_cells(number, cells)

    def _reader(self) -> CellReader:
        names, layout, table, flags = self._names, self._layout, self._table, self._layout.flags
        reader = CellReader(
            len(names), layout.sentinels, table.separator, table.special_characters, table.suspect_first_cells
        )
        unread, texts, spellings = layout.unread(names), found(flags.text, names), flags.spellings(names)
        for position, (name, column) in enumerate(layout.columns.items()):
            if name in unread:
                continue
            if name in texts:
                reader.add_feature(position, spellings[name], "", "", str.strip)
            else:
                mark = "" if column.is_category else column.mark or "."
                reader.add_feature(position, spellings.get(name, name), mark, column.unit, column.read)
        for name in found(flags.label, names):
            reader.set_label(names.index(name), lru_cache(maxsize=256)(self._read_label))
        if layout.time:
            reader.set_time([names.index(name) for name in layout.time.names], layout.time.read)
        return reader

    def _read_label(self, cell: str) -> Label | None:
        """A whole number is an int, as in JSON, even where a spreadsheet wrote it as 1.0."""
        cell = cell.strip()
        whole = re.fullmatch(r"(0|-?[1-9][0-9]{0,17})(?:,00?|\.0+)?", cell)
        label = int(whole[1]) if whole else cell
        return None if cell.casefold() in NO_LABEL or self._layout.is_sentinel(label) else label
