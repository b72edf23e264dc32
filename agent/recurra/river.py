"""Recurra as a River classifier. Needs the `river` extra."""

from collections.abc import Iterable
from typing import Any

from river import base

import recurra


class Classifier(base.Classifier):
    """`recurra.Classifier`, for River's pipelines, ensembles and evaluation. `model` is the one inside.

    >>> from river import datasets, evaluate, metrics
    >>> evaluate.progressive_val_score(datasets.Phishing(), Classifier(), metrics.Accuracy()).get() > 0.85
    True
    """

    def __init__(
        self,
        budget: int | str = "2MiB",
        context: Iterable[str] | None = None,
        seed: int = 0,
        learner: str = "mrec",
        text: Iterable[str] | None = None,
        selector: str = "adaptive",
    ) -> None:
        self.model = recurra.Classifier(budget, context or (), seed, learner, text or (), selector)
        self.budget, self.seed, self.learner, self.selector = budget, seed, learner, selector
        self.context, self.text = self.model.context or None, self.model.text or None  # River cannot clone ()

    def learn_one(self, x: dict[Any, Any], y: Any) -> None:
        self.model.learn_one(x, y)

    def predict_one(self, x: dict[Any, Any], **kwargs: Any) -> Any:
        return self.model.predict_one(x)

    def predict_proba_one(self, x: dict[Any, Any], **kwargs: Any) -> dict[Any, float]:
        return self.model.predict_proba_one(x)

    @property
    def _multiclass(self) -> bool:
        return True

    @property
    def _raw_memory_usage(self) -> int:
        """River's own measure cannot see into the arena."""
        return self.model.memory_used
