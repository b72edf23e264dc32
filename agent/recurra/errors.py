"""Errors of the public API."""


class StateError(ValueError):
    """A saved model that cannot be loaded. The message names the cause."""


class DamagedState(StateError):
    """It is cut short or corrupt, so an older copy may serve. One from a later release is not damaged."""
