"""Errors of the public API."""


class StateError(ValueError):
    """A saved model that cannot be loaded. The message names the cause."""
