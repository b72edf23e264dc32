"""Which rows of a span are learned.

Neighbouring rows say much the same, and a span is one judgement however long it is. Learning all of a long one would
push every other label out of the learner's memory, so the rows taken grow only with the logarithm of its length.
"""

import math
from collections.abc import Iterable, Iterator
from typing import TypeVar

T = TypeVar("T")

WHOLE_SPAN = 32  # a span of up to this many rows is learned whole
GOLDEN_RATIO = (1 + math.sqrt(5)) / 2  # its multiples' fractions spread evenly, and fall in step with no cycle


def rows_to_teach(rows: int) -> int:
    return min(rows, round(WHOLE_SPAN * math.log2(1 + rows / WHOLE_SPAN)))


def spread(rows: Iterable[T], count: int, wanted: int) -> Iterator[T]:
    """One of each of `wanted` equal stretches of `count` rows. Its place in the stretch varies."""
    wanted = min(wanted, count)
    chosen = set()
    for stretch in range(wanted):
        start, end = stretch * count // wanted, (stretch + 1) * count // wanted
        chosen.add(start + int((end - start) * (stretch * GOLDEN_RATIO % 1)))
    return (row for index, row in enumerate(rows) if index in chosen)
