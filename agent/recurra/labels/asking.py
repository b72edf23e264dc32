"""Which rows are worth a label: those that the model is unsure of, and the first ones after something has changed.

A row is asked for when its worth reaches a bar. The bar rises with each question and sinks with time, so the
questions settle at the pace that is allowed, however fast the rows come and however sure the model usually is.
"""

import math
from collections.abc import Mapping
from typing import Any

from recurra import Classifier
from recurra.labels.spans import GOLDEN_RATIO

UNSURE = "it is unsure"
TOO_FEW_CLASSES = "it knows fewer than two classes"
NEW_CONTEXT = "the context has changed"
NEWS = {"unfamiliar_input": "the input is unfamiliar", "concept_new": "a new concept has begun"}

CONTEXT_WORTH = 2.0  # beside doubt, which is from 0 to 1
EVENT_WORTH = 0.2
NEWS_FADE = 0.85  # at each question
FIRST_BAR = -3.0  # the bar is a logarithm. It starts low, as a young model gains most from a label
LOWEST_BAR = -5.0
BAR_TRAVEL = 3.6  # how far a whole day's questions raise the bar
PACE = 1.2  # a little ahead of the allowance, since what is left of it at midnight is lost
LEAST_GAP = 0.2  # of the mean interval between questions, on average


class Asker:
    """`day` is the time over which `per_day` questions are spread, in the unit of `now`. The caller caps the count."""

    def __init__(self, per_day: int, day: float, seed: int = 0) -> None:
        self.interval = day / per_day
        self._step = min(1.0, BAR_TRAVEL / per_day)
        self._bar = FIRST_BAR
        self._then = self._quiet_until = 0.0
        self._news, self._reason = 0.0, UNSURE
        self._context: Mapping[str, Any] | None = None
        self._context_since = -math.inf
        self._turn = seed % 1000 / 7

    def notice(self, event: Mapping[str, Any]) -> None:
        if event["event"] in NEWS:
            self._hear(EVENT_WORTH, NEWS[event["event"]])

    def consider(self, model: Classifier, context: Mapping[str, Any], now: float) -> str | None:
        """Why to ask for the label of the row just predicted, or None."""
        self._bar = max(LOWEST_BAR, self._bar - PACE * self._step * (now - self._then) / self.interval)
        self._then = now
        if context != self._context:
            if self._context is not None and now - self._context_since >= self.interval / 2:  # a flicker is no news
                self._hear(CONTEXT_WORTH, NEW_CONTEXT)
            self._context, self._context_since = context, now
        if now < self._quiet_until:
            return None
        doubt = _doubt(model)
        if doubt + self._news < math.exp(self._bar):
            return None
        reason = self._reason if self._news > doubt else UNSURE if len(model.classes) > 1 else TOO_FEW_CLASSES
        self._bar += self._step
        self._news *= NEWS_FADE
        # At an even pace, the questions could fall in step with a cycle of the stream, and always meet one class.
        self._turn = (self._turn + GOLDEN_RATIO) % 1
        self._quiet_until = now + LEAST_GAP * self.interval * (0.25 + 1.5 * self._turn)
        return reason

    def _hear(self, worth: float, reason: str) -> None:
        if worth > self._news:
            self._news, self._reason = worth, reason


def _doubt(model: Classifier) -> float:
    """Near 1 for a tie between two classes. A model that knows only one class has no right to be sure."""
    shares = sorted(model.probabilities().values(), reverse=True)
    return (1 - shares[0] + shares[1]) ** 2 if len(shares) > 1 else 1.0
