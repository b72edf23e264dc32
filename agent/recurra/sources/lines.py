"""The sources that carry lines of JSON or CSV share this reader. Standard input is the plainest of them."""

import math

from recurra.config.sources import LinesConfig
from recurra.formats.json_lines import parse_line
from recurra.formats.lines import TOO_LONG, LineSplitter
from recurra.rows.items import Values
from recurra.sources.feed import Feed
from recurra.sources.source import Source


class LineReader:
    """Reads one stream, from its start. With CSV and no `columns`, the first line is the header."""

    def __init__(self, config: LinesConfig, feed: Feed, mid_line: bool = False) -> None:
        self.mid_line = mid_line  # The rest of a line whose start was missed could read as a wrong number.
        self._config = config
        self._feed = feed
        self._splitter = LineSplitter()
        self._columns = list(config.columns)
        self._whole = (config.id, config.label)

    @property
    def needs_header(self) -> bool:
        return self._config.format == "csv" and not self._columns

    def add(self, chunk: bytes) -> None:
        self._read(self._splitter.feed(chunk))

    def finish(self) -> None:
        self._read(self._splitter.finish())

    def _read(self, lines: list[bytes | None]) -> None:
        if lines and self.mid_line:
            self.mid_line = False
            del lines[0]
        is_csv = self._config.format == "csv"
        for line in lines:
            try:
                values = self._parse_csv(line) if is_csv else parse_line(line, self._whole)
            except ValueError as error:
                self._feed.reject(str(error))
                continue
            if values:
                self._feed.reading(values)

    def _parse_csv(self, line: bytes | None) -> Values | None:
        cells = self._split(line)
        if not any(cells) or cells == self._columns:
            return None
        if not self._columns:
            self._columns = _header(cells)
            return None
        if len(cells) < len(self._columns) or any(cells[len(self._columns) :]):
            raise ValueError(f"the line has {len(cells)} cells, but there are {len(self._columns)} columns")
        return {name: cell for name, cell in zip(self._columns, cells, strict=False) if name and cell}

    def _split(self, line: bytes | None) -> list[str]:
        if line is None:
            raise ValueError(TOO_LONG)
        try:
            text = line.decode().removeprefix("\ufeff").strip("\r ")
        except UnicodeDecodeError:
            raise ValueError("the line is not UTF-8 text") from None
        delimiter = self._config.delimiter
        if '"' not in text:
            return [cell.strip() for cell in text.split(None if delimiter == " " else delimiter)]
        import csv

        try:
            return [cell.strip() for cell in next(csv.reader([text], delimiter=delimiter, skipinitialspace=True))]
        except csv.Error as error:
            raise ValueError(f"the line is not valid CSV: {error}") from None


def _header(cells: list[str]) -> list[str]:
    from recurra.core.streams.sliding import is_number

    names = [cell for cell in cells if cell]
    if any(map(is_number, names)):
        raise ValueError("the first line has numbers, so it is not a header: set `columns`")
    if len(names) == 1 and {",", ";", "\t"} & set(names[0]):
        raise ValueError(f"the header {names[0][:60]!r} is one column: set `delimiter`")
    if len(set(names)) < len(names):
        raise ValueError("the header names a column twice: set `columns`")
    return cells


class StdinSource(Source):
    def __init__(self, config: LinesConfig, feed: Feed, descriptor: int = 0) -> None:
        super().__init__(feed)
        self._reader = LineReader(config, feed)
        self._descriptor = descriptor
        self._gather = config.window is not None

    def read(self) -> None:
        for chunk in self.chunks(self._descriptor, math.inf, self._gather):
            self._reader.add(chunk)
        self._reader.finish()
