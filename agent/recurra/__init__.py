"""Recurra classifies live sensor streams, and recalls its models when conditions come back."""

from recurra.classifier import Classifier
from recurra.errors import StateError

__all__ = ["Classifier", "StateError"]
