"""A queue of bounded size that, when full, gives up the oldest of its least important items."""

import itertools
import math
from collections import deque
from typing import Generic, TypeVar

T = TypeVar("T")

_arrivals = itertools.count()  # Shared, so that several queues can be read in order of arrival.


class SheddingQueue(Generic[T]):
    """First in, first out. `capacity` and each item's size are rough bytes. The owner does the locking."""

    def __init__(self, capacity: int, ranks: int) -> None:
        self.shed = [0] * ranks
        self._room = capacity
        self._lanes: list[deque[tuple[int, int, T]]] = [deque() for _ in range(ranks)]
        self._length = 0

    def __len__(self) -> int:
        return self._length

    def count(self, rank: int) -> int:
        return len(self._lanes[rank])

    def has_room(self, size: int) -> bool:
        return size <= self._room or not self._length

    def put(self, item: T, size: int, rank: int) -> bool:
        """Returns whether anything had to be shed. The lowest rank goes first, and that may be this item."""
        self._lanes[rank].append((next(_arrivals), size, item))
        self._room -= size
        self._length += 1
        length = self._length
        while self._room < 0 and self._length > 1:
            lowest = next(place for place, lane in enumerate(self._lanes) if lane)
            self._remove(self._lanes[lowest])
            self.shed[lowest] += 1
        return self._length < length

    def first_arrival(self) -> float:
        return min([lane[0][0] for lane in self._lanes if lane], default=math.inf)

    def pop(self) -> T:
        return self._remove(min(filter(None, self._lanes), key=lambda lane: lane[0][0]))

    def _remove(self, lane: deque[tuple[int, int, T]]) -> T:
        _, size, item = lane.popleft()
        self._room += size
        self._length -= 1
        return item
