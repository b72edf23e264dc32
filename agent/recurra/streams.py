"""Change detectors, windows and sampling for a stream of numbers, for use without a model."""

from recurra.core.classic.detectors import ADWIN, DDM, PageHinkley
from recurra.core.classic.windows import LandmarkWindow, Reservoir, TiltedWindow
from recurra.core.window import Window as SlidingWindow

__all__ = ["ADWIN", "DDM", "LandmarkWindow", "PageHinkley", "Reservoir", "SlidingWindow", "TiltedWindow"]
