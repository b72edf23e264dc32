"""A queue of bounded size that, when full, gives up the oldest of its least important items."""

from collections import deque

cdef long long arrivals = 0  # Shared, so that several queues can be read in order of arrival.
cdef object append = deque.append
cdef object popleft = deque.popleft


cdef class SheddingQueue:
    """First in, first out. `capacity` and each item's size are rough bytes. The owner does the locking."""

    def __init__(self, Py_ssize_t capacity, Py_ssize_t ranks):
        self.shed = [0] * ranks
        self.room = capacity
        self.lanes = [deque() for _ in range(ranks)]

    def __len__(self):
        return self.length

    cdef Py_ssize_t count(self, Py_ssize_t rank) except -1:
        return len(self.lanes[rank])

    cpdef bint has_room(self, Py_ssize_t size) noexcept:
        return size <= self.room or not self.length

    cpdef bint put(self, item, Py_ssize_t size, Py_ssize_t rank) except -1:
        """Returns whether anything had to be shed. The lowest rank goes first, and that may be this item."""
        global arrivals
        cdef Py_ssize_t lowest = 0, length = self.length + 1
        arrivals += 1
        append(self.lanes[rank], (arrivals, size, item))
        self.room -= size
        self.length = length
        while self.room < 0 and self.length > 1:
            while not self.count(lowest):
                lowest += 1
            self.remove(self.lanes[lowest])
            self.shed[lowest] += 1
        return self.length < length

    cpdef pop(self):
        return self.remove(self.oldest_lane())

    cdef long long first_arrival(self) except -1:
        return self.oldest_lane()[0][0]

    cdef oldest_lane(self):
        oldest = None
        for lane in self.lanes:
            if len(lane) and (oldest is None or lane[0][0] < oldest[0][0]):
                oldest = lane
        if oldest is None:
            raise IndexError("the queue is empty")
        return oldest

    cdef remove(self, lane):
        cdef Py_ssize_t size
        _, size, item = popleft(lane)
        self.room += size
        self.length -= 1
        return item
