"""Runs the probes on threads of their own, so that no row waits for one, and applies the rules to what they say."""

import math
import threading
import time
from collections.abc import Callable, Mapping, Sequence

from recurra.config.strategy import StrategyConfig
from recurra.strategy import probes
from recurra.strategy.probes import Facts
from recurra.strategy.rules import NO_RULE, Rules, Situation, Switch
from recurra.support.log import explain, warn

FACTS = ("battery", "plugged", "memory_free", "load", "temperature", "battery_temperature")
FIRST_LOOK = 0.5
REMEMBERED = 900.0  # Seconds for which a fact outlives its probe, so that a failure now and then causes no flapping.
LONGEST_RETRY = 300.0
HELPER_EVERY = 6  # Intervals between runs of a battery command: starting a program costs far more than reading a file.

Probe = tuple[Callable[[], Facts], float]  # and the seconds between its calls


def default_probes(config: StrategyConfig) -> list[Probe]:
    if command := probes.battery_command(config.battery_command):
        interval = min(HELPER_EVERY * config.interval, LONGEST_RETRY)
        return [(probes.read_resources, config.interval), (lambda: probes.ask_battery_command(command), interval)]
    return [(probes.read_resources, config.interval), (probes.read_battery, config.interval)]


class StrategyService:
    def __init__(self, config: StrategyConfig, probe_list: Sequence[Probe] | None = None) -> None:
        self.deadline = math.inf
        self.current = NO_RULE
        self._config = config
        self._rules = Rules(config)
        self._probes = probe_list
        self._facts: dict[str, tuple[float, float]] = {}
        self._closed = threading.Event()
        self._pause = FIRST_LOOK

    def start(self) -> None:
        if self._config.fixed:
            self.deadline = time.monotonic()
            return
        self.deadline = time.monotonic() + min(FIRST_LOOK, self._config.interval)
        for probe in default_probes(self._config) if self._probes is None else self._probes:
            threading.Thread(target=self._watch, args=probe, name="probe", daemon=True).start()

    def decide(self, now: float, context: Mapping[str, object]) -> Switch | None:
        if self._config.fixed:
            before, self.current = self.current, Switch(self._config.fixed, False, "fixed in the config")
            self.deadline = math.inf
            return self.current if self.current.strategy != before.strategy else None
        # The first looks come sooner, as the probes' first answers arrive.
        self._pause = min(2 * self._pause, self._config.interval)
        self.deadline = now + self._pause
        switch = self._rules.decide(Situation(self._known(now), context, time.localtime()), now)
        self.current = self._rules.current
        return switch

    def status(self) -> dict[str, object]:
        known = self._known(time.monotonic())
        return {**self.current._asdict(), "situation": {fact: known.get(fact) for fact in FACTS}}

    def close(self) -> None:
        self._closed.set()

    def _known(self, now: float) -> Facts:
        return {fact: value for fact, (value, at) in self._facts.copy().items() if now - at <= REMEMBERED}

    def _watch(self, probe: Callable[[], Facts], interval: float) -> None:
        pause = interval
        while True:
            try:
                facts = probe()
                self._facts.update({fact: (value, time.monotonic()) for fact, value in facts.items()})
                pause = interval
            except (OSError, ValueError) as error:
                warn("probe", f"cannot read the battery: {explain(error)}")
                pause = min(2 * pause, LONGEST_RETRY)
            if self._closed.wait(pause):
                return
