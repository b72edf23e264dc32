"""Prequential scores: a prediction is judged by its row's label, which the learner saw only afterwards, if at all."""

from collections import Counter, deque
from typing import Any

from recurra.core.reading.labels import label_key

# Classes are held by their keys. A guess is the learner's, then the majority baseline's, then the last label.
Guess = tuple[str | None, str | None, str | None]
# The true class, the predicted one, and whether each baseline was right.
Outcome = tuple[str, str | None, bool, bool]

OTHER = "(other)"


class Scoreboard:
    """Scores every outcome, or the last `window`. Classes beyond `max_classes` count as one."""

    def __init__(self, max_classes: int, window: int | None = None) -> None:
        self._max_classes = max_classes
        self._recent: deque[Outcome] | None = None if window is None else deque(maxlen=window)
        self._all: Counter[Outcome] = Counter()
        self._names: dict[str, str] = {}
        self._revealed: Counter[str] = Counter()
        self._majority: str | None = None
        self._last: str | None = None

    def key(self, label: Any) -> str | None:
        """The class of a label, or None if it is no label."""
        key = label_key(label)
        if key in self._names or key is None:
            return key
        if len(self._names) >= self._max_classes:
            return OTHER
        self._names[key] = str(label).lower() if isinstance(label, bool) else str(label).strip()
        return key

    def guess(self, prediction: Any) -> Guess:
        return label_key(prediction), self._majority, self._last

    def score(self, guess: Guess, truth: str) -> None:
        outcome = truth, guess[0], guess[1] == truth, guess[2] == truth
        if self._recent is None:
            self._all[outcome] += 1
        else:
            self._recent.append(outcome)

    def reveal(self, truth: str) -> None:
        """Give the baselines a label, at the moment when the learner gets it."""
        revealed = self._revealed
        revealed[truth] += 1
        self._last = truth
        if self._majority is None or revealed[truth] > revealed[self._majority]:
            self._majority = truth

    def summary(self) -> dict[str, Any]:
        """Shares from 0 to 1, or None where nothing was scored. No prediction counts as a wrong one."""
        actual: Counter[str] = Counter()
        predicted: Counter[str | None] = Counter()
        right: Counter[str] = Counter()
        majority_right = last_right = 0
        for (truth, prediction, majority, last), count in (self._all or Counter(self._recent)).items():
            actual[truth] += count
            predicted[prediction] += count
            right[truth] += count * (prediction == truth)
            majority_right += count * majority
            last_right += count * last
        total = actual.total()
        by_chance = sum(count * predicted[truth] for truth, count in actual.items())
        classes = {self._names.get(truth, OTHER): truth for truth, _ in actual.most_common()}
        return {
            "scored": total,
            "accuracy": _share(right.total(), total),
            "kappa": _share(right.total() * total - by_chance, total * total - by_chance),
            "kappa_temporal": _share(right.total() - last_right, total - last_right),
            "recall": {name: right[truth] / actual[truth] for name, truth in classes.items()},
            "support": {name: actual[truth] for name, truth in classes.items()},
            "baselines": {"majority": _share(majority_right, total), "repeat_last": _share(last_right, total)},
        }

    def confusion(self) -> list[tuple[str, str | None, int]]:
        """The true class, the predicted one or None, and how often."""
        counts: Counter[tuple[str, str | None]] = Counter()
        for (truth, prediction, *_), count in (self._all or Counter(self._recent)).items():
            counts[self._names.get(truth, OTHER), prediction and self._names.get(prediction, prediction)] += count
        return [(*pair, count) for pair, count in counts.items()]

    def to_saved(self) -> list[Any]:
        return [list(self._recent or ()), self._names, self._revealed, self._majority, self._last]

    def load_saved(self, saved: list[Any]) -> None:
        recent, self._names, revealed, self._majority, self._last = saved
        self._revealed = Counter(revealed)
        if self._recent is not None:
            self._recent.clear()
            self._recent.extend(map(tuple, recent))


def _share(part: int, whole: int) -> float | None:
    return part / whole if whole else None
