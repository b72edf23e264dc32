"""A serial port that carries lines."""

import errno
from collections.abc import Callable
from typing import TYPE_CHECKING

from recurra.config import ConfigError
from recurra.config.sources import SerialConfig
from recurra.sources.feed import Feed
from recurra.sources.lines import LineReader
from recurra.sources.source import Source

if TYPE_CHECKING:
    from serial import Serial

QUIET = 0.1  # A port that is silent this long after opening is between two lines.


def port_opener(path: str, baud: int, source: str) -> "Callable[[], Serial]":
    try:
        from serial import Serial
    except ImportError:
        raise ConfigError("needs pyserial: pip install 'recurra[serial]'", "sources", source) from None

    def open_port() -> Serial:
        try:
            # Exclusive, since two readers would each get a part of every line.
            return Serial(path, baud, exclusive=True)
        except OSError as error:
            if error.errno == errno.EAGAIN:
                raise OSError(f"{path} is in use by another program, perhaps a running agent") from None
            raise

    return open_port


class SerialSource(Source):
    def __init__(self, config: SerialConfig, feed: Feed) -> None:
        super().__init__(feed)
        self._config = config
        self._open_port = port_opener(config.port, config.baud, feed.name)

    def read(self) -> None:
        config = self._config
        with self._open_port() as port:
            reader = LineReader(config, self.feed, mid_line=self.sleep(QUIET, port.fileno()))
            for chunk in self.chunks(port.fileno(), config.timeout, gather=config.window is not None):
                reader.add(chunk)
        raise OSError(f"{config.port} was unplugged or closed")
