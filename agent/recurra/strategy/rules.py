"""Ordered rules from a situation to a strategy, with hysteresis. No I/O and no clock of its own."""

import time
from collections.abc import Mapping
from typing import NamedTuple

from recurra.config.strategy import STRATEGIES, WEEKDAYS, RuleConfig, StrategyConfig
from recurra.core.reading.labels import label_key

# The fact that each threshold reads, whether it must be above, how far back it must go to let go, and its unit.
THRESHOLDS = {
    "battery_below": ("battery", False, 5.0, "%"),
    "memory_free_below": ("memory_free", False, 10.0, "%"),
    "load_above": ("load", True, 1.0, " a core"),
    "temperature_above": ("temperature", True, 5.0, " C"),
    "battery_temperature_above": ("battery_temperature", True, 3.0, " C"),
}


class Situation(NamedTuple):
    facts: Mapping[str, float]
    context: Mapping[str, object]
    local_time: time.struct_time


class Switch(NamedTuple):
    strategy: str
    memory_pressure: bool
    reason: str


NO_RULE = Switch("full", False, "no rule applies")
SLOWDOWNS = {"full": 1, "saver": 4, "survival": 10}  # of whatever the agent does at its own pace


def ordered_rules(config: StrategyConfig) -> list[RuleConfig]:
    if not config.default_rules:
        return list(config.rules)
    return [
        # Ahead of the user's, so that "saver at night" does not keep a dying device from saving.
        RuleConfig(use="survival", battery_below=5, plugged=False),
        *config.rules,
        RuleConfig(use="saver", battery_below=20, plugged=False),
        RuleConfig(use="saver", temperature_above=80),
        RuleConfig(use="saver", battery_temperature_above=45),
        RuleConfig(use="saver", load_above=3),
        RuleConfig(use="shrink", memory_free_below=10),
    ]


def why_it_holds(rule: RuleConfig, situation: Situation, held_before: bool) -> str | None:
    """The rule's conditions in words if they all hold, else None. A threshold on an unknown fact does not hold."""
    reasons = []
    for key, (fact, above, margin, unit) in THRESHOLDS.items():
        if (limit := getattr(rule, key)) is None:
            continue
        value = situation.facts.get(fact)
        if value is None:
            return None
        excess = value - limit if above else limit - value
        if excess <= (-min(margin, abs(limit) / 2 if above else (100 - limit) / 2) if held_before else 0):
            return None
        relation = ("above" if above else "below") if excess > 0 else "not yet clear of"
        reasons.append(f"{fact.replace('_', ' ')} is {value:g}{unit}, {relation} {limit:g}{unit}")
    if rule.plugged is not None:
        # Many gauges give only a percentage. Such a battery is taken to be in use.
        known = situation.facts.get("plugged", False if "battery" in situation.facts else None)
        if known is None or bool(known) != rule.plugged:
            return None
        reasons.append("plugged in" if rule.plugged else "on battery")
    clock = situation.local_time
    if rule.between:
        start, end = rule.between
        minute = 60 * clock.tm_hour + clock.tm_min
        if not (start <= minute < end if start < end else minute >= start or minute < end):
            return None
        reasons.append(f"between {start // 60:02}:{start % 60:02} and {end // 60:02}:{end % 60:02}")
    if rule.weekdays:
        if WEEKDAYS[clock.tm_wday] not in rule.weekdays:
            return None
        reasons.append(f"the day is {WEEKDAYS[clock.tm_wday]}")
    for name, wanted in (rule.context or {}).items():
        if not _is_same(situation.context.get(name), wanted):
            return None
        reasons.append(f"{name} is {wanted}")
    return " and ".join(reasons) or "a rule without conditions"


def _is_same(value: object, wanted: object) -> bool:
    try:
        return label_key(value) == label_key(wanted)
    except ValueError:
        return False


class Rules:
    """A stricter strategy applies at once. A lighter one applies after it has been called for throughout `hold`."""

    def __init__(self, config: StrategyConfig) -> None:
        self.current = NO_RULE
        self._rules = ordered_rules(config)
        self._held = [False] * len(self._rules)
        self._strategy = _Damped(config.hold)
        self._pressure = _Damped(config.hold)

    def decide(self, situation: Situation, now: float) -> Switch | None:
        reasons = [why_it_holds(rule, situation, held) for rule, held in zip(self._rules, self._held, strict=True)]
        self._held = [reason is not None for reason in reasons]
        holding = [(rule.use, reason) for rule, reason in zip(self._rules, reasons, strict=True) if reason]
        use, reason = next((pair for pair in holding if pair[0] != "shrink"), ("full", NO_RULE.reason))
        shortage = next((reason for use, reason in holding if use == "shrink"), "")
        self._strategy.ask(STRATEGIES.index(use), reason, now)
        self._pressure.ask(bool(shortage), shortage, now)

        before, pressure = self.current, bool(self._pressure.level)
        reason = self._strategy.reason + (f"; memory pressure: {self._pressure.reason}" if pressure else "")
        self.current = Switch(STRATEGIES[self._strategy.level], pressure, reason)
        if before.memory_pressure and not pressure:
            return self.current._replace(reason=f"{reason}; the memory pressure is over")
        return self.current if self.current[:2] != before[:2] else None


class _Damped:
    def __init__(self, hold: float) -> None:
        self.level = 0
        self.reason = ""
        self._hold = hold
        self._lighter_since: float | None = None

    def ask(self, level: int, reason: str, now: float) -> None:
        if level < self.level:
            if self._lighter_since is None:
                self._lighter_since = now
            if now - self._lighter_since < self._hold:
                return
        self.level, self.reason, self._lighter_since = level, reason, None
