"""Figures and tables for people."""

from collections.abc import Iterable, Sequence

from recurra.support.log import printable

MAX_LISTED = 12


def percent(share: float | None) -> str:
    return "-" if share is None else f"{100 * share:.1f}%"


def size(count: float) -> str:
    return f"{count / (1 << 20):,.1f} MiB" if count >= 1 << 20 else f"{count / 1024:.0f} KiB"


def duration(seconds: float) -> str:
    unit, length = next((unit, length) for unit, length in _UNITS if seconds >= 2 * length or length == 1)
    return f"{seconds / length:.0f} {unit}"


_UNITS = (("days", 86400), ("hours", 3600), ("minutes", 60), ("s", 1))


def counted(count: int, noun: str) -> str:
    return f"{count:,} {noun}{'' if count == 1 else 's'}"


def listed(items: Iterable[object]) -> str:
    texts = [str(item) for item in items]
    more = f", and {len(texts) - MAX_LISTED:,} more" if len(texts) > MAX_LISTED else ""
    return ", ".join(texts[:MAX_LISTED]) + more


def table(rows: Sequence[Sequence[object]]) -> str:
    """Columns, left-aligned. Names and labels come from outside, and must not steer the terminal."""
    cells = [[printable(str(cell)) for cell in row] for row in rows]
    widths = [max(map(len, column)) for column in zip(*cells, strict=True)]
    return "\n".join("  ".join(map(str.ljust, row, widths)).rstrip() for row in cells)
