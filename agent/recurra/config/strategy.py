"""The keys of `[strategy]` and its rules."""

from recurra.config import values as check
from recurra.config.section import ConfigError, Section, checked, optional, required, setting, table_of

STRATEGIES = ("full", "saver", "survival")
WEEKDAYS = ("mon", "tue", "wed", "thu", "fri", "sat", "sun")


class RuleConfig(Section):
    """Applies when all of its conditions hold."""

    use = required(check.choice(*STRATEGIES, "shrink"))
    battery_below = optional(check.number(0, 100))
    plugged = optional(check.flag)
    memory_free_below = optional(check.number(0, 100))
    load_above = optional(check.number(0, 1000))
    temperature_above = optional(check.number(-50, 150))
    battery_temperature_above = optional(check.number(-50, 150))
    between = optional(check.hours)
    weekdays = optional(check.list_of(check.choice(*WEEKDAYS), 1, 7))
    context = optional(table_of(check.scalar))


def _read_rules(value: object) -> tuple[RuleConfig, ...]:
    if not isinstance(value, list):
        raise ConfigError("each rule starts with [[strategy.rules]], in double brackets")
    return tuple(checked(str(place), RuleConfig.read, rule) for place, rule in enumerate(value, 1))


class StrategyConfig(Section):
    fixed = optional(check.choice(*STRATEGIES))
    interval = setting(check.duration("10ms", "5m"), 10.0)
    hold = setting(check.duration("0s", "1d"), 60.0)
    battery_command = optional(check.command)
    default_rules = setting(check.flag, True)
    rules = setting(_read_rules, ())
