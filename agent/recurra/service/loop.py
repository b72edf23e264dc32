"""One thread that sleeps until there is input, a timer is due, or a signal asks it to stop."""

import math
import os
import select
import signal
import time
from collections.abc import Callable
from typing import Protocol, Self

_STOP_SIGNALS = (signal.SIGTERM, signal.SIGINT, signal.SIGHUP)
_SECONDS_FOR_STUCK_OUTPUT = 2
_LONGEST_SLEEP = 3600.0


class Timer(Protocol):
    @property
    def deadline(self) -> float:
        """The monotonic time at which `tick` is due; infinite when there is nothing to do."""

    def tick(self, now: float) -> None: ...


class Loop:
    """Within `with`, a signal only sets `stopping`: it never cuts into the learner or a save."""

    def __init__(self) -> None:
        self.timers: list[Timer] = []
        self.on_wake: Callable[[], None] = lambda: None
        self.stopping = False
        self.signalled = False
        self._poll = select.poll()  # unlike epoll, poll takes a regular file as stdin
        self._readers: dict[int, Callable[[], None]] = {}

    def __enter__(self) -> Self:
        self._wakeup, self._wakeup_writer = os.pipe()
        os.set_blocking(self._wakeup_writer, False)
        self.watch(self._wakeup, self._clear_wakeup)
        signal.set_wakeup_fd(self._wakeup_writer, warn_on_full_buffer=False)
        self._handlers = {signal.SIGALRM: signal.signal(signal.SIGALRM, _abandon_output)}
        for number in _STOP_SIGNALS:
            if number != signal.SIGHUP or signal.getsignal(number) != signal.SIG_IGN:  # nohup means what it says
                self._handlers[number] = signal.signal(number, self._on_signal)
        return self

    def __exit__(self, *_: object) -> None:
        signal.alarm(0)
        signal.set_wakeup_fd(-1)
        for number, handler in self._handlers.items():
            signal.signal(number, handler)
        os.close(self._wakeup)
        os.close(self._wakeup_writer)

    def watch(self, descriptor: int, on_readable: Callable[[], None]) -> None:
        self._readers[descriptor] = on_readable
        self._poll.register(descriptor, select.POLLIN)

    def unwatch(self, descriptor: int) -> None:
        if self._readers.pop(descriptor, None):
            self._poll.unregister(descriptor)

    def stop(self) -> None:
        self.stopping = True

    def run(self) -> None:
        while not self.stopping:
            self._turn(min([timer.deadline for timer in self.timers], default=math.inf) - time.monotonic())
        self._turn(0)  # labels that were sent before the signal may still be in the pipe

    def _turn(self, sleep: float) -> None:
        ready = self._poll.poll(math.ceil(1000 * min(max(sleep, 0), _LONGEST_SLEEP)))
        self.on_wake()
        for descriptor, _ in ready:
            if on_readable := self._readers.get(descriptor):
                on_readable()
        now = time.monotonic()
        for timer in self.timers:
            if timer.deadline <= now:
                timer.tick(now)

    def _clear_wakeup(self) -> None:
        os.read(self._wakeup, 256)

    def _on_signal(self, *_: object) -> None:
        if not self.signalled:
            signal.alarm(_SECONDS_FOR_STUCK_OUTPUT)
        self.stopping = self.signalled = True


def _abandon_output(*_: object) -> None:
    """A reader that has stopped reading must not keep a stopping agent from its save."""
    for descriptor in (1, 2):
        if not select.select([], [descriptor], [], 0)[1]:
            os.dup2(os.open(os.devnull, os.O_WRONLY), descriptor)
    signal.alarm(_SECONDS_FOR_STUCK_OUTPUT)
