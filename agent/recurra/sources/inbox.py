"""Where the sources' threads leave their readings for the main loop. Each source has a bounded queue."""

import os
import threading
from collections.abc import Callable, Iterable, Iterator
from contextlib import contextmanager

from recurra.rows import Bookmark, Label, Reading, Rejected
from recurra.support.log import warn
from recurra.support.shedding import SheddingQueue

Delivery = Reading | Label | Rejected | Bookmark

QUEUE_BYTES = 1 << 19
WAITING_QUEUE = 64  # Readings, for a source that can be made to wait.
# What a full queue gives up first. A quiet topic's reading outlasts a flood from its neighbour.
PLAIN, RARE, LABELLED, LABEL = range(4)


def _size(delivery: Delivery) -> int:
    if isinstance(delivery, Rejected | Bookmark):
        return 500
    fields = (delivery.label, *delivery.values.values()) if isinstance(delivery, Reading) else (delivery.value,)
    return 200 + 100 * len(fields) + sum([len(field) for field in (delivery.id, *fields) if type(field) is str])


class Inbox:
    """Its descriptor is readable for as long as there is something to take."""

    def __init__(self, sources: Iterable[str], capacity: int = QUEUE_BYTES) -> None:
        self.queues = {name: SheddingQueue[Delivery](capacity, ranks=LABEL + 1) for name in sources}
        self._receipts: list[Callable[[], object]] = []
        self._taken = threading.Condition()
        self._reader, self._writer = os.pipe()
        self._awake = self._closed = False

    def fileno(self) -> int:
        return self._reader

    def put(self, delivery: Delivery, rank: int, may_wait: bool) -> None:
        queue, size = self.queues[delivery.source], _size(delivery)
        with self._taken:
            while may_wait and (len(queue) >= WAITING_QUEUE or not queue.has_room(size)) and not self._closed:
                self._taken.wait()
            has_shed = queue.put(delivery, size, rank)
            self.wake()
        if has_shed and not self._closed:
            warn(f"shed {delivery.source}", f"source {delivery.source} is faster than the learner: shedding readings")

    @contextmanager
    def with_receipt(self, receipt: Callable[[], object]) -> Iterator[None]:
        """`take` hands over the receipt along with the labels put in this block, never before them."""
        with self._taken:
            self._receipts.append(receipt)
            self.wake()
            yield

    def wake(self) -> None:
        with self._taken:
            if not (self._awake or self._closed):
                self._awake = True
                os.write(self._writer, b"!")

    def take(self, most: int) -> tuple[list[Delivery], list[Callable[[], object]]]:
        deliveries: list[Delivery] = []
        receipts: list[Callable[[], object]] = []
        with self._taken:
            while (waiting := [queue for queue in self.queues.values() if queue]) and len(deliveries) < most:
                oldest = min(waiting, key=SheddingQueue.first_arrival) if len(waiting) > 1 else waiting[0]
                deliveries.append(oldest.pop())
            if not any(queue.count(LABEL) for queue in waiting):
                receipts, self._receipts = self._receipts, []
            if self._awake and not waiting:
                self._awake = False
                os.read(self._reader, 1)
            self._taken.notify_all()
        return deliveries, receipts

    def is_empty(self) -> bool:
        return not any(self.queues.values())

    def close(self) -> None:
        with self._taken:
            if not self._closed:
                self._closed, self._awake = True, False
                os.close(self._reader)
                os.close(self._writer)
                self._taken.notify_all()
