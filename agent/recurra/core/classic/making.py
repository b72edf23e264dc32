"""Builds a classic learner, and loads only the modules that it needs."""

from __future__ import annotations

from importlib import import_module

_CLASSES = {
    "nb": ("base", "Classic"),
    "tree": ("base", "Classic"),
    "cvfdt": ("cvfdt", "CVFDT"),
    "dwm": ("dwm", "DWM"),
    "mrec-nb": ("recall", "Recall"),
    "mrec-tree": ("recall", "Recall"),
}


def make_learner(
    name: str, options: dict[str, str | float], features: object, scales: object, events: object
) -> object:
    module, kind = _CLASSES[name]
    return getattr(import_module(f"{__package__}.{module}"), kind)(features, scales, events, options)
