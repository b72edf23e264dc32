"""A recorded file as a stream of rows: CSV, TSV, JSON lines or ARFF, gzipped or not."""

import os
import re
from collections import Counter
from collections.abc import Callable, Iterator, Sequence
from contextlib import suppress
from functools import lru_cache
from typing import NamedTuple, Self

from recurra.formats.arff import ArffTable, is_arff
from recurra.formats.columns import IDENTIFIER, Column, most_common
from recurra.formats.delimited import DelimitedTable
from recurra.formats.json_lines import BadLine, parse_line
from recurra.formats.names import find, made_unique, not_found
from recurra.formats.numbers import parse_number
from recurra.formats.scan import scan_cells
from recurra.formats.source import ENCODING_HINT, FileError, Line, Reject, Source, is_undecoded, take_sample
from recurra.formats.times import AmbiguousDate, Moment, are_times_of_day, is_written_time, parse_time, shows_day_first

__all__ = ["FileError", "Recording", "Row"]

Label = str | int | float | bool
Row = tuple[int, dict[str, object] | None, Label | None, Moment | None]
_Reader = tuple[str, int, Callable[[str], object]] | None

NO_LABEL = frozenset({"", "?", "na", "n/a", "#n/a", "nan", "null"})
MAX_SHAPES = 32


class _Shape(NamedTuple):
    """What to do with the JSON lines that have one list of names."""

    label: str | None
    times: list[str]
    dropped: list[str]
    renamed: list[tuple[str, str]]
    converted: list[Column]


class Recording:
    """A context manager. Iterating it yields (line number, features, label or None, time or None).

    Entering judges the layout from the first lines, and raises FileError if that fails. Iterating raises it too, when
    only later lines can show the fault. A bad line goes to reject(line number, reason) and never ends the read.

    `time` names one column, or a date and a time column as "Date,Time". Without it every time is None.

    In JSON lines, `id` is not a feature: `row_id` holds that of the line last yielded, and is None in other formats.
    A line with only an id and a label, {"id": 17, "label": "x"}, is a late label and not a row: its features are None.

    `left_out` says what did not become a feature, and why. Read it after the last row, since it can grow.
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
        reject: Reject,
    ) -> None:
        if decimal not in (None, ".", ","):
            raise FileError(f"--decimal takes . or , and not {decimal!r}")
        self._path, self._encoding, self._reject = path, encoding, reject
        self._label, self._time, self._ignore, self._context, self._text = label, time, ignore, context, text
        self._day_first, self._decimal = day_first, decimal
        self._missing = frozenset(word.strip().casefold() for word in missing)
        numbers = (number.value(decimal or ".") for number in map(parse_number, missing) if number)
        self._sentinels = frozenset(number for number in numbers if number is not None)
        self._flags = [("--label", label)] if label is not None else []
        for flag, names in (("--ignore", ignore), ("--context", context), ("--text", text)):
            self._flags += [(flag, name) for name in names]
        self._time_names: list[str] = []
        self._columns: dict[str, Column] = {}
        self._left_out: dict[str, str] = {}
        self.row_id: object = None

    def __enter__(self) -> Self:
        self._source = Source(self._path, self._encoding, self._reject)
        try:
            self._rows = self._open()
        except BaseException:
            self._source.close()
            raise
        return self

    def __exit__(self, *_: object) -> None:
        self._source.close()

    def __iter__(self) -> Iterator[Row]:
        return self._rows

    def progress(self) -> float | None:
        """From 0 to 1, or None for a pipe."""
        return self._source.progress()

    @property
    def left_out(self) -> dict[str, str]:
        odd = {
            f"{column.odd_cells} of the cells of {name}": f"not a number like the rest, such as {column.first_odd_cell!r}"
            for name, column in self._columns.items()
            if column.odd_cells
        }
        return self._left_out | odd

    def _open(self) -> Iterator[Row]:
        sample, lines = take_sample(self._source.lines())
        if not sample:
            raise FileError("the file is empty")
        first = sample[0][1]
        if first.startswith("PK\x03\x04"):
            raise FileError("this is a workbook or a zip archive: save or unpack it as CSV")
        if 2 * sum("\0" in text for _, text in sample) > len(sample):
            raise FileError(f"the file is not {self._encoding} text: {ENCODING_HINT}")
        if is_arff(sample):
            table: ArffTable | DelimitedTable = ArffTable(lines)
            sample, lines = take_sample(lines)
        elif first.strip() in ("[", "{") or re.match(r"\s*\[\s*\{", first):
            raise FileError("this is one JSON document: write one object a line, as `jq -c` or `jq -c '.[]'` does")
        elif re.match(r'\s*\{\s*["}]', first) or 2 * sum(text.lstrip()[:1] == "{" for _, text in sample) >= len(
            sample
        ) + ("," in first):
            return self._open_json(sample, lines)
        else:
            table = DelimitedTable(sample, [name for _, name in self._flags])
        return self._open_table(table, sample, lines)

    def _judge(self, samples: dict[str, list[str]], usual_mark: str | None) -> None:
        """Settles the time, the decimal mark and what is left out, from each column's first cells."""
        names = list(samples)
        self._columns = {name: Column(name, cells, self._missing) for name, cells in samples.items()}
        if self._time is not None:
            self._settle_time(self._time, names)
        self._left_out |= dict.fromkeys(_found(self._time_names, names), "the time")
        unread = {*self._left_out, *_found([name for flag, name in self._flags if flag != "--context"], names)}
        context = _found(self._context, names)
        columns = [column for name, column in self._columns.items() if name not in unread]
        of_file = most_common(sum((column.marks_shown() for column in columns), Counter()))
        for column in columns:
            if column.name not in context and (why := column.why_no_feature()):
                self._left_out[column.name] = why
            else:
                column.settle_mark(self._decimal, of_file, usual_mark)

    def _settle_time(self, flag: str, names: list[str]) -> None:
        for parts in ([flag], re.split(r"[,+]", flag), flag.split()):
            if len(parts) <= 2 and len(found := _found(parts, names)) == len(parts):
                break
        else:
            raise not_found("--time", flag, names)
        texts = {name: column.cells for name, column in self._columns.items() if column.cells and not column.is_number}
        clocks = [name for name, cells in texts.items() if are_times_of_day(cells)]
        dates = [name for name, cells in texts.items() if ":" not in cells[0] and is_written_time(cells[0])]
        pair = [name for name in dates if name not in clocks] + clocks
        if len(pair) == 2 and len(clocks) == 1 and set(found) <= set(pair):
            found = pair  # Either half of a split time brings the other with it.
        self._time_names = sorted(found, key=clocks.__contains__)
        self._only_clock = self._time_names[0] in clocks
        cells = self._columns[self._time_names[0]].cells
        if self._day_first is None and any(re.match(r"\d\d?[-/ ]\d\d?[-/ ]\d\d", cell) for cell in cells[:20]):
            self._day_first = self._prove_day_first(cells)
        errors = []
        for cell in cells[:20]:
            try:
                self._moment([cell])
            except BadLine as error:
                errors.append(error)
        if errors and len(errors) == len(cells[:20]):
            raise FileError(f"--time {flag}: {errors[0]}")

    def _prove_day_first(self, dates: list[str]) -> bool | None:
        proofs = {shows_day_first(date): date for date in dates}
        if True in proofs and False in proofs:
            raise FileError(
                f"{proofs[True]!r} has the day first and {proofs[False]!r} the month: give --day-first or --month-first"
            )
        if True in proofs or False in proofs:
            return True in proofs
        for _, text in self._source.lines_again():
            for date in re.findall(r"(?<![\d/-])\d\d?/\d\d?/\d\d|(?<![\d/-])\d\d?-\d\d?-\d\d", text):
                if (proof := shows_day_first(date)) is not None:
                    return proof
        return None

    def _moment(self, parts: Sequence[object]) -> Moment | None:
        if not parts or parts[0] is None:
            return None
        value = parts[0] if len(parts) == 1 else " ".join(str(part or "").strip() for part in parts)
        if isinstance(value, str):
            if not value.strip():
                return None
            if self._only_clock and ":" not in value:
                value = value.replace(".", ":", 2)
        try:
            return parse_time(value, self._day_first)
        except AmbiguousDate as error:
            raise FileError(str(error)) from None
        except ValueError as error:
            raise BadLine(str(error)) from None

    def _open_table(
        self, table: ArffTable | DelimitedTable, sample: list[Line], lines: Iterator[Line]
    ) -> Iterator[Row]:
        rows = [cells for _, cells in table.rows(sample, lambda number, reason: None)]
        names = made_unique([name or f"(column {index + 1})" for index, name in enumerate(table.names)])
        for flag, name in self._flags:
            if find(name, table.names if flag == "--label" and name in table.names else names) is None:
                raise not_found(flag, name, names)
        flagged = _found([name for _, name in self._flags], names)
        samples = {name: [cells[index] for cells in rows] for index, name in enumerate(names)}
        for name, written in zip(names, table.names, strict=True):
            if not written and name not in flagged:
                self._left_out[name] = "it has no name"
        self._judge(samples, None if table.separator == ";" else ".")
        readers: list[_Reader] = [None] * len(names)
        unread = {
            *self._left_out,
            *_found([name for flag, name in self._flags if flag in ("--label", "--ignore")], names),
        }
        spelling, texts = self._spellings(names), _found(self._text, names)
        for index, (name, column) in enumerate(self._columns.items()):
            if name in texts and name not in unread:
                readers[index] = (spelling[name], 0, str.strip)
            elif name not in unread:
                mark = ord(column.mark or ".") if column.is_number or not column.cells else 0
                readers[index] = (spelling.get(name, name), mark, column.read)
        return self._table_rows(table.rows(lines, self._reject), names, readers)

    def _spellings(self, names: Sequence[str]) -> dict[str, str]:
        """Context and text come out under the names that the learner was given."""
        return {name: flag for flag in (*self._context, *self._text) for name in _found([flag], names)}

    def _table_rows(
        self, rows: Iterator[tuple[int, list[str]]], names: list[str], readers: list[_Reader]
    ) -> Iterator[Row]:
        label_at = None if self._label is None else find(self._label, names)
        times_at = [names.index(name) for name in self._time_names]
        read_label, sentinels = lru_cache(maxsize=64)(self._read_label), self._sentinels
        for number, cells in rows:
            try:
                moment = self._moment([cells[index] for index in times_at]) if times_at else None
            except BadLine as error:
                self._reject(number, str(error))
                continue
            label = None if label_at is None else read_label(cells[label_at])
            yield number, scan_cells(cells, readers, sentinels), label, moment

    def _read_label(self, cell: str) -> Label | None:
        """A whole number is an int, as in JSON, even where a spreadsheet wrote it as 1.0."""
        cell = cell.strip()
        whole = re.fullmatch(r"(0|-?[1-9][0-9]{0,17})(?:[.,]0{1,2}|\.0+)?", cell)
        label = int(whole[1]) if whole else cell
        return None if cell.casefold() in NO_LABEL or self._is_sentinel(label) else label

    def _is_sentinel(self, value: object) -> bool:
        if isinstance(value, str):
            return value.strip().casefold() in self._missing
        return not isinstance(value, bool) and value in self._sentinels

    def _parse_json(self, text: str) -> dict[str, object] | None:
        if not text.isascii() and is_undecoded(text):
            raise BadLine(f"the line is not readable text: {ENCODING_HINT}")
        label = self._label or "label"
        row = parse_line(text.encode(), ("id", label))
        if row and (isinstance(row.get("id"), list | dict) or isinstance(row.get(label), list | dict)):
            raise BadLine("an id or a label must be a single value, not a list or an object")
        return row

    def _open_json(self, sample: list[Line], lines: Iterator[Line]) -> Iterator[Row]:
        samples: dict[str, list[str]] = {}
        self._with_text: set[str] = set()
        for _, text in sample:
            with suppress(BadLine):
                for name, value in (self._parse_json(text) or {}).items():
                    samples.setdefault(name, []).append("" if value is None else str(value))
                    if isinstance(value, str):
                        self._with_text.add(name)
        self._judge(samples, ".")
        return self._json_rows(lines)

    def _json_rows(self, lines: Iterator[Line]) -> Iterator[Row]:
        shapes: dict[tuple[str, ...], _Shape] = {}
        self._unseen = list(self._flags)
        late_label = {"id", self._label or "label"}
        for number, text in lines:
            try:
                row = self._parse_json(text)
                if row is None:
                    continue
                if (shape := shapes.get(names := tuple(row))) is None:
                    if len(shapes) == MAX_SHAPES:
                        shapes.clear()
                    shape = shapes[names] = self._shape(row)
                moment = self._moment([row[name] for name in shape.times]) if shape.times else None
            except BadLine as error:
                self._reject(number, str(error))
                continue
            self.row_id = row.get("id")
            label = None if shape.label is None else row[shape.label]
            assert label is None or isinstance(label, str | int | float)
            if self._missing and self._is_sentinel(label):
                label = None
            if len(row) == 2 and "id" in row and (shape.label not in (None, "id") or row.keys() == late_label):
                yield number, None, label, None
            else:
                yield number, self._json_features(row, shape), label, moment
        if self._unseen:  # Labels may be scarce, so only the end of the file shows that a name is wrong.
            raise not_found(*self._unseen[0], list(self._columns))

    def _shape(self, row: dict[str, object]) -> _Shape:
        names = list(row)
        self._unseen = [(flag, name) for flag, name in self._unseen if find(name, names) is None]
        label = _found([] if self._label is None else [self._label], names)
        spellings = self._spellings(names)
        if "id" in row and "id" not in spellings and "id" not in label:
            self._left_out["id"] = IDENTIFIER
        dropped = {*label, *_found(self._ignore, names), *(name for name in names if name in self._left_out)}
        raw = {*dropped, *_found(self._text, names)}
        return _Shape(
            label=label[0] if label else None,
            times=times if len(times := _found(self._time_names, names)) == len(self._time_names) else [],
            dropped=list(dropped),
            renamed=[(name, flag) for name, flag in spellings.items() if name != flag and name not in dropped],
            converted=[
                self._columns[name]
                for name in names
                if name in self._with_text and name not in raw and self._columns[name].is_number
            ],
        )

    def _json_features(self, row: dict[str, object], shape: _Shape) -> dict[str, object]:
        for name in shape.dropped:
            del row[name]
        for column in shape.converted:
            if isinstance(cell := row[column.name], str):
                row[column.name] = column.read(cell)
        for name, spelling in shape.renamed:
            row[spelling] = row.pop(name)
        if self._missing:
            return {name: value for name, value in row.items() if not self._is_sentinel(value)}
        return row


def _found(wanted: Sequence[str], names: Sequence[str]) -> list[str]:
    """The names, as the file spells them, of those wanted columns that it has."""
    return [names[index] for name in wanted if (index := find(name, names)) is not None]
