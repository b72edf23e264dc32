"""Prequential scores: a prediction is judged by its row's label, which the learner saw only afterwards, if at all.

Classes are held by their keys. A guess is a tuple of the learner's class, the majority baseline's and the last label's.
An outcome is a tuple of the true class, the predicted one, and whether each of the two baselines was right.
"""

cimport cython

from collections import Counter, deque

from recurra.core.reading.labels import label_key

OTHER = "(other)"

cdef enum:
    MAX_KEPT_KEYS = 1024
    MAX_KEPT_LENGTH = 64


@cython.final
cdef class Scoreboard:
    """Scores every outcome, or the last `window`. Classes beyond `max_classes` count as one."""

    def __init__(self, max_classes, window=None):
        self.max_classes = max_classes
        self.recent = None if window is None else deque(maxlen=window)
        self.counts, self.names, self.keys, self.revealed = {}, {}, {}, {}

    cpdef key(self, label):
        """The class of a label, or None if it is no label."""
        key = self.key_of(label)
        if key is None or key in self.names:
            return key
        if len(self.names) >= self.max_classes:
            return OTHER
        self.names[key] = str(label).lower() if isinstance(label, bool) else str(label).strip()
        return key

    cpdef tuple guess(self, prediction):
        return self.key_of(prediction), self.majority, self.last

    cpdef score(self, tuple guess, truth):
        prediction, majority, last = guess
        outcome = truth, prediction, majority == truth, last == truth
        if self.recent is None:
            add(self.counts, outcome, 1)
        else:
            self.recent.append(outcome)

    cpdef reveal(self, truth):
        """Give the baselines a label, at the moment when the learner gets it."""
        count = add(self.revealed, truth, 1)
        self.last = truth
        if self.majority is not truth and (self.majority is None or count > self.revealed[self.majority]):
            self.majority = truth

    def summary(self):
        """Shares from 0 to 1, or None where nothing was scored. No prediction counts as a wrong one."""
        cdef dict actual = {}, predicted = {}, right = {}
        majority_right = last_right = 0
        for (truth, prediction, majority, last), count in self.outcomes():
            add(actual, truth, count)
            add(predicted, prediction, count)
            add(right, truth, count if prediction == truth else 0)
            majority_right += count if majority else 0
            last_right += count if last else 0
        total, all_right = sum(actual.values()), sum(right.values())
        by_chance = sum([count * predicted.get(truth, 0) for truth, count in actual.items()])
        classes = {self.names.get(truth, OTHER): truth for truth in sorted(actual, key=actual.get, reverse=True)}
        return {
            "scored": total,
            "accuracy": share(all_right, total),
            "kappa": share(all_right * total - by_chance, total * total - by_chance),
            "kappa_temporal": share(all_right - last_right, total - last_right),
            "recall": {name: right[truth] / actual[truth] for name, truth in classes.items()},
            "support": {name: actual[truth] for name, truth in classes.items()},
            "baselines": {"majority": share(majority_right, total), "repeat_last": share(last_right, total)},
        }

    def confusion(self):
        """The true class, the predicted one or None, and how often."""
        cdef dict counts = {}
        for (truth, prediction, _, _), count in self.outcomes():
            add(counts, (self.names.get(truth, OTHER), prediction and self.names.get(prediction, prediction)), count)
        return [(*pair, count) for pair, count in counts.items()]

    def to_saved(self):
        return [list(self.recent or ()), self.names, self.revealed, self.majority, self.last]

    def load_saved(self, saved):
        recent, self.names, self.revealed, self.majority, self.last = saved
        if self.recent is not None:
            self.recent.clear()
            self.recent.extend(map(tuple, recent))

    cdef key_of(self, label):
        # As keys of a dict, True and 1.0 would be taken for 1.
        if not (type(label) is int or (type(label) is str and len(<str>label) <= MAX_KEPT_LENGTH)):
            return label_key(label)
        key = self.keys.get(label)
        if key is None:
            if len(self.keys) >= MAX_KEPT_KEYS:
                self.keys.clear()
            key = self.keys[label] = label_key(label)
        return key

    cdef outcomes(self):
        return (self.counts if self.recent is None else Counter(self.recent)).items()


cdef inline add(dict counts, key, count):
    total = counts[key] = counts.get(key, 0) + count
    return total


cdef share(part, whole):
    return part / whole if whole else None
