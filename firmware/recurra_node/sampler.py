"""Reads every channel at a fixed rate, into a ring of 32-bit floats."""

import time
from array import array

from machine import ADC, Pin

from recurra_node.settings import Settings

TYPE_CHECKING = False
if TYPE_CHECKING:
    from collections.abc import Callable
    from typing import Any

MISSING = float("nan")


class Sampler:
    """Sample number n is due n periods after the start. One whose time was missed is all MISSING."""

    def __init__(self, settings: Settings) -> None:
        self.names = settings.names
        self.rate = settings.rate
        self.width = len(self.names)
        self.capacity = settings.buffer // (4 * self.width)
        self.count = 0
        self.trouble = ""  # with the newest sample
        self._ring = array("f", range(self.capacity * self.width))
        self._period = round(1_000_000 / self.rate)
        self._due = time.ticks_us()
        readers: dict[Any, Callable[[], Any]] = {name: _analogue(pin) for name, pin in settings.adc.items()}
        readers.update({name: Pin(pin, Pin.IN).value for name, pin in settings.pins.items()})
        readers.update(settings.drivers)
        self._readers = [
            (read, isinstance(key, str), [self.names.index(name) for name in ([key] if isinstance(key, str) else key)])
            for key, read in readers.items()
        ]

    @property
    def oldest(self) -> int:
        return max(0, self.count - self.capacity)

    def wait_us(self) -> int:
        return time.ticks_diff(self._due, time.ticks_us())

    def poll(self) -> None:
        if not self.count:
            self._due = time.ticks_us()
        late = -self.wait_us()
        if late < 0:
            return
        missed = late // self._period
        self._due = time.ticks_add(self._due, (missed + 1) * self._period)
        for number in range(self.count + max(0, missed - self.capacity), self.count + missed + 1):
            for channel in range(self.width):
                self._ring[number % self.capacity * self.width + channel] = MISSING
        self.count += missed
        self._read(self.count % self.capacity * self.width)
        self.count += 1

    def value(self, number: int, channel: int) -> float:
        return self._ring[number % self.capacity * self.width + channel]

    def packed(self, first: int, count: int) -> bytes:
        """Up to `count` samples: fewer where the ring wraps."""
        start = first % self.capacity * self.width
        return bytes(self._ring[start : min(len(self._ring), start + count * self.width)])

    def _read(self, start: int) -> None:
        self.trouble = ""
        for read, is_single, channels in self._readers:
            try:
                values = (read(),) if is_single else read()
                if len(values) != len(channels):
                    raise ValueError(f"{len(values)} values for {len(channels)} names")
                for channel, value in zip(channels, values):
                    self._ring[start + channel] = MISSING if value is None else value
            except Exception as error:  # Whatever one driver raises, the other channels go on.
                self.trouble = f"{self.names[channels[0]]}: {error!r}"


def _analogue(pin: int) -> Callable[[], int]:
    return ADC(Pin(pin)).read_u16
