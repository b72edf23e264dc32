"""The public model: the compiled core, with checked arguments and a saved form."""

from __future__ import annotations

from recurra.core.model import Model
from recurra.errors import StateError
from recurra.support.sizes import parse_size

TYPE_CHECKING = False
if TYPE_CHECKING:
    from collections.abc import Callable, Iterable
    from typing import Any, Self

    from recurra.envelope import Sliceable

SETTINGS = ("budget", "context", "text", "seed", "learner")
SELECTORS = ("adaptive", "best", "fixed")
MIN_BUDGET = 64 << 10
MAX_BUDGET = 1 << 30
MAX_CONTEXT = 8
MIN_SUMMARY = 1 << 10
MAX_SUMMARY = 64 << 10
MAX_PEER_NAME = 64


class Classifier(Model):
    """Classifies a stream of dicts within a fixed memory budget, and recalls concepts that return.

    >>> model = Classifier(budget="256KiB")
    >>> model.learn_one({"co2": 420, "door": "shut"}, "empty")
    >>> model.predict_one({"co2": 430, "door": "shut"})
    'empty'
    """

    def __init__(
        self,
        budget: int | str = "2MiB",
        context: Iterable[str] = (),
        seed: int = 0,
        learner: str = "mrec",
        text: Iterable[str] = (),
        selector: str = "adaptive",
    ) -> None:
        """`text` names the fields that hold text. `selector` picks their words: "adaptive", "best:N" or "fixed:X"."""
        self._start(budget, context, text, seed, learner, None)
        self._set_selector(*parse_selector(selector))

    def _start(
        self,
        budget: int | str,
        context: Iterable[str],
        text: Iterable[str],
        seed: int,
        learner: str,
        parts: dict[str, Any] | None,
    ) -> None:
        if not (hasattr(seed, "__index__") and -(2**63) <= seed < 2**64):
            raise ValueError(f"the seed must be a whole number that fits in 64 bits, not {seed!r}")
        fields = checked_context(context), field_names(text)
        super().__init__(checked_budget(budget), *fields, seed % 2**64, learner, parts)
        self.seed = int(seed)
        self.learner = learner

    def to_bytes(self) -> bytes:
        """The whole state, waiting rows included. It loads on every supported CPU."""
        return b"".join(self.to_pieces())

    def to_pieces(self) -> list[bytes | memoryview]:
        """`to_bytes` without its copy. Most pieces are views of the model: write them out before using it again."""
        from recurra.envelope import SAVED_MODEL

        settings = {name: getattr(self, name) for name in SETTINGS}
        return SAVED_MODEL.pieces({**settings, "events": self._events, "parts": self._dump()})

    @classmethod
    def from_bytes(
        cls,
        data: Sliceable,
        budget: int | str | None = None,
        context: Iterable[str] | None = None,
        text: Iterable[str] | None = None,
    ) -> Self:
        """Load a saved model, or raise StateError.

        Under a smaller `budget` the least useful concepts are discarded. With another `context`, all is kept
        but the history that links contexts to concepts.
        """
        from recurra.envelope import SAVED_MODEL

        model = cls.__new__(cls)
        with SAVED_MODEL.opened(data) as saved:
            model._start(**{name: saved[name] for name in SETTINGS}, parts=dict(saved["parts"]))
            model._events.extend(dict(event) for event in saved["events"])
        if budget is not None and checked_budget(budget) != model.budget:
            model._change_budget(checked_budget(budget))
        if context is not None and set(names := checked_context(context)) != set(model.context):
            model._change_context(names)
        if text is not None and set(names := field_names(text)) != set(model.text):
            model._change_text(names)
        return model

    def summary(self, max_size: int | str = "16KiB", active_only: bool = False) -> bytes:
        """The most useful concepts, pruned to a size, for another device's `add_peer`. It holds no stored row."""
        from recurra.envelope import SUMMARY

        if not MIN_SUMMARY <= (size := parse_size(max_size)) <= MAX_SUMMARY:
            raise ValueError(f"a summary's size must be from 1KiB to 64KiB, not {max_size}")
        return SUMMARY.seal(self._summarise(size, active_only))

    def add_peer(self, name: str, summary: bytes) -> bool:
        """Borrow another device's models, in place of any earlier summary under this name.

        Returns False if the summary is not kept: it is empty, it repeats another peer's, or there is no room for it
        beside peers that do at least as well. A malformed one raises StateError and changes nothing.
        """
        from recurra.envelope import SUMMARY

        if not 0 < len(name.encode()) <= MAX_PEER_NAME or "\0" in name:
            raise ValueError(f"a peer's name must have 1 to {MAX_PEER_NAME} bytes, and no NUL character")
        if len(summary) > MAX_SUMMARY:
            raise StateError(f"the summary has {len(summary)} bytes; the limit is {MAX_SUMMARY}")
        if not self.can_share:
            raise ValueError("only the default learner, mrec, can use peers")
        with SUMMARY.opened(summary) as content:
            return self._add_peer(name, content)

    def shrink(self) -> bytes:
        """Give the idle concepts' memory back to the system. Keep the result, for `restore`."""
        parked: list[bytes] = []
        self.shrink_into(lambda pieces: parked.append(b"".join(pieces)))
        return parked[0]

    def shrink_into(self, write: Callable[[list[bytes | memoryview]], object]) -> None:
        """`shrink` without its copy. If `write` raises, the concepts stay."""
        from recurra.envelope import PARKED_CONCEPTS

        settings = {"budget": self.budget, "context": self.context, "text": self.text}
        write(PARKED_CONCEPTS.pieces({**settings, "parts": self._dump_concepts(), "ids": self._idle_ids()}))
        self._park()

    def restore(self, parked: Sliceable) -> None:
        """Undo `shrink`. What was learned in between is kept."""
        from recurra.envelope import PARKED_CONCEPTS

        with PARKED_CONCEPTS.opened(parked) as saved:
            context, text = checked_context(saved["context"]), field_names(saved["text"])
            self._unpark(checked_budget(saved["budget"]), context, text, dict(saved["parts"]), saved["ids"])

    def __reduce__(self) -> tuple[Any, ...]:
        """Lets `copy` and `multiprocessing` carry a model."""
        return type(self).from_bytes, (self.to_bytes(),)


def checked_budget(budget: int | str) -> int:
    size = parse_size(budget)
    if not MIN_BUDGET <= size <= MAX_BUDGET:
        raise ValueError(f"the budget must be from 64KiB to 1GiB, not {budget}")
    return size


def checked_context(context: Iterable[str]) -> tuple[str, ...]:
    names = field_names(context)
    if len(names) > MAX_CONTEXT:
        raise ValueError(f"there may be at most {MAX_CONTEXT} context attributes, not {len(names)}")
    return names


def field_names(fields: Iterable[str] | None) -> tuple[str, ...]:
    names = tuple(dict.fromkeys([fields] if isinstance(fields, str) else () if fields is None else fields))
    if not all(isinstance(name, str) and len(name.encode()) <= 255 for name in names):
        raise ValueError("context and text fields are named by strings of at most 255 bytes")
    return names


def parse_selector(selector: str) -> tuple[int, float]:
    kind, _, limit = selector.partition(":")
    if kind in SELECTORS and (not limit if kind == "adaptive" else limit.replace(".", "", 1).isdecimal()):
        if kind == "best" and float(limit) < 1:
            raise ValueError(f"the selector {selector!r} would keep no word")
        return SELECTORS.index(kind), min(float(limit or 0), 1e9)
    raise ValueError(f"there is no selector {selector!r}; write adaptive, best:500 or fixed:3.84")
