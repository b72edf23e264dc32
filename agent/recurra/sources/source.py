"""A source's thread: it reads until something fails, waits, and tries again."""

import math
import os
import select
import threading
import time
from collections.abc import Iterator
from typing import Any

from recurra.sources.feed import Feed
from recurra.sources.inbox import Inbox
from recurra.support.log import explain

FIRST_RETRY = 0.5
LONGEST_RETRY = 60.0
HEALTHY_RUN = 30.0  # A source that has read for this long starts again from the shortest wait.
CLOSING_SECONDS = 4.0
CHUNK_BYTES = 1 << 14
GATHER = 0.025  # Waking for each sample of a fast signal would cost more than all else that is done with it.


class Stopped(Exception):
    """The agent is closing."""


class Source:
    def __init__(self, feed: Feed) -> None:
        self.feed = feed
        self.slowdown = 1
        self._thread = threading.Thread(target=self._run, name=f"source {feed.name}", daemon=True)

    def read(self) -> None:
        """Feeds readings. It returns only if there will never be more, and raises to be called again."""
        raise NotImplementedError

    def resume(self, bookmark: tuple[list[Any], float] | None) -> None:
        """Called before `start` by an agent that keeps bookmarks: the last one, and how many seconds old it is."""

    def start(self) -> None:
        self._stop_reader, self._stop_writer = os.pipe()
        self._thread.start()

    def stop(self) -> None:
        if self._thread.ident is not None:
            os.close(self._stop_writer)

    def join(self, timeout: float) -> None:
        if self._thread.is_alive():
            self._thread.join(timeout)

    def _run(self) -> None:
        delay = FIRST_RETRY
        try:
            while True:
                began, readings = time.monotonic(), self.feed.readings
                try:
                    self.read()
                except Stopped:
                    raise
                except Exception as error:  # Whatever a driver or a library raises, the other sources go on.
                    if self.feed.readings > readings and time.monotonic() - began > HEALTHY_RUN:
                        delay = FIRST_RETRY
                    self.feed.fail(explain(error), delay)
                    self.sleep(delay)
                    delay = min(2 * delay, LONGEST_RETRY)
                else:
                    self.feed.end()
                    return
        except Stopped:
            pass
        finally:
            os.close(self._stop_reader)

    def sleep(self, seconds: float, *until_readable: int) -> bool:
        """Returns whether one of the descriptors became readable in that time."""
        timeout = None if seconds == math.inf else max(0.0, seconds)
        ready = select.select([self._stop_reader, *until_readable], [], [], timeout)[0]
        if self._stop_reader in ready:
            raise Stopped
        return bool(ready)

    def ticks(self, interval: float, may_slow: bool) -> Iterator[None]:
        """Yields once an interval, without drift, and without a burst after a delay."""
        due = time.monotonic()
        while True:
            yield
            now = time.monotonic()
            due = max(due + interval * (self.slowdown if may_slow else 1), now)
            self.sleep(due - now)

    def chunks(self, descriptor: int, timeout: float, gather: bool) -> Iterator[bytes]:
        """Yields a stream's bytes as they come, until it ends. Silence for `timeout` seconds is a failure."""
        while True:
            if not self.sleep(timeout, descriptor):
                raise TimeoutError(f"nothing came for {timeout:g} s")
            chunk = os.read(descriptor, CHUNK_BYTES)
            if not chunk:
                return
            yield chunk
            if gather and len(chunk) < 4000:  # A terminal's buffer holds 4096 bytes; a full one means there is more.
                self.sleep(GATHER)


def close_sources(sources: list[Source], inbox: Inbox) -> None:
    """Ends the sources and their programs, but does not wait for ever on one that is stuck in a driver."""
    for source in sources:
        source.stop()
    inbox.close()
    deadline = time.monotonic() + CLOSING_SECONDS
    while sources:
        sources.pop().join(max(0.0, deadline - time.monotonic()))
