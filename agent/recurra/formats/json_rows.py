"""A recording of JSON lines as rows."""

import re
from collections import defaultdict
from collections.abc import Iterable, Iterator
from contextlib import suppress
from typing import Any, NamedTuple

from recurra.formats.columns import Column
from recurra.formats.json_lines import BadLine, gather_words, parse_line
from recurra.formats.layout import Layout, Row
from recurra.formats.names import find, found, not_found
from recurra.formats.non_features import IDENTIFIER, TIME
from recurra.formats.plain_json import scan_object
from recurra.formats.source import UNREADABLE, FileError, Line, Reject, is_undecoded
from recurra.formats.times import is_written_time

MAX_SHAPES = 32
MAX_LEFT_OUT = 1000


def is_json(sample: list[Line]) -> bool:
    """A recording may start in the middle of a line, so the later lines count too."""
    starts = [text.lstrip()[:100] for _, text in sample]
    if starts[0].strip() in ("[", "{") or re.match(r"\[\s*\{", starts[0]):
        raise FileError("this is one JSON document: write one object a line, as `jq -c` or `jq -c '.[]'` does")
    objects = [bool(re.match(r'\{\s*["}]', start)) for start in starts]
    return objects[0] or 2 * sum(objects) >= len(objects)


class _Shape(NamedTuple):
    """What to do with the lines that have one list of names."""

    label: str | None
    is_late_label: bool
    times: list[str]
    dropped: set[str]
    renamed: list[tuple[str, str]]
    converted: list[Column]  # Numbers that the file writes as text.


class JsonRows:
    def __init__(self, sample: list[Line], layout: Layout) -> None:
        self.row_id: object = None
        self._layout = layout
        self._single_valued = ("id", *(layout.flags.label or ["label"]))
        self._texts = layout.flags.text
        self._unseen = layout.flags.named_columns()
        samples = defaultdict[str, list[object]](list)
        for _, text in sample:
            with suppress(BadLine):
                for name, value in self._parse(text).items():
                    samples[name].append(value)
        self._with_text = {name for name, values in samples.items() if str in map(type, values)}
        cells = {name: [str(value) for value in values if value is not None] for name, values in samples.items()}
        layout.judge(cells, trust_points=True)

    def rows(self, lines: Iterable[Line], reject: Reject) -> Iterator[Row]:
        shapes: dict[tuple[str, ...], _Shape] = {}
        last_names = None
        layout, time = self._layout, self._layout.time
        has_sentinels = bool(layout.flags.missing)
        for number, text in lines:
            try:
                row = self._parse(text)
            except BadLine as error:
                reject(number, str(error))
                continue
            if (names := tuple(row)) != last_names:
                if (shape := shapes.get(last_names := names)) is None:
                    if len(shapes) == MAX_SHAPES:
                        shapes.clear()
                    shape = shapes[names] = self._shape(row)
                label_name, is_late_label, times, dropped, renamed, converted = shape
            moment = time.read([row[name] for name in times]) if time and times else None
            self.row_id = row.get("id")
            label: Any = None if label_name is None else row[label_name]
            if has_sentinels and layout.is_sentinel(label):
                label = None
            if is_late_label:
                yield number, None, label, None
                continue
            for name in dropped:
                del row[name]
            for column in converted:
                if isinstance(cell := row[column.name], str):
                    row[column.name] = column.read(cell)
            for name, spelling in renamed:
                row[spelling] = row.pop(name)
            if has_sentinels:
                row = {name: value for name, value in row.items() if not layout.is_sentinel(value)}
            yield number, row, label, moment
        if self._unseen:  # Labels may be scarce, so only the end of the file shows that a name is wrong.
            raise not_found(*self._unseen[0], list(layout.columns))

    def _parse(self, text: str) -> dict[str, object]:
        if not text.isascii() and is_undecoded(text):
            raise BadLine(UNREADABLE)
        line = text.encode()
        row = scan_object(line, self._single_valued) or self._parse_odd(line)
        for name in self._texts:
            if name not in row:
                gather_words(row, name)
        return row

    def _parse_odd(self, line: bytes) -> dict[str, object]:
        row = parse_line(line, self._single_valued) or {}
        for name in self._single_valued:
            if type(row.get(name)) in (list, dict):
                raise BadLine(f"{name} must be a single value, not a list or an object")
        return row

    def _shape(self, row: dict[str, object]) -> _Shape:
        names, layout, flags = list(row), self._layout, self._layout.flags
        self._unseen = [(flag, name) for flag, name in self._unseen if find(name, names) is None]
        label, spellings = found(flags.label, names), flags.spellings(names)
        for name in row.keys() - {*label, *spellings}:
            if name == "id":
                layout.left_out[name] = IDENTIFIER
            elif name not in layout.columns and len(layout.left_out) < MAX_LEFT_OUT and is_written_time(str(row[name])):
                layout.left_out[name] = TIME
        dropped = layout.unread(names)
        as_written = {*dropped, *found(flags.text, names)}
        times = found(layout.time.names, names) if layout.time else []
        return _Shape(
            label=label[0] if label else None,
            is_late_label=len(row) == 2 and row.keys() == {"id", *(label or ["label"])},
            times=times if layout.time and len(times) == len(layout.time.names) else [],
            dropped=dropped,
            renamed=[(name, given) for name, given in spellings.items() if name != given and name not in dropped],
            converted=[
                layout.columns[name]
                for name in self._with_text.intersection(names) - as_written
                if not layout.columns[name].is_category
            ],
        )
