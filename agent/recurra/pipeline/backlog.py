"""Labelled rows that wait, packed, while the survival strategy puts off learning. They are saved with the model."""

from collections import deque
from typing import Any

from recurra.store.packing import pack, unpack

MAX_SIZE = 1 << 19


class Backlog:
    def __init__(self) -> None:
        self.load_saved([])

    def __len__(self) -> int:
        return len(self._packed)

    @property
    def is_overfull(self) -> bool:
        return self._size > MAX_SIZE

    def add(self, values: dict[str, Any], label: Any, row: int) -> None:
        self._packed.append(pack((values, label, row)))
        self._size += len(self._packed[-1])

    def take_oldest(self) -> tuple[dict[str, Any], Any, int]:
        self._size -= len(self._packed[0])
        values, label, row = unpack(self._packed.popleft())
        return values, label, row

    def to_saved(self) -> list[bytes]:
        return list(self._packed)

    def load_saved(self, saved: list[bytes]) -> None:
        self._packed = deque(saved)
        self._size = sum(map(len, saved))
