"""The cells of a CSV or ARFF table as rows."""

import re
from collections.abc import Callable, Iterable, Iterator
from functools import lru_cache

from recurra.formats.arff import ArffTable
from recurra.formats.delimited import DelimitedTable
from recurra.formats.layout import Label, Layout, Row
from recurra.formats.names import find, found, made_unique, not_found
from recurra.formats.scan import scan_cells
from recurra.formats.source import Line, Reject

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
        rows = [cells for _, cells in table.rows(sample, lambda number, reason: None)]
        samples = {name: [cells[index] for cells in rows] for index, name in enumerate(self._names)}
        layout.judge(samples, trust_points=table.separator != ";")

    def rows(self, lines: Iterable[Line], reject: Reject) -> Iterator[Row]:
        names, layout = self._names, self._layout
        label_at = find(layout.flags.label[0], names) if layout.flags.label else None
        time, sentinels, readers = layout.time, layout.sentinels, self._readers()
        times_at = [names.index(name) for name in time.names] if time else []
        read_label = lru_cache(maxsize=64)(self._read_label)
        for number, cells in self._table.rows(lines, reject):
            moment = time.read([cells[index] for index in times_at]) if time else None
            label = None if label_at is None else read_label(cells[label_at])
            yield number, scan_cells(cells, readers, sentinels), label, moment

    def _readers(self) -> list[tuple[str, int, bytes, Callable[[str], object]] | None]:
        flags = self._layout.flags
        unread, texts = self._layout.unread(self._names), found(flags.text, self._names)
        spellings = flags.spellings(self._names)
        readers: list[tuple[str, int, bytes, Callable[[str], object]] | None] = []
        for name, column in self._layout.columns.items():
            if name in unread:
                readers.append(None)
            elif name in texts:
                readers.append((spellings[name], 0, b"", str.strip))
            else:
                mark = 0 if column.is_category else ord(column.mark or ".")
                readers.append((spellings.get(name, name), mark, column.unit.encode(), column.read))
        return readers

    def _read_label(self, cell: str) -> Label | None:
        """A whole number is an int, as in JSON, even where a spreadsheet wrote it as 1.0."""
        cell = cell.strip()
        whole = re.fullmatch(r"(0|-?[1-9][0-9]{0,17})(?:,00?|\.0+)?", cell)
        label = int(whole[1]) if whole else cell
        return None if cell.casefold() in NO_LABEL or self._layout.is_sentinel(label) else label
