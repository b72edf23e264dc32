from recurra.core.streams.windows import Summary

class Detector(Summary):
    drift_detected: bool
    warning_detected: bool
    suspect: int
    def update(self, value: float) -> bool: ...

class DDM(Detector):
    def __init__(self, silence: int = 30, warning: float = 2, drift: float = 3) -> None: ...

class PageHinkley(Detector):
    def __init__(
        self,
        silence: int = 30,
        tolerance: float = 0.005,
        threshold: float = 50,
        fading: float = 0.9999,
        rise_only: bool = False,
    ) -> None: ...

class ADWIN(Detector):
    def __init__(self, delta: float = 0.002) -> None: ...
    @property
    def width(self) -> int: ...
    @property
    def mean(self) -> float: ...
