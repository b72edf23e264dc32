"""Standard input, as one source among others."""

import math

from recurra.config.sources import LinesConfig
from recurra.sources.feed import Feed
from recurra.sources.lines import LineReader
from recurra.sources.source import Source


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
