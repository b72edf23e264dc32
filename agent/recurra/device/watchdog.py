"""Tells systemd that the agent is ready, and that its loop still turns."""

import math
import os
import socket
from contextlib import suppress

FEEDS_A_PERIOD = 4


class Watchdog:
    """A timer of the loop, not a thread: if the loop is stuck the messages stop, and systemd restarts the agent."""

    def __init__(self, address: str, microseconds: int) -> None:
        self.deadline = 0.0
        self._address = "\0" + address[1:] if address.startswith("@") else address
        self._interval = microseconds / 1e6 / FEEDS_A_PERIOD or math.inf
        self._message = b"READY=1"

    def tick(self, now: float) -> None:
        self.deadline = now + min(self._interval, 1.0)  # if systemd cannot take it just now
        with suppress(OSError), socket.socket(socket.AF_UNIX, socket.SOCK_DGRAM) as sender:
            sender.sendto(self._message, socket.MSG_DONTWAIT, self._address)
            self._message, self.deadline = b"WATCHDOG=1", now + self._interval


def watchdogs() -> list[Watchdog]:
    """One under systemd, else none. The variables are taken away, so that no helper program speaks for the agent."""
    address, period, pid = (os.environ.pop(name, "") for name in ("NOTIFY_SOCKET", "WATCHDOG_USEC", "WATCHDOG_PID"))
    watched = period.isdecimal() and pid in ("", str(os.getpid()))
    return [Watchdog(address, int(period) if watched else 0)] if address else []
