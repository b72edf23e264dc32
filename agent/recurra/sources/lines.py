"""The sources that carry lines of JSON or CSV share this reader."""

from collections.abc import Callable

from recurra.config.sources import LinesConfig
from recurra.formats.json_lines import parse_line
from recurra.formats.lines import LineSplitter
from recurra.sources.feed import Feed


class LineReader:
    """Reads one stream, from its start."""

    def __init__(self, config: LinesConfig, feed: Feed, mid_line: bool = False) -> None:
        self.mid_line = mid_line  # The rest of a line whose start was missed could read as a wrong number.
        self._feed = feed
        self._splitter = LineSplitter()
        self._whole = (config.id, config.label)
        self._csv = None
        if config.format == "csv":
            from recurra.sources.csv_lines import CsvLines

            self._csv = CsvLines(config.columns, config.delimiter)

    @property
    def needs_header(self) -> bool:
        return self._csv is not None and not self._csv.columns

    def add(self, chunk: bytes, after_each_line: Callable[[], None] | None = None) -> None:
        self._read(self._splitter.feed(chunk), after_each_line)

    def finish(self) -> None:
        self._read(self._splitter.finish(), None)

    def _read(self, lines: list[bytes | None], after_each_line: Callable[[], None] | None) -> None:
        if lines and self.mid_line:
            self.mid_line, lines[0] = False, b""
        feed, csv = self._feed, self._csv
        for line in lines:
            try:
                if values := csv.parse(line) if csv else parse_line(line, self._whole):
                    feed.reading(values)
            except ValueError as error:
                feed.reject(str(error))
            if after_each_line:
                after_each_line()
