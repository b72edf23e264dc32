"""Sensors that Linux shows as files: IIO, hwmon and 1-wire. Devices are found by name, since their numbers change."""

import os
import re
from collections.abc import Callable

from recurra.config.sources import KernelConfig
from recurra.rows.items import Values
from recurra.support.sysfs import read_number, read_text

# hwmon's files hold milli-units, except for these. Dividing gives volts, amperes, watts, joules, Celsius, % and RPM.
HWMON_DIVISORS = {"fan": 1, "power": 1e6, "energy": 1e6, "freq": 1}
W1_POWER_ON = 85000
W1_LOW_POWER = 127937

Reader = Callable[[], Values]


def open_device(config: KernelConfig) -> Reader:
    bus, make_reader = {
        "iio": ("bus/iio/devices", _iio),
        "hwmon": ("class/hwmon", _hwmon),
        "w1": ("bus/w1/devices", _w1),
    }[config.type]
    return make_reader(_find(os.path.join(config.root, bus), config.device))


def _find(bus: str, device: str) -> str:
    entries = sorted(os.listdir(bus)) if os.path.isdir(bus) else []
    names = {entry: read_text(os.path.join(bus, entry, "name")) or entry for entry in entries}
    found = [entry for entry, name in names.items() if device in (entry, name)]
    if len(found) > 1:
        raise OSError(f"several devices are named {device!r}: set `device` to one of {', '.join(found)}")
    if not found:
        raise OSError(f"{bus} has no device named {device!r}; it has {', '.join(names.values()) or 'none'}")
    return os.path.join(bus, found[0])


def _channels(folder: str, pattern: str) -> list[re.Match[str]]:
    return [match for file in sorted(os.listdir(folder)) if (match := re.fullmatch(pattern, file))]


def _reader(folder: str, channels: dict[str, tuple[str, Callable[[float], float]]]) -> Reader:
    def read() -> Values:
        # One channel may be disabled or fail a read, as a DHT22's often do, while the others are good.
        numbers = {name: read_number(os.path.join(folder, file)) for name, (file, _) in channels.items()}
        values: Values = {name: channels[name][1](number) for name, number in numbers.items() if number is not None}
        if not values:
            raise OSError(f"{folder} has no channel that can be read")
        return values

    return read


def _scaling(offset: float, scale: float) -> Callable[[float], float]:
    return lambda raw: (raw + offset) * scale


def _iio(folder: str) -> Reader:
    def attribute(channel: str, name: str, default: float) -> float:
        """The channel's own, or else the one shared by its type: `accel_x` is an `accel`, `voltage0` a `voltage`."""
        kind = re.split(r"[\d_]", channel)[0]
        differential = f"{kind}-{kind}" if "-" in channel else kind
        for owner in (channel, differential, kind):
            path = os.path.join(folder, f"in_{owner}_{name}")
            if os.path.exists(path):
                number = read_number(path)
                if number is None:
                    raise OSError(f"{path} cannot be read")
                return number
        return default

    channels = {}
    for match in _channels(folder, r"in_(.+)_(raw|input)"):
        channel = match[1]
        if match[2] == "input":
            channels[channel] = (match[0], _scaling(0, 1))
        elif channel not in channels:
            channels[channel] = (match[0], _scaling(attribute(channel, "offset", 0), attribute(channel, "scale", 1)))
    return _reader(folder, channels)


def _hwmon(folder: str) -> Reader:
    def in_whole_units(kind: str) -> Callable[[float], float]:
        return lambda raw: raw / HWMON_DIVISORS.get(kind, 1000)

    inputs = _channels(folder, r"(([a-z]+)\d+)_input")
    return _reader(folder, {match[1]: (match[0], in_whole_units(match[2])) for match in inputs})


def _w1(folder: str) -> Reader:
    previous: int | None = None

    def read() -> Values:
        nonlocal previous
        with open(os.path.join(folder, "w1_slave"), encoding="ascii") as file:
            text = file.read(256)
        found = re.search(r"YES\n(.*)t=(-?\d+)", text)
        if not found or not found[1].strip("0 "):  # All zeros pass the checksum; they mean a dead line.
            raise OSError("the sensor's answer failed its checksum, or was empty")
        millidegrees = int(found[2])
        # 85 degrees is believed only on the way through it.
        was_reset = millidegrees == W1_POWER_ON and (previous is None or abs(previous - W1_POWER_ON) > 5000)
        if was_reset or millidegrees == W1_LOW_POWER:
            raise OSError(f"the sensor gave {millidegrees / 1000:g}, which means that it is short of power")
        previous = millidegrees
        return {"temperature": millidegrees / 1000}

    return read
