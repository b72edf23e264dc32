"""Finds the fields that flags name in a live row, as `replay` finds columns: regardless of spaces and letter case."""

from collections.abc import Iterable
from typing import Any

from recurra.formats.name_words import fold
from recurra.support.log import warn

MAX_NAMES = 16384


class Spellings:
    """An exact match wins: once a name has come as it was given, no other field is taken for it."""

    def __init__(self, given: Iterable[str]) -> None:
        self._unseen = set(given)
        self._checked: set[str] = set()
        self._other_spellings: dict[str, str] = {}
        self._exact = frozenset(self._unseen)

    def apply(self, values: dict[str, Any]) -> bool:
        """Rename a row's fields in place. Returns whether a later row may need it too."""
        if not self._checked.issuperset(values):
            self._check(values)
        for name, given in self._other_spellings.items():
            if name in values and given in self._unseen:
                values[given] = values.pop(name)
        return bool(self._unseen)

    def _check(self, values: dict[str, Any]) -> None:
        if len(self._checked) > MAX_NAMES:  # a flood of names; start afresh
            self._checked.clear()
        self._unseen.difference_update(values)
        wanted = {fold(given): given for given in self._unseen if given not in self._other_spellings.values()}
        for name in values if wanted else ():
            if name not in self._checked and name not in self._exact and (given := wanted.pop(fold(name), None)):
                self._other_spellings[name] = given
                warn("field", f"{name!r} is read as {given!r}")
        self._checked.update(values)
