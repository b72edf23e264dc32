"""The main loop."""

import sys
import time

from machine import WDT, Pin, Timer

from recurra_node.alone import Alone
from recurra_node.buttons import Presses
from recurra_node.sampler import Sampler
from recurra_node.settings import Settings
from recurra_node.uplink import Uplink

TYPE_CHECKING = False
if TYPE_CHECKING:
    from recurra_node.serial_link import SerialLink
    from recurra_node.udp_link import UdpLink

WATCHDOG_MS = 8000  # an RP2040 allows little more
REPL_SECONDS = 120

_timers: list[Timer] = []  # one that nothing refers to may be collected


class Node:
    def __init__(self, settings: Settings, sampler: Sampler, kit_room: bytearray) -> None:
        self.state: str | None = None
        self._outputs: list[tuple[str | None, Pin]] = [
            (label.strip().lower(), Pin(pin, Pin.OUT)) for label, pin in settings.outputs.items()
        ]
        if settings.unknown is not None:
            self._outputs.append((None, Pin(settings.unknown, Pin.OUT)))
        self.show(None)
        self._sampler = sampler
        self._presses = Presses(settings.buttons, sampler)
        self._alone = Alone(sampler, kit_room)
        self._uplink = Uplink(open_link(settings), sampler, self._presses, self._alone)
        self._now = 0  # milliseconds since the start; unlike ticks, it never wraps
        self._ticks = time.ticks_ms()

    def turn(self) -> None:
        self._sampler.poll()
        ticks = time.ticks_ms()
        self._now += time.ticks_diff(ticks, self._ticks)
        self._ticks = ticks
        self._presses.poll(self._now)
        self._uplink.poll(self._now)
        answer = self._uplink.answer
        state = answer[0] if answer else self._alone.predict(self.state, self._now)
        if state != self.state:
            self.show(state)

    def show(self, state: str | None) -> None:
        self.state = state
        for level in (False, True):  # off first, so that two relays are never closed at once
            for label, pin in self._outputs:
                if (label == state) == level:
                    pin.value(level)


def open_link(settings: Settings) -> SerialLink | UdpLink:
    if settings.agent:
        from recurra_node.udp_link import UdpLink

        return UdpLink(settings.agent, settings.wifi)
    from recurra_node.serial_link import SerialLink

    return SerialLink()


def run(settings: Settings, sampler: Sampler, kit_room: bytearray) -> None:
    node = Node(settings, sampler, kit_room)
    watchdog = WDT(timeout=WATCHDOG_MS)
    try:
        while True:
            watchdog.feed()
            node.turn()
            if sampler.wait_us() > 1000:
                time.sleep_ms(1)
    except KeyboardInterrupt:
        _allow_repl(watchdog)
    finally:
        node.show(None)


def _allow_repl(watchdog: WDT) -> None:
    """A watchdog cannot be stopped. Feed it for long enough to install, and then let it restart the board."""
    until = time.ticks_add(time.ticks_ms(), 1000 * REPL_SECONDS)

    def feed(_: object) -> None:
        if time.ticks_diff(until, time.ticks_ms()) > 0:
            watchdog.feed()

    _timers.append(Timer(0 if sys.platform == "esp32" else -1))
    _timers[-1].init(mode=Timer.PERIODIC, period=1000, callback=feed)
