"""Which rows of a span are learned.

Neighbouring rows say much the same, and a span is one judgement however long it is. Learning all of a long one would
push every other label out of the learner's memory, so the rows taken grow only with the logarithm of its length.
"""

import math
from collections import deque
from collections.abc import Callable, Iterable, Iterator
from itertools import islice
from typing import TypeVar

T = TypeVar("T")

WHOLE_SPAN = 32  # a span of up to this many rows is learned whole
GOLDEN_RATIO = (1 + math.sqrt(5)) / 2  # its multiples' fractions spread evenly, and fall in step with no cycle


def rows_to_teach(rows: int) -> int:
    return min(rows, round(WHOLE_SPAN * math.log2(1 + rows / WHOLE_SPAN)))


def spread(runs: Iterable[tuple[int, Callable[[], Iterable[T]]]], count: int, wanted: int) -> Iterator[T]:
    """One of each of `wanted` equal stretches of `count` rows. Its place in the stretch varies.

    The rows come in runs, each a length and a way to read it. A run is read only as far as its last chosen row.
    """
    wanted = min(wanted, count)
    chosen: deque[int] = deque()
    for stretch in range(wanted):
        start, end = stretch * count // wanted, (stretch + 1) * count // wanted
        chosen.append(start + int((end - start) * (stretch * GOLDEN_RATIO % 1)))
    end = 0
    for length, read in runs:
        reached, end, rows = end, end + length, None
        while chosen and chosen[0] < end:
            rows = rows or iter(read())
            yield from islice(rows, chosen[0] - reached, chosen[0] - reached + 1)
            reached = chosen.popleft() + 1
