"""Where the sources' threads leave their readings for the main loop. Each source has a bounded queue."""

import os
import threading

from recurra.rows import Label, Reading
from recurra.support.log import warn

from recurra.support.shedding cimport SheddingQueue

QUEUE_BYTES = 1 << 19
cdef Py_ssize_t WAITING_QUEUE = 128  # Deliveries, for a source that can be made to wait.


cdef class Inbox:
    """Its descriptor is readable for as long as there is something to take."""

    def __init__(self, sources, capacity=QUEUE_BYTES):
        self.queues = {name: SheddingQueue(capacity, RANKS) for name in sources}
        self.receipts = []
        self.lock = threading.RLock()
        self.acquire, self.release = self.lock.acquire, self.lock.release
        self.taken = threading.Condition(self.lock)
        self.reader, self.writer = os.pipe()

    def fileno(self):
        return self.reader

    cdef put(self, str source, delivery, Rank rank, bint may_wait):
        cdef SheddingQueue queue = self.queues[source]
        cdef Py_ssize_t size = size_of(delivery)
        self.acquire()  # `with` would look both up for every reading
        try:
            while may_wait and (queue.length >= WAITING_QUEUE or not queue.has_room(size)) and not self.closed:
                self.taken.wait()
            has_shed = queue.put(delivery, size, rank)
            self.ring()
        finally:
            self.release()
        if has_shed and not self.closed:
            warn(f"shed {source}", f"source {source} is faster than the learner: shedding readings")

    def with_receipt(self, receipt, put_labels, *arguments):
        """Calls `put_labels`. `take` hands over the receipt along with those labels, never before them."""
        with self.lock:
            self.receipts.append(receipt)
            self.ring()
            return put_labels(*arguments)

    def wake(self):
        with self.lock:
            self.ring()

    cdef ring(self):
        if not (self.awake or self.closed):
            self.awake = True
            os.write(self.writer, b"!")

    def take(self, Py_ssize_t most):
        """The oldest deliveries, and the receipts that are due once they are safe."""
        cdef list deliveries = [], receipts = [], queues = list(self.queues.values())
        cdef SheddingQueue queue
        with self.lock:
            while len(deliveries) < most and (queue := oldest_of(queues)) is not None:
                deliveries.append(queue.pop())
            if self.receipts and not any([queue.count(LABEL) for queue in queues]):
                receipts, self.receipts = self.receipts, []
            if self.awake and self.is_empty():
                self.awake = False
                os.read(self.reader, 1)
            self.taken.notify_all()
        return deliveries, receipts

    def is_empty(self):
        return not any(self.queues.values())

    def shed(self, source):
        """How many of a source's deliveries were given up, and how many of those had a label."""
        by_rank = self.queues[source].shed
        return sum(by_rank), by_rank[LABELLED] + by_rank[LABEL]

    def close(self):
        with self.lock:
            if not self.closed:
                self.closed, self.awake = True, False
                os.close(self.reader)
                os.close(self.writer)
                self.taken.notify_all()


cdef SheddingQueue oldest_of(list queues):
    """The queue whose head came first, or None if all are empty."""
    cdef SheddingQueue queue, oldest = None
    for queue in queues:
        if queue.length and (oldest is None or queue.first_arrival() < oldest.first_arrival()):
            oldest = queue
    return oldest


cdef Py_ssize_t size_of(delivery) except -1:
    cdef Py_ssize_t size = 200
    if type(delivery) is Reading:
        for value in (<dict>delivery.values).values():
            size += field_size(value)
        return size + field_size(delivery.id) + field_size(delivery.label)
    if type(delivery) is Label:
        return size + field_size(delivery.id) + field_size(delivery.value)
    return 500


cdef inline Py_ssize_t field_size(value) except -1:
    return 100 + len(<str>value) if type(value) is str else 0 if value is None else 100
