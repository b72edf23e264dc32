"""Copies of the state from before recent labels. A learner cannot unlearn, so undo starts again from one of these."""

import os
import re
from collections.abc import Callable, Iterable
from contextlib import AbstractContextManager

from recurra.store.checkpoints import Checkpoints, Parts, PartsToWrite
from recurra.store.folder import StateFolder

UNDO_SECONDS = 600.0


class Snapshots:
    """Each is named for the first label that it lacks. One serves all the labels of the next ten minutes."""

    def __init__(self, folder: StateFolder, checkpoints: Checkpoints) -> None:
        self._folder = folder
        self._checkpoints = checkpoints

    def numbers(self) -> list[int]:
        matches = (re.fullmatch(r"undo-(\d+)\.sqlite", name) for name in os.listdir(self._folder.path))
        return [int(match[1]) for match in matches if match]

    def prepare(self, label: int, wall: float, parts: Callable[[], PartsToWrite]) -> None:
        """See that there is a recent copy from before this label."""
        newest = self._before(label)
        if newest is None or abs(wall - os.path.getmtime(self._folder.file(_name(newest)))) > UNDO_SECONDS:
            self._checkpoints.write(parts(), _name(label))
            os.utime(self._folder.file(_name(label)), (wall, wall))

    def opened(self, label: int) -> AbstractContextManager[Parts]:
        newest = self._before(label)
        if newest is None:
            raise ValueError("the label cannot be undone: no copy of the model from before it is kept")
        return self._checkpoints.opened(_name(newest))

    def keep_for(self, labels: Iterable[int]) -> None:
        """Remove the copies that none of these labels needs."""
        numbers = self.numbers()
        needed = {max((number for number in numbers if number <= label), default=None) for label in labels}
        for number in set(numbers) - needed:
            self._folder.remove(_name(number))

    def _before(self, label: int) -> int | None:
        return max((number for number in self.numbers() if number <= label), default=None)


def _name(label: int) -> str:
    return f"undo-{label}.sqlite"
