"""Derives from the newest samples the features that the agent derives, by the recipes that it sent."""

import math

from recurra_node.sampler import MISSING, Sampler

TYPE_CHECKING = False
if TYPE_CHECKING:
    from collections.abc import Iterator
    from typing import Any


def derive(sampler: Sampler, recipes: list[list[Any]], window: int) -> list[float]:
    """A recipe is a kind, and the channels that it takes. What cannot be worked out is MISSING."""
    values = []
    statistics: dict[int, dict[str, float]] = {}
    for recipe in recipes:
        kind, channel = recipe[:2]
        if kind == "value":
            values.append(sampler.value(sampler.count - 1, channel))
        elif kind == "correlation":
            values.append(_correlation(sampler, window, channel, recipe[2]))
        else:
            if channel not in statistics:
                statistics[channel] = _statistics(sampler, window, channel)
            values.append(statistics[channel].get(kind, MISSING))
    return values


def _pairs(sampler: Sampler, window: int, first: int, second: int | None) -> Iterator[tuple[float, float]]:
    """Two channels, or one and the sample's place in the window, wherever both are present."""
    start = sampler.count - window
    for place in range(max(0, -start), window):
        x = sampler.value(start + place, first)
        y = place if second is None else sampler.value(start + place, second)
        if math.isfinite(x) and math.isfinite(y):
            yield x, y


def _moments(pairs: Iterator[tuple[float, float]]) -> tuple[int, float, float, float, float, float, float]:
    """Count; x's mean, least and greatest; centred sums of xx, yy and xy. Welford's updates suit 32-bit floats."""
    count, low, high = 0, float("inf"), -float("inf")
    x_mean = y_mean = xx = yy = xy = 0.0
    for x, y in pairs:
        count += 1
        x_step, y_step = x - x_mean, y - y_mean
        x_mean += x_step / count
        y_mean += y_step / count
        xx += x_step * (x - x_mean)
        yy += y_step * (y - y_mean)
        xy += x_step * (y - y_mean)
        low, high = min(low, x), max(high, x)
    return count, x_mean, low, high, xx, yy, xy


def _is_enough(count: int, window: int) -> bool:
    return count >= 2 and 2 * count >= window


def _statistics(sampler: Sampler, window: int, channel: int) -> dict[str, float]:
    count, mean, low, high, xx, yy, xy = _moments(_pairs(sampler, window, channel, None))
    if not _is_enough(count, window):
        return {}
    return {"mean": mean, "deviation": math.sqrt(xx / count), "min": low, "max": high, "slope": xy / yy * sampler.rate}


def _correlation(sampler: Sampler, window: int, first: int, second: int) -> float:
    count, _, _, _, xx, yy, xy = _moments(_pairs(sampler, window, first, second))
    if not _is_enough(count, window):
        return MISSING
    return xy / math.sqrt(xx) / math.sqrt(yy) if xx > 0 and yy > 0 else 0.0
