"""The report's charts, as SVG."""

import io
import warnings
from collections import Counter
from collections.abc import Callable, Iterator
from contextlib import contextmanager
from datetime import datetime
from typing import Any

import matplotlib
from matplotlib.axes import Axes
from matplotlib.figure import Figure
from matplotlib.ticker import MaxNLocator, PercentFormatter

from recurra.store.trail import Sample
from recurra.support.log import printable
from recurra.ui.markup import COLOURS, Markup
from recurra_host.report.findings import Findings

MAX_LANES = 10
MAX_BARS = 10
MAX_CONTEXTS = 3
_LONGEST_NAME = 26
_SERIES = (("Recurra", COLOURS[0], 2.2), ("majority class", "#aab2bd", 1.2), ("repeat last label", COLOURS[1], 1.2))
_STYLE: Any = {
    "svg.fonttype": "none",  # names stay text, and the browser draws any script
    "svg.hashsalt": "recurra",
    "text.parse_math": False,
    "font.size": 10,
    "axes.spines.top": False,
    "axes.spines.right": False,
    "axes.edgecolor": "#aab2bd",
    "axes.titlelocation": "left",
    "axes.titlesize": 10,
    "axes.titleweight": "bold",
    "figure.constrained_layout.use": True,
}

Panel = tuple[str, float, Callable[[Axes], None]]  # a title, a height in inches, and what draws it


def accuracy_and_concepts(findings: Findings) -> Markup | None:
    names = {concept["id"]: concept["name"] for concept in findings.concepts}

    def concept(sample: Sample) -> str | None:
        return None if sample.concept is None else f"{names.get(sample.concept) or 'concept'} {sample.concept}"

    panels: list[Panel] = [("Accuracy", 2.4, lambda axes: _draw_accuracy(axes, findings))] * bool(findings.accuracy)
    panels += _lanes("Concept in force", findings, concept)
    for name in list(dict.fromkeys(name for sample in findings.samples for name in sample.context))[:MAX_CONTEXTS]:
        panels += _lanes(f"Context: {_short(name)}", findings, _context_reader(name), "#8793a3")
    return _over_time(findings, panels)


def resources(findings: Findings) -> Markup | None:
    def line(values: list[Any], top: float) -> Callable[[Axes], None]:
        def draw(axes: Axes) -> None:
            axes.plot(
                [findings.place(sample) for sample in findings.samples], values, color=COLOURS[0], marker=".", ms=2
            )
            axes.set_ylim(0, 1.05 * top)

        return draw

    samples, budget = findings.samples, findings.memory["budget"] / 1024
    panels = _lanes("Strategy", findings, lambda sample: sample.strategy)
    if any(sample.battery is not None for sample in samples):
        panels.append(("Battery, %", 1.2, line([sample.battery for sample in samples], 100)))
    used = [sample.memory / 1024 for sample in samples]
    panels.append((f"The learner's memory, of {budget:,.0f} KiB", 1.2, line(used, max([budget, *used]))))
    return _over_time(findings, panels)


def features(findings: Findings) -> Markup | None:
    shown = list(findings.influence.items())[:MAX_BARS]
    if not shown:
        return None
    with _styled():
        figure = Figure((4.6, 0.6 + 0.32 * len(shown)))
        axes = figure.add_subplot()
        axes.barh(range(len(shown)), [share for _, share in shown], color=COLOURS[0])
        axes.set_yticks(range(len(shown)), [_short(name) for name, _ in shown])
        axes.invert_yaxis()
        axes.set_xlim(left=0)
        axes.xaxis.set_major_formatter(PercentFormatter(1))
        return _svg(figure)


def _draw_accuracy(axes: Axes, findings: Findings) -> None:
    places = [place for place, _ in findings.accuracy]
    for index, (name, colour, width) in enumerate(_SERIES):
        shares: list[Any] = [each[index] for _, each in findings.accuracy]
        marker = "o" if len(places) < 10 else None
        axes.plot(places, shares, color=colour, linewidth=width, label=name, marker=marker, zorder=5 - index)
    axes.set_ylim(0, 1.02)
    axes.yaxis.set_major_formatter(PercentFormatter(1))
    axes.grid(axis="y", color="#e8ebef")
    axes.legend(loc="lower right", ncols=3, frameon=False)


def _context_reader(name: str) -> Callable[[Sample], str | None]:
    return lambda sample: sample.context.get(name)


def _lanes(title: str, findings: Findings, read: Callable[[Sample], str | None], colour: str = "") -> list[Panel]:
    """A lane for each of the commonest values, filled while it holds. No panel if there is no value."""
    values = [read(sample) for sample in findings.samples]
    counts = Counter(value for value in values if value is not None)
    common = dict(counts.most_common(MAX_LANES))
    lanes: dict[str, list[tuple[float, float]]] = {value: [] for value in counts if value in common}
    ends = [findings.place(sample) for sample in findings.samples]
    starts = [0.0 if findings.is_replay else min(ends, default=0) - 1, *ends[:-1]]
    if not findings.is_replay:  # even thinned samples are closer than this; beyond it the agent was off
        starts = [max(start, end - 1800) for start, end in zip(starts, ends, strict=False)]
    for value, start, end in zip(values, starts, ends, strict=False):
        if value in lanes and (bars := lanes[value]) and bars[-1][1] == start:
            bars[-1] = bars[-1][0], end
        elif value in lanes:
            lanes[value].append((start, end))

    def draw(axes: Axes) -> None:
        for index, bars in enumerate(lanes.values()):
            fill = colour or COLOURS[(index + 2) % len(COLOURS)]
            axes.broken_barh([(start, end - start) for start, end in bars], (index - 0.4, 0.8), facecolor=fill)
        axes.set_yticks(range(len(lanes)), [_short(value) for value in lanes])
        axes.set_ylim(len(lanes) - 0.4, -0.6)

    title += f" (the commonest {len(lanes)} of {len(counts):,})" * (len(counts) > len(lanes))
    return [(title, 0.24 * len(lanes), draw)] if lanes else []


def _over_time(findings: Findings, panels: list[Panel]) -> Markup | None:
    if not (panels and findings.samples):
        return None
    heights = [height for _, height, _ in panels]
    with _styled():
        figure = Figure((9.6, sum(heights) + 0.4 * len(panels) + 0.4))
        column = figure.subplots(len(panels), sharex=True, squeeze=False, height_ratios=heights)[:, 0]
        for axes, (title, _, draw) in zip(column, panels, strict=True):
            axes.set_title(title)
            draw(axes)
        first, last = findings.place(findings.samples[0]), findings.place(findings.samples[-1])
        axes.set_xlim(0 if findings.is_replay else first - 1, last)
        axes.xaxis.set_major_locator(MaxNLocator(6, integer=True))
        if findings.is_replay:
            axes.set_xlabel("row")
            axes.xaxis.set_major_formatter("{x:,.0f}")
        else:
            form = "%H:%M:%S" if last - first < 3600 else "%d %b %H:%M"
            axes.xaxis.set_major_formatter(lambda epoch, _: datetime.fromtimestamp(epoch).strftime(form))
        return _svg(figure)


@contextmanager
def _styled() -> Iterator[None]:
    with matplotlib.rc_context(_STYLE), warnings.catch_warnings():
        warnings.filterwarnings("ignore", "Glyph .* missing")
        yield


def _svg(figure: Figure) -> Markup:
    drawing = io.StringIO()
    figure.savefig(drawing, format="svg", metadata=dict.fromkeys(("Creator", "Date", "Format", "Type")))
    text = drawing.getvalue()
    return Markup(text[text.index("<svg") :])


def _short(name: str) -> str:
    name = printable(name)
    return name if len(name) <= _LONGEST_NAME else f"{name[:8]}…{name[9 - _LONGEST_NAME :]}"
