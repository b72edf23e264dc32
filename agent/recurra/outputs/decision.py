"""From a prediction to the answer given: costs first, then the least confidence, then debouncing."""

from collections.abc import Callable, Mapping
from typing import Any

from recurra.config.agent import DecisionConfig
from recurra.core.reading.labels import label_key

Probabilities = Callable[[], Mapping[Any, float]]


class Decision:
    def __init__(self, config: DecisionConfig) -> None:
        self._config = config
        self._costs = {label_key(label): cost for label, cost in (config.costs or {}).items()}
        self.is_plain = not (self._costs or config.min_confidence or config.debounce)  # it would change nothing
        self._state: Any = None
        self._has_answered = False
        self._doubted_since: float | None = None
        self._votes: dict[str | None, int] = {}

    def decide(self, prediction: Any, confidence: float, probabilities: Probabilities, now: float) -> tuple[Any, float]:
        """The answer, or None for unknown, and the learner's own probability for it."""
        choice, strength = prediction, confidence
        if self._costs and prediction is not None:
            stakes = {label: p * self._costs.get(label_key(label), 1.0) for label, p in probabilities().items()}
            choice = max(stakes, key=stakes.__getitem__)
            # Judged by its share of the stakes, or the least confidence would undo every cost.
            strength = stakes[choice] / sum(stakes.values())
        answer = self._debounce(choice if strength >= self._config.min_confidence else None, now)
        return answer, confidence if answer is None or answer is prediction else probabilities().get(answer, 0.0)

    def _debounce(self, choice: Any, now: float) -> Any:
        """The state gives way once it has not been chosen for the whole time, to the choice made most often since."""
        if self._has_answered and choice is not self._state and (key := label_key(choice)) != label_key(self._state):
            if self._doubted_since is None:
                self._doubted_since = now
            self._votes[key] = self._votes.get(key, 0) + 1
            if now - self._doubted_since < self._config.debounce or self._votes[key] < max(self._votes.values()):
                return self._state
        self._state, self._doubted_since = choice, None
        self._has_answered |= choice is not None
        self._votes.clear()
        return choice
