"""A phone's sensors, through Termux's `termux-sensor`."""

import json
from contextlib import suppress

from recurra.config.sources import TermuxConfig
from recurra.formats.lines import LineSplitter
from recurra.rows.items import Values
from recurra.sources.feed import Feed
from recurra.sources.source import Source
from recurra.support import programs

PROGRAM = "termux-sensor"
MAX_OBJECT_LINES = 1000


class TermuxSource(Source):
    def __init__(self, config: TermuxConfig, feed: Feed) -> None:
        super().__init__(feed)
        self._config = config

    def read(self) -> None:
        while True:
            try:
                self._stream()
            finally:
                # Without this the sensors stay on, and drain the battery.
                with suppress(OSError):
                    programs.run([PROGRAM, "-c"], timeout=2)

    def _interval(self) -> float:
        return self._config.interval * (1 if self._config.window else self.slowdown)

    def _stream(self) -> None:
        """Returns when the strategy calls for another interval."""
        config, interval = self._config, self._interval()
        splitter = LineSplitter()
        lines: list[bytes] = []
        command = [PROGRAM, "-s", ",".join(config.sensors), "-d", str(round(1000 * interval))]
        with programs.running(command) as (_, output):
            for chunk in self.chunks(output, config.timeout + interval, gather=config.window is not None):
                for line in filter(None, splitter.feed(chunk)):
                    if not lines and not line.startswith(b"{"):
                        raise OSError(f"{PROGRAM} said: {line[:200].decode(errors='replace')}")
                    lines.append(line)
                    # An object spans many lines, and only its last closes a brace without an indent.
                    if (line.rstrip().endswith(b"}") and not line[:1].isspace()) or len(lines) > MAX_OBJECT_LINES:
                        self._take(b"".join(lines))
                        lines.clear()
                if self._interval() != interval:
                    return
        raise OSError(f"{PROGRAM} ended")

    def _take(self, text: bytes) -> None:
        """Features take the names in the config, not the vendor's, so that they match from phone to phone."""
        values: Values = {}
        try:
            sensors = json.loads(text)
            for wanted in self._config.sensors:
                # "accel" also matches "Linear Acceleration" and "Accelerometer Uncalibrated": the plainest name wins.
                found = min((name for name in sensors if wanted.lower() in name.lower()), key=len, default=None)
                numbers = sensors[found]["values"] if found else []
                axes = "xyz" if len(numbers) == 3 else range(len(numbers))
                for axis, number in zip(axes, numbers, strict=True):
                    values[f"{wanted}.{axis}" if len(numbers) > 1 else wanted] = float(number)
        except (ValueError, TypeError, LookupError, RecursionError):
            self.feed.reject(f"{PROGRAM} printed something other than sensor values")
            return
        if values:
            self.feed.reading(values)
