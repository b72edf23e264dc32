"""Change detectors, windows and sampling for a stream of numbers, for use without a model."""

from recurra.core.streams.detectors import ADWIN, DDM, PageHinkley
from recurra.core.streams.sliding import Window as SlidingWindow
from recurra.core.streams.windows import LandmarkWindow, Reservoir, TiltedWindow

__all__ = ["ADWIN", "DDM", "LandmarkWindow", "PageHinkley", "Reservoir", "SlidingWindow", "TiltedWindow"]
