"""Messages for people, on stderr. The standard logging package costs more memory than the agent can spare."""

import os
import time
from collections.abc import Callable
from contextlib import suppress

from recurra.support.allowance import Allowance

MAX_MESSAGE_LENGTH = 2000


def say(message: str) -> None:
    """Write one line. A closed stderr is no reason to stop."""
    with suppress(OSError):
        os.write(2, f"recurra: {printable(message[:MAX_MESSAGE_LENGTH])}\n".encode())


def printable(text: str) -> str:
    """Quoted input must not steer a terminal, or forge a line of the log."""
    if text.isprintable():
        return text
    return "".join(char if char.isprintable() else ascii(char)[1:-1] for char in text)


def explain(error: Exception) -> str:
    """An error's cause in plain words."""
    if isinstance(error, OSError) and error.strerror:
        return error.strerror if error.filename is None else f"{error.filename}: {error.strerror}"
    return str(error)


class Warnings:
    """Says the first warnings of each kind, and after them one an interval, with a count of those held back."""

    def __init__(self, burst: int = 20, interval: float = 600.0, clock: Callable[[], float] = time.monotonic) -> None:
        self._burst = burst
        self._interval = interval
        self._clock = clock
        self._allowances: dict[str, Allowance] = {}
        self._held_back: dict[str, int] = {}

    def __call__(self, kind: str, message: str) -> None:
        now = self._clock()
        if kind not in self._allowances:
            self._allowances[kind] = Allowance(self._burst, 1 / self._interval, now)
        if self._allowances[kind].spend(1, now):
            held_back = self._held_back.pop(kind, 0)
            say(f"{message} (and {held_back:,} similar warnings not shown)" if held_back else message)
        else:
            self._held_back[kind] = self._held_back.get(kind, 0) + 1


warn = Warnings()
