"""A bounded queue and a thread in front of an output that may block."""

import threading
from collections.abc import Callable
from typing import Generic, TypeVar

from recurra.support.log import explain, warn
from recurra.support.shedding import SheddingQueue

T = TypeVar("T")

ROUTINE, NOTABLE, VITAL = range(3)  # A full queue drops its oldest routine item first.
ITEM_OVERHEAD = 200


class Outbox(Generic[T]):
    def __init__(self, name: str, send: Callable[[T], None], capacity: int) -> None:
        self._name = name
        self._send = send
        self._queue: SheddingQueue[T] = SheddingQueue(capacity, ranks=VITAL + 1)
        self._changed = threading.Condition()
        self._sending = self._closed = False
        self._failures = 0
        self._error: str | None = None
        threading.Thread(target=self._run, name=f"output {name}", daemon=True).start()

    def put(self, item: T, size: int, rank: int = ROUTINE) -> None:
        with self._changed:
            has_dropped = self._queue.put(item, size + ITEM_OVERHEAD, rank)
            self._changed.notify_all()
        if has_dropped:
            warn(f"output {self._name} full", f"output {self._name} is not keeping up: dropping its oldest messages")

    def status(self) -> dict[str, object]:
        queue = self._queue
        return {"queued": len(queue), "dropped": sum(queue.shed), "failures": self._failures, "error": self._error}

    def close(self, timeout: float) -> None:
        with self._changed:
            self._changed.wait_for(lambda: not (self._queue or self._sending), timeout)
            self._closed = True
            self._changed.notify_all()

    def _run(self) -> None:
        while True:
            with self._changed:
                self._sending = False
                self._changed.notify_all()
                self._changed.wait_for(lambda: self._queue or self._closed)
                if self._closed:
                    return
                item, self._sending = self._queue.pop(), True
            try:
                self._send(item)
                self._error = None
            except (OSError, ValueError) as error:
                self._failures += 1
                self._error = explain(error)
                warn(f"output {self._name}", f"output {self._name}: {self._error}")
