"""A token bucket: what bounds warnings, and writes to the disk."""


class Allowance:
    """Credit that starts at `burst`, and grows back towards it by `rate` a second."""

    def __init__(self, burst: float, rate: float, now: float) -> None:
        self.credit = self._burst = burst
        self._rate = rate
        self._refilled = now

    def refill(self, now: float) -> None:
        self.credit = min(self._burst, self.credit + (now - self._refilled) * self._rate)
        self._refilled = now

    def spend(self, amount: float, now: float) -> bool:
        """Take `amount`, if there is that much."""
        self.refill(now)
        if self.credit < amount:
            return False
        self.credit -= amount
        return True
