"""Sources that the agent reads at its own pace: kernel sensors, and the device's own readings."""

from collections.abc import Callable

from recurra.config.sources import PolledConfig
from recurra.rows.items import Values
from recurra.sources.feed import Feed
from recurra.sources.source import Source


class PolledSource(Source):
    def __init__(self, config: PolledConfig, feed: Feed, open_device: Callable[[], Callable[[], Values]]) -> None:
        super().__init__(feed)
        self._config = config
        self._open_device = open_device

    def read(self) -> None:
        read_device = self._open_device()
        for _ in self.ticks(self._config.interval, may_slow=self._config.window is None):
            self.feed.reading(read_device())
