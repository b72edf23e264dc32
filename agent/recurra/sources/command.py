"""A command's output: one that streams, or one that is run at an interval."""

from recurra.config.sources import CommandConfig
from recurra.sources.feed import Feed
from recurra.sources.lines import LineReader
from recurra.sources.source import Source
from recurra.support import programs


class CommandSource(Source):
    def __init__(self, config: CommandConfig, feed: Feed) -> None:
        super().__init__(feed)
        self._config = config

    def read(self) -> None:
        config = self._config
        if config.interval is None:
            self._run_once()
            raise OSError(f"{config.command[0]} ended; to run it regularly, set `interval`")
        for _ in self.ticks(config.interval, may_slow=config.window is None):
            self._run_once()

    def _run_once(self) -> None:
        config = self._config
        reader = LineReader(config, self.feed)
        with programs.running(config.command) as (process, output):
            for chunk in self.chunks(output, config.timeout, gather=bool(config.window and not config.interval)):
                reader.add(chunk)
            programs.finish(process, config.command[0], programs.GRACE)
        reader.finish()  # Only after a clean end: a crash may have cut the last line short.
