"""A summary with what the agent would do around it: derive the features, then apply its [decision] table."""

import math

from recurra_node.features import derive
from recurra_node.packing import unpack
from recurra_node.sampler import Sampler
from recurra_node.summary import Summary


class Predictor:
    def __init__(self, kit: memoryview, sampler: Sampler) -> None:
        """Raises ValueError, with the reason, if this board cannot predict with the kit."""
        parts = unpack(kit)
        if "refusal" in parts:
            raise ValueError(parts["refusal"])
        if parts["names"] != sampler.names or (parts["window"] and abs(parts["rate"] / sampler.rate - 1) > 0.001):
            raise ValueError("the summary was made for other channels or another rate")
        if parts["window"] > sampler.capacity:
            raise ValueError(f"the window needs buffer={4 * sampler.width * parts['window']} in config.py")
        self.window, self.step = parts["window"], parts["step"]
        self._sampler = sampler
        self._summary = Summary(parts["summary"])
        self._recipes, self._labels, self._costs = parts["recipes"], parts["labels"], parts["costs"]
        self._min_confidence, self._debounce_ms = parts["min_confidence"], parts["debounce_ms"]
        self._doubted_since = 0
        self._votes: dict[str | None, int] = {}

    def predict(self, state: str | None, now: int) -> str | None:
        """The state that follows `state`. None is unknown: a sensor failed, or the model is not sure enough."""
        values = derive(self._sampler, self._recipes, self.window)
        choice = None
        if all(map(math.isfinite, values)):
            stakes = [share * cost for share, cost in zip(self._summary.predict(values), self._costs)]
            if max(stakes) >= self._min_confidence * sum(stakes):
                choice = self._labels[stakes.index(max(stakes))]
        if state is not None and choice != state:
            if not self._votes:
                self._doubted_since = now
            self._votes[choice] = self._votes.get(choice, 0) + 1
            if now - self._doubted_since < self._debounce_ms or self._votes[choice] < max(self._votes.values()):
                return state
        self.settle()
        return choice

    def settle(self) -> None:
        self._votes.clear()
