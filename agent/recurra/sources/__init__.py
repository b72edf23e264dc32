"""Where readings and labels come from. Each source has a thread of its own, so none can stall another."""

from recurra.sources.inputs import Inputs
from recurra.sources.sampling import Sample, sample_sources

__all__ = ["Inputs", "Sample", "sample_sources"]
