"""What passes from the sources to the join, and from the join to the learner. Times are monotonic unless stated."""

from typing import Any, NamedTuple

Values = dict[str, object]


class Reading(NamedTuple):
    source: str
    values: Values
    at: float
    expires: float
    id: object = None
    label: object = None
    stored: bool = False  # Kept by a broker from earlier. These arrive in a burst, and together make one row.
    late: bool = False  # Written while the agent was down, so other sources' present values do not belong with it.


class Row(NamedTuple):
    values: Values
    id: object
    label: object
    at: float


class Label(NamedTuple):
    """A label for earlier rows: those named by `id`, `ago` or `between`, or else the newest row."""

    value: object
    id: object = None
    ago: tuple[float, float] | None = None  # The span's start and end, in seconds before now.
    between: tuple[float, float] | None = None  # The span's start and end, in seconds since 1970.
    source: str = ""
    receipt: tuple[str, str] | None = None  # A sender and its token, by which a repeat of this label is known.


class Rejected(NamedTuple):
    source: str
    reason: str


class Bookmark(NamedTuple):
    """How far a source has been read, once the items before this one are taken."""

    source: str
    place: list[Any]


Delivery = Reading | Label | Rejected | Bookmark  # from a source to the join
Item = Row | Label | Rejected | Bookmark  # from the join to the learner
