"""What a board's config.py fills in."""

TYPE_CHECKING = False
if TYPE_CHECKING:
    from collections.abc import Callable
    from typing import Any

MAX_CHANNELS = 32
MAX_NAME_BYTES = 32


class Settings:
    def __init__(
        self,
        *,
        rate: float,
        adc: dict[str, int] | None = None,
        pins: dict[str, int | str] | None = None,
        drivers: dict[str | tuple[str, ...], Callable[[], Any]] | None = None,
        buttons: dict[str, int | str] | None = None,
        outputs: dict[str, int | str] | None = None,
        unknown: int | str | None = None,
        wifi: tuple[str, str] | None = None,
        agent: tuple[str, int] | None = None,
        buffer: int = 8192,
    ) -> None:
        self.rate = float(rate)
        self.adc = adc or {}
        self.pins = pins or {}
        self.drivers = drivers or {}
        self.buttons = buttons or {}
        self.outputs = outputs or {}
        self.unknown = unknown
        self.wifi = wifi
        self.agent = agent
        self.buffer = buffer
        names = list(self.adc) + list(self.pins)
        for key in self.drivers:
            names += [key] if isinstance(key, str) else key
        self.names = sorted(names)  # MicroPython's dicts have no order

        _require(0.01 <= rate <= 1000, "rate must be from 0.01 to 1000 samples a second")
        _require(1 <= len(names) <= MAX_CHANNELS, f"there must be 1 to {MAX_CHANNELS} channels")
        _require(len(set(names)) == len(names), "two channels have the same name")
        for name in names + list(self.buttons) + list(self.outputs):
            is_usable = isinstance(name, str) and 0 < len(name.strip().encode()) <= MAX_NAME_BYTES
            _require(is_usable, f"the name {name!r} must be text of 1 to {MAX_NAME_BYTES} bytes")
        _require(buffer >= 1024, "buffer must be at least 1024 bytes")
        _require(bool(agent) or not wifi, "wifi needs agent = (address, port)")
        # Looking a name up could block for longer than the watchdog allows.
        _require(not agent or agent[0].replace(".", "").isdigit(), "agent needs an IPv4 address, not a name")


def _require(condition: bool, problem: str) -> None:
    if not condition:
        raise ValueError("config.py: " + problem)
