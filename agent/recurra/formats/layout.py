"""What each column of a recording is for, from the user's flags and the file's first rows."""

from collections import Counter
from collections.abc import Iterable, Mapping, Sequence
from typing import NamedTuple

from recurra.formats.columns import Column, most_common
from recurra.formats.names import found
from recurra.formats.non_features import why_no_feature
from recurra.formats.numbers import MISSING_WORDS, parse_number
from recurra.formats.source import Line
from recurra.formats.time_columns import TimeColumns
from recurra.formats.times import Moment

Label = str | int | float | bool
Row = tuple[int, dict[str, object] | None, Label | None, Moment | None]


class Flags(NamedTuple):
    label: Sequence[str]  # One name, or none.
    ignore: Sequence[str]
    context: Sequence[str]
    text: Sequence[str]
    time: str | None
    missing: Sequence[str]
    day_first: bool | None
    decimal: str | None
    true_concept: Sequence[str] = ()  # One name, or none. It is read as context is.

    def named_columns(self) -> list[tuple[str, str]]:
        """Pairs of a flag and the name given to it."""
        flags = {"--label": self.label, "--ignore": self.ignore, "--context": self.context, "--text": self.text}
        flags["--true-concept"] = self.true_concept
        return [(flag, name) for flag, names in flags.items() for name in names]

    def spellings(self, names: Sequence[str]) -> dict[str, str]:
        """Context and text must come out under the names that the learner was given."""
        return {
            name: given for given in (*self.context, *self.text, *self.true_concept) for name in found([given], names)
        }


class Layout:
    """`lines` is a second reading of the file, which is used only if the first rows leave a date in doubt."""

    def __init__(self, flags: Flags, lines: Iterable[Line]) -> None:
        self.flags = flags
        self.columns: dict[str, Column] = {}
        self.left_out: dict[str, str] = {}
        self.time: TimeColumns | None = None
        values = (number.value(flags.decimal or ".") for number in map(parse_number, flags.missing) if number)
        self.sentinels = frozenset(value for value in values if value is not None)
        self._sentinel_words = frozenset(word.strip().casefold() for word in flags.missing)
        self._lines = lines

    def judge(self, first_cells: Mapping[str, Sequence[str]], trust_points: bool) -> None:
        """Settles the time, the decimal mark and what is left out, from each column's first cells."""
        flags, names, missing = self.flags, list(first_cells), MISSING_WORDS | self._sentinel_words
        samples = {
            name: [cell for cell in map(str.strip, cells) if cell.casefold() not in missing]
            for name, cells in first_cells.items()
        }
        self.columns = {name: Column(name, cells, missing) for name, cells in samples.items()}
        if flags.time is not None:
            self.time = TimeColumns(flags.time, samples, flags.day_first, self._lines)
            self.left_out |= dict.fromkeys(self.time.names, "the time")
        unjudged = {*self.left_out, *found([*flags.label, *flags.ignore, *flags.text], names)}
        columns = [column for name, column in self.columns.items() if name not in unjudged]
        context = found([*flags.context, *flags.true_concept], names)
        mark_of_file = most_common(Counter(mark for column in columns for mark in column.marks_shown))
        for column in columns:
            column.mark = flags.decimal or mark_of_file
            if column.name not in context and (why := why_no_feature(column, samples[column.name])):
                self.left_out[column.name] = why
            else:
                column.settle_mark(flags.decimal, mark_of_file, trust_points)

    def ignored(self) -> list[str]:
        return found(self.flags.ignore, list(self.columns))

    def unread(self, names: Sequence[str]) -> set[str]:
        """Those of these names that give no feature."""
        return {*found([*self.flags.label, *self.flags.ignore], names), *filter(self.left_out.__contains__, names)}

    def is_sentinel(self, value: object) -> bool:
        if isinstance(value, str):
            return value.strip().casefold() in self._sentinel_words
        return not isinstance(value, bool) and value in self.sentinels
