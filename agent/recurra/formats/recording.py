"""A recorded file as a stream of rows: CSV, TSV, JSON lines or ARFF, gzipped or not."""

import os
from collections.abc import Iterator, Sequence
from typing import Self

from recurra.formats.arff import ArffTable, is_arff
from recurra.formats.delimited import DelimitedTable
from recurra.formats.json_rows import JsonRows, is_json
from recurra.formats.layout import Flags, Layout, Row
from recurra.formats.source import ENCODING_HINT, FileError, Line, Reject, Source, take_sample
from recurra.formats.table_rows import TableRows

__all__ = ["FileError", "Recording", "Row"]


class Recording:
    """A context manager. Iterating it yields (line number, features, label or None, time or None).

    Entering judges the layout from the first lines, and raises FileError if that fails. Iterating raises it too, when
    only later lines can show the fault. A bad line goes to reject(line number, reason) and never ends the read.

    `path` may be a pipe, or "-" for standard input. `time` names one column, or a date and a time column as
    "Date,Time"; the time is then a times.Moment. Without it every time is None.

    In JSON lines, `id` is not a feature: `row_id` holds that of the line last yielded, and is None in other formats.
    A line with only an id and a label, {"id": 17, "label": "x"}, is a late label and not a row: its features are None.
    """

    def __init__(
        self,
        path: str | os.PathLike[str],
        *,
        label: str | None = None,
        time: str | None = None,
        ignore: Sequence[str] = (),
        context: Sequence[str] = (),
        text: Sequence[str] = (),
        missing: Sequence[str] = (),
        encoding: str = "utf-8",
        day_first: bool | None = None,
        decimal: str | None = None,
        true_concept: Sequence[str] = (),
        reject: Reject,
    ) -> None:
        if decimal not in (None, ".", ","):
            raise FileError(f"--decimal takes . or , and not {decimal!r}")
        self._path, self._encoding, self._reject = path, encoding, reject
        self._flags = Flags(
            [] if label is None else [label], ignore, context, text, time, missing, day_first, decimal, true_concept
        )

    def __enter__(self) -> Self:
        self._source = Source(self._path, self._encoding, self._reject)
        self._layout = Layout(self._flags, self._source.lines_again())
        try:
            self._reader, lines = self._open()
        except BaseException:
            self._source.close()
            raise
        self._rows = self._reader.rows(lines, self._reject)
        return self

    def __exit__(self, *_: object) -> None:
        self._source.close()

    def __iter__(self) -> Iterator[Row]:
        return self._rows

    def progress(self) -> float | None:
        """From 0 to 1, or None for a pipe."""
        return self._source.progress()

    @property
    def layout(self) -> Layout:
        return self._layout

    @property
    def has_ids(self) -> bool:
        return isinstance(self._reader, JsonRows)

    @property
    def row_id(self) -> object:
        return self._reader.row_id

    @property
    def left_out(self) -> dict[str, str]:
        """What did not become a feature, and why. Read it after the last row: it counts odd cells as they come."""
        left_out = dict(self._layout.left_out)
        for name, column in self._layout.columns.items():
            if column.odd_cells:
                why = f"not a number like the rest, such as {column.first_odd_cell!r}"
                left_out[f"{column.odd_cells} of the cells of {name}"] = why
        if (time := self._layout.time) and time.odd_cells:
            left_out[f"{time.odd_cells} of the times"] = time.first_error
        return left_out

    def _open(self) -> tuple[JsonRows | TableRows, Iterator[Line]]:
        sample, lines = take_sample(self._source.lines())
        if not sample:
            raise FileError("the file is empty")
        if sample[0][1].startswith("PK\x03\x04"):
            raise FileError("this is a workbook or a zip archive: save or unpack it as CSV")
        if 2 * sum("\0" in text for _, text in sample) > len(sample):
            raise FileError(f"the file is not {self._encoding} text: {ENCODING_HINT}")
        if is_arff(sample):
            arff = ArffTable(lines)
            sample, lines = take_sample(lines)
            return TableRows(arff, sample, self._layout), lines
        if is_json(sample):
            return JsonRows(sample, self._layout), lines
        table = DelimitedTable(sample, [name for _, name in self._flags.named_columns()])
        if table.units_line:
            self._layout.left_out[f"line {table.units_line}"] = "a row of units"
        return TableRows(table, sample, self._layout), lines
