"""Where readings and labels come from. Each source has a thread of its own, so none can stall another."""

from recurra.sources.inputs import Inputs

__all__ = ["Inputs"]
