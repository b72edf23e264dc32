"""Recurra classifies live sensor streams, and recalls its models when conditions come back."""

from recurra.errors import StateError

TYPE_CHECKING = False
if TYPE_CHECKING:
    from recurra.classifier import Classifier
else:

    def __getattr__(name):
        """Commands such as `recurra status` need no learner, and start sooner without it."""
        if name != "Classifier":
            raise AttributeError(f"module 'recurra' has no attribute {name!r}")
        from recurra.classifier import Classifier

        globals()[name] = Classifier
        return Classifier


__all__ = ["Classifier", "StateError"]
