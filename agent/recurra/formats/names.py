"""Finds the columns that flags name."""

from collections.abc import Sequence

from recurra.formats.name_words import fold
from recurra.formats.source import FileError

MAX_NAMES_LISTED = 60


def find(name: str, names: Sequence[str]) -> int | None:
    """The position of this name, as spelt or else regardless of spaces and letter case."""
    exact, wanted = name.strip(), fold(name)
    matches = [index for index, other in enumerate(names) if other == exact]
    matches = matches or [index for index, other in enumerate(names) if fold(other) == wanted]
    if len(matches) > 1:
        spellings = " and ".join(repr(names[index]) for index in matches[:3])
        raise FileError(f"{name!r} could mean the columns {spellings}: spell it exactly, or rename one of them")
    return matches[0] if matches else None


def found(wanted: Sequence[str], names: Sequence[str]) -> list[str]:
    """The names, as the file spells them, of those wanted columns that it has."""
    return [names[index] for name in wanted if (index := find(name, names)) is not None]


def not_found(flag: str, name: str, names: Sequence[str]) -> FileError:
    listed = ", ".join(repr(other[:60]) for other in names[:MAX_NAMES_LISTED])
    more = f" and {len(names) - MAX_NAMES_LISTED} more, up to {names[-1]!r}" if len(names) > MAX_NAMES_LISTED else ""
    return FileError(f"{flag}: there is no column {name!r}. The columns are {listed}{more}")


def made_unique(names: Sequence[str]) -> list[str]:
    """A second column called temp becomes "temp (2)"."""
    taken, copies, unique = set(names), dict.fromkeys(names, 0), []
    for name in names:
        spelling = name
        while copies[name] and spelling in taken:
            copies[name] += 1
            spelling = f"{name} ({copies[name]})"
        copies[name] = copies[name] or 1
        taken.add(spelling)
        unique.append(spelling)
    return unique
