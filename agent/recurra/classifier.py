"""The public model: the compiled core, with checked arguments and a saved form."""

from __future__ import annotations

from recurra.core.model import Model
from recurra.errors import StateError
from recurra.sizes import parse_size

TYPE_CHECKING = False
if TYPE_CHECKING:
    from collections.abc import Iterable
    from typing import Any, Self

    from recurra.envelope import Sliceable

LEARNERS = ("mrec",)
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
        self, budget: int | str = "2MiB", context: Iterable[str] = (), seed: int = 0, learner: str = "mrec"
    ) -> None:
        self._start(budget, context, seed, learner, None)

    def _start(
        self, budget: int | str, context: Iterable[str], seed: int, learner: str, parts: dict[str, Any] | None
    ) -> None:
        if learner not in LEARNERS:
            raise ValueError(f"there is no learner {learner!r}; choose from: {', '.join(LEARNERS)}")
        if not -(2**63) <= seed < 2**64:
            raise ValueError("the seed must fit in 64 bits")
        super().__init__(checked_budget(budget), checked_context(context), seed % 2**64, parts)
        self.seed = int(seed)
        self.learner = learner

    def to_bytes(self) -> bytes:
        """The whole state, waiting rows included. It loads on every supported CPU."""
        return b"".join(self.to_pieces())

    def to_pieces(self) -> list[bytes | memoryview]:
        """`to_bytes` without its copy. Most pieces are views of the model: write them out before using it again."""
        from recurra.envelope import SAVED_MODEL

        settings = {"budget": self.budget, "context": self.context, "seed": self.seed, "learner": self.learner}
        return SAVED_MODEL.pieces({**settings, "events": self._events, "parts": self._dump()})

    @classmethod
    def from_bytes(cls, data: Sliceable, budget: int | str | None = None, context: Iterable[str] | None = None) -> Self:
        """Load a saved model, or raise StateError.

        Under a smaller `budget` the least useful concepts are discarded. With another `context`, all is kept
        but the history that links contexts to concepts.
        """
        from recurra.envelope import SAVED_MODEL

        model = cls.__new__(cls)
        with SAVED_MODEL.opened(data) as saved:
            model._start(saved["budget"], saved["context"], saved["seed"], saved["learner"], dict(saved["parts"]))
            model._events.extend(dict(event) for event in saved["events"])
        if budget is not None and checked_budget(budget) != model.budget:
            model._change_budget(checked_budget(budget))
        if context is not None and set(names := checked_context(context)) != set(model.context):
            model._change_context(names)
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
        with SUMMARY.opened(summary) as content:
            return self._add_peer(name, content)

    def shrink(self) -> bytes:
        """Give the idle concepts' memory back to the system. Keep the result, for `restore`."""
        from recurra.envelope import PARKED_CONCEPTS

        model = memoryview(self.to_bytes())
        return PARKED_CONCEPTS.seal({"model": model, "ids": self._park()})

    def restore(self, parked: bytes) -> None:
        """Undo `shrink`. What was learned in between is kept."""
        from recurra.envelope import PARKED_CONCEPTS

        content = PARKED_CONCEPTS.unseal(parked)
        self._unpark(Classifier.from_bytes(content.pop("model")), content["ids"])

    def __reduce__(self) -> tuple[Any, ...]:
        """Lets `copy` and `multiprocessing` carry a model."""
        return type(self).from_bytes, (self.to_bytes(),)


def checked_budget(budget: int | str) -> int:
    size = parse_size(budget)
    if not MIN_BUDGET <= size <= MAX_BUDGET:
        raise ValueError(f"the budget must be from 64KiB to 1GiB, not {budget}")
    return size


def checked_context(context: Iterable[str]) -> tuple[str, ...]:
    names = tuple(dict.fromkeys([context] if isinstance(context, str) else context))
    if len(names) > MAX_CONTEXT:
        raise ValueError(f"there may be at most {MAX_CONTEXT} context attributes, not {len(names)}")
    if not all(isinstance(name, str) for name in names):
        raise ValueError("context attributes are named by strings")
    return names
