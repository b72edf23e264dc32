"""A serial port that carries lines."""

import errno

from recurra.config import ConfigError
from recurra.config.sources import SerialConfig
from recurra.sources.feed import Feed
from recurra.sources.lines import LineReader
from recurra.sources.source import Source

QUIET = 0.1  # A port that is silent this long after opening is between two lines.


class SerialSource(Source):
    def __init__(self, config: SerialConfig, feed: Feed) -> None:
        super().__init__(feed)
        try:
            from serial import Serial
        except ImportError:
            raise ConfigError("needs pyserial: pip install 'recurra[serial]'", "sources", feed.name) from None
        self._config = config
        self._serial = Serial

    def read(self) -> None:
        config = self._config
        try:
            # Exclusive, since two readers would each get a part of every line.
            port = self._serial(config.port, config.baud, exclusive=True)
        except OSError as error:
            if error.errno == errno.EAGAIN:
                raise OSError(f"{config.port} is in use by another program, perhaps a running agent") from None
            raise
        with port:
            reader = LineReader(config, self.feed, mid_line=self.sleep(QUIET, port.fileno()))
            for chunk in self.chunks(port.fileno(), config.timeout, gather=config.window is not None):
                reader.add(chunk)
        raise OSError(f"{config.port} was unplugged or closed")
