"""The device's own readings, as features."""

import time
from collections.abc import Callable

from recurra.rows.items import Values
from recurra.strategy.probes import ask_psutil, read_battery, read_resources


def open_system() -> Callable[[], Values]:
    totals: dict[str, tuple[float, float]] = {}
    is_first = True

    def rates(prefix: str, counters: object, *fields: str) -> Values:
        """Bytes a second since the last reading. A rising total would be of no use to the learner."""
        values: Values = {}
        now = time.monotonic()
        for field in fields if counters else ():
            total = getattr(counters, field)
            before, then = totals.get(field, (total, now))
            totals[field] = (total, now)
            if now > then and total >= before:
                values[f"{prefix}_{field}"] = (total - before) / (now - then)
        return values

    def read() -> Values:
        nonlocal is_first
        values: Values = {**read_battery(), **read_resources()}
        cpu = ask_psutil(lambda psutil: psutil.cpu_percent())
        if cpu is not None and not is_first:  # The first has no earlier reading to be measured from.
            values["cpu"] = cpu
        is_first = False
        values |= rates("net", ask_psutil(lambda psutil: psutil.net_io_counters()), "bytes_recv", "bytes_sent")
        values |= rates("disk", ask_psutil(lambda psutil: psutil.disk_io_counters()), "read_bytes", "write_bytes")
        if not values:
            raise OSError("this system denies every reading of itself")
        return values

    return read
