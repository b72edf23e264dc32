"""What the device says of itself. A probe leaves out what it cannot read: unknown is not empty."""

import os
from collections.abc import Callable, Sequence
from typing import Any

from recurra.support.sysfs import read_number, read_text

Facts = dict[str, float]  # battery (%), plugged (a bool), memory_free (%), load (a core), temperature (Celsius)

HELPER_TIMEOUT = 10.0
# A cgroup's files: the folder of its hierarchy, its limits, its use, and the line of memory.stat for cache it can drop.
CGROUP_V2 = ("", ("memory.max", "memory.high"), "memory.current", "inactive_file")
CGROUP_V1 = ("memory", ("memory.limit_in_bytes",), "memory.usage_in_bytes", "total_inactive_file")


def ask_psutil(question: Callable[[Any], Any]) -> Any:
    """None where psutil cannot answer. On Android it may fail to import, and many of its calls are denied."""
    try:
        import psutil

        return question(psutil)
    except Exception:  # It passes on whatever the platform's files provoke, from KeyError to NotImplementedError.
        return None


def read_resources(root: str = "/") -> Facts:
    memory = ask_psutil(lambda psutil: psutil.virtual_memory())
    free = cgroup_memory_free(root) + ([100 * memory.available / memory.total] if memory and memory.total else [])
    sensors = ask_psutil(lambda psutil: psutil.sensors_temperatures()) or {}
    # An unconnected input reads as -128 or 127.
    temperatures = [each.current for chip in sensors.values() for each in chip if -50 < each.current < 125]
    facts = {
        "memory_free": min(free, default=None),
        "load": ask_psutil(lambda psutil: psutil.getloadavg()[1] / (os.cpu_count() or 1)),
        "temperature": max(temperatures, default=None),
    }
    return {name: round(value, 2) for name, value in facts.items() if value is not None}


def cgroup_memory_free(root: str = "/") -> list[float]:
    """The percentage left under each limit on this process's cgroup and its parents. psutil does not see these."""
    free = []
    for line in (read_text(os.path.join(root, "proc/self/cgroup")) or "").splitlines():
        controllers, _, group = line.partition(":")[2].partition(":")
        if controllers and "memory" not in controllers.split(","):
            continue
        hierarchy, limit_files, use_file, cache_key = CGROUP_V1 if controllers else CGROUP_V2
        levels = [level for level in group.split("/") if level]
        for depth in range(len(levels) + 1):
            folder = os.path.join(root, "sys/fs/cgroup", hierarchy, *levels[:depth])
            limits = [read_number(os.path.join(folder, file)) for file in limit_files]
            limit = min((each for each in limits if each and each < 2**60), default=None)
            if limit and (used := read_number(os.path.join(folder, use_file))) is not None:
                words = (read_text(os.path.join(folder, "memory.stat")) or "").split()
                cache = float(words[words.index(cache_key) + 1]) if cache_key in words[:-1] else 0.0
                free.append(max(0.0, min(100.0, 100 * (1 - (used - cache) / limit))))
    return free


def read_battery(root: str = "/") -> Facts:
    """Reads Linux's files itself: psutil takes a wireless mouse's battery, and misses a gauge such as max17040."""
    supplies = os.path.join(root, "sys/class/power_supply")
    try:
        folders = [os.path.join(supplies, name) for name in sorted(os.listdir(supplies))]
    except OSError:
        battery = ask_psutil(lambda psutil: psutil.sensors_battery())
        return _battery_facts(battery.percent, battery.power_plugged) if battery else {}
    charges, states, chargers = [], [], []
    for folder in folders:
        if read_text(f"{folder}/scope") == "Device" or read_text(f"{folder}/present") == "0":
            continue
        if read_text(f"{folder}/type") != "Battery":
            chargers.append(read_number(f"{folder}/online"))
        elif (charge := _charge(folder)) is not None:
            charges.append(charge)
            states.append(read_text(f"{folder}/status"))
    if not charges:
        return {}
    plugged = None
    if any(chargers) or {"Charging", "Full"} & set(states):
        plugged = True
    elif "Discharging" in states or 0 in chargers:
        plugged = False
    return _battery_facts(sum(charges) / len(charges), plugged)


def _charge(folder: str) -> float | None:
    for unit in ("energy", "charge"):
        now, full = read_number(f"{folder}/{unit}_now"), read_number(f"{folder}/{unit}_full")
        if now is not None and full:
            return 100 * now / full
    return read_number(f"{folder}/capacity")


def _battery_facts(percent: object, plugged: object) -> Facts:
    facts: Facts = {}
    # A little over 100 is a full battery; 255 and -1 are a gauge's ways to say that it does not know.
    if isinstance(percent, int | float) and not isinstance(percent, bool) and 0 <= percent <= 120:
        facts["battery"] = round(min(100.0, percent), 1)
    if isinstance(plugged, bool):
        facts["plugged"] = plugged
    return facts


def battery_command(configured: Sequence[str] | None) -> Sequence[str] | None:
    if configured:
        return configured
    termux = [os.path.join(folder, "termux-battery-status") for folder in os.get_exec_path()]
    return next(([path] for path in termux if os.access(path, os.X_OK)), None)


def ask_battery_command(command: Sequence[str], timeout: float = HELPER_TIMEOUT) -> Facts:
    """The command prints a percentage, or an object like that of `termux-battery-status`. Raises if it does not."""
    import json

    from recurra.support import programs

    output = programs.run(command, timeout).strip().removesuffix(b"%")
    try:
        answer = json.loads(output.removeprefix(b"battery:"))
    except (ValueError, RecursionError):
        answer = None
    fields = answer if isinstance(answer, dict) else {"percentage": answer}
    plugged = fields.get("plugged")
    if isinstance(plugged, str):
        plugged = {"UNPLUGGED": False, "PLUGGED": True}.get(plugged.partition("_")[0].upper())
    facts = _battery_facts(fields.get("percentage"), plugged)
    if not facts:
        raise ValueError(f"{command[0]} printed no percentage: {output[:60].decode(errors='replace')!r}")
    if isinstance(temperature := fields.get("temperature"), int | float) and -50 < temperature < 125:
        facts["battery_temperature"] = temperature
    return facts
