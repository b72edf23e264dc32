"""The last hours, as a strip of colours for the predictions and one for the concepts."""

import time
from collections.abc import Callable, Iterator, Sequence
from itertools import pairwise

from recurra.store.trail import Sample
from recurra.ui.markup import Markup, joined, tag

SHORTEST_SPAN = 600.0
LONGEST_SPAN = 6 * 3600.0
LONGEST_GAP = 600.0  # a sample says nothing of the time beyond it: the agent or its sensors were off

Look = tuple[str, str]  # a name and its colour


def clock(epoch: float) -> str:
    return time.strftime("%H:%M", time.localtime(epoch))


def timeline(samples: Sequence[Sample], now: float, strips: dict[str, Callable[[Sample], Look | None]]) -> Markup:
    samples = sorted((each for each in samples if now - LONGEST_SPAN <= each.time <= now), key=lambda each: each.time)
    start = min(samples[0].time if samples else now, now - SHORTEST_SPAN)
    parts = []
    for title, look_of in strips.items():
        stretches = list(_stretches(samples, now, look_of))
        blocks = [
            tag(
                "rect",
                tag("title", f"{name}, {clock(begin)} to {clock(end)}"),
                x=f"{(begin - start) / (now - start):.3%}",
                width=f"{max((end - begin) / (now - start), 0.004):.3%}",
                height="100%",
                fill=colour,
            )
            for (name, colour), begin, end in stretches
        ]
        keys = [tag("span", swatch(colour), name) for name, colour in dict.fromkeys(look for look, *_ in stretches)]
        parts += [
            tag("p", tag("b", title), *keys, class_="keys"),
            tag("svg", *blocks, class_="strip", role="img", aria_label=f"{title} over time"),
        ]
    ticks = [tag("span", clock(start + (now - start) * quarter / 4)) for quarter in range(5)]
    return joined([*parts, tag("p", *ticks, class_="ticks")])


def swatch(colour: str) -> Markup:
    return tag("svg", tag("circle", cx=6, cy=6, r=6, fill=colour), width=12, height=12, class_="swatch")


def _stretches(
    samples: Sequence[Sample], now: float, look_of: Callable[[Sample], Look | None]
) -> Iterator[tuple[Look, float, float]]:
    held: tuple[Look, float, float] | None = None
    for sample, (begin, following) in zip(samples, pairwise([*(each.time for each in samples), now]), strict=True):
        look, end = look_of(sample), min(following, begin + LONGEST_GAP)
        if held and held[0] == look and held[2] == begin:
            held = held[0], held[1], end
            continue
        if held:
            yield held
        held = (look, begin, end) if look else None
    if held:
        yield held
