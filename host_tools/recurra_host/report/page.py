"""The report's HTML. It has no script, and loads nothing."""

from collections import Counter
from collections.abc import Iterable

from recurra.support.display import counted, listed, percent, size
from recurra.ui.markup import Markup, document, tag
from recurra_host.report import charts
from recurra_host.report.findings import LAST_ROWS, Findings

SIGNATURE = "<title>Recurra report"
MAX_CLASSES = 12
OTHERS = "(others)"

_STYLE = """
* { box-sizing: border-box; }
body { max-width: 1000px; margin: auto; padding: 16px; background: #f2f4f7; color: #1c2430; }
body { font: 15px/1.4 system-ui, sans-serif; }
h1 { margin: 0; font-size: 22px; overflow-wrap: anywhere; }
h2 { margin: 0 0 4px; font-size: 15px; }
p, small { margin: 2px 0 8px; color: #5b6675; font-size: 13px; overflow-wrap: anywhere; }
section { margin-bottom: 12px; padding: 12px 16px; border-radius: 12px; background: #fff; overflow-x: auto; }
.figures, .pair { display: grid; gap: 0 12px; grid-template-columns: repeat(auto-fit, minmax(150px, 1fr)); }
.pair { grid-template-columns: repeat(auto-fit, minmax(min(400px, 100%), 1fr)); }
.figures b { display: block; font-size: 24px; }
svg { display: block; width: 100%; height: auto; }
.wide svg { min-width: 640px; }
table { width: 100%; border-collapse: collapse; }
th, td { padding: 5px 10px; text-align: left; border-bottom: 1px solid #e8ebef; }
.matrix td, .matrix tr:first-child th { text-align: right; }
"""


def render(findings: Findings) -> str:
    scores = findings.scores
    figures = {
        f"right, of {scores['scored']:,} rows": percent(scores["accuracy"]),
        "majority class": percent(scores["baselines"]["majority"]),
        "repeat last label": percent(scores["baselines"]["repeat_last"]),
        "concepts stored": len(findings.concepts),
        f"of a {size(findings.memory['budget'])} budget": size(findings.memory["used"]),
    }
    cards = [tag("section", tag("b", figure), tag("small", what)) for what, figure in figures.items()]
    no_trail = tag("p", "Nothing over time yet: an agent keeps samples only while `recurra run` takes rows.")
    shuffling = f"The probability that moves to other classes when one is shuffled, over the last {LAST_ROWS} rows."
    no_battery = all(sample.battery is None for sample in findings.samples)
    return document(
        f"Recurra report: {findings.name}",
        _STYLE,
        tag("h1", findings.name),
        tag("p", " ".join([f"{counted(findings.rows, 'row')}.", *findings.notes])),
        tag("div", *cards, class_="figures"),
        tag("section", charts.accuracy_and_concepts(findings) or no_trail, class_="wide"),
        tag(
            "div",
            _section("Confusion matrix", "Rows are the truth, and columns the prediction.", _confusion(findings)),
            _section("The features that matter", shuffling, charts.features(findings)),
            class_="pair",
        ),
        _section("Concepts", "Each is a model of its own, recalled when its conditions return.", _concepts(findings)),
        _section(
            "Strategy, battery and memory",
            "A replay stays on the full strategy, and reads no battery."
            if findings.is_replay
            else "No battery was found." * no_battery,
            charts.resources(findings),
            "wide",
        ),
    )


def _section(title: str, explanation: str, content: Markup | None, kind: str | None = None) -> Markup:
    body = (tag("p", explanation), content) if content else (tag("p", "Nothing to show yet."),)
    return tag("section", tag("h2", title), *body, class_=kind)


def _line(cell: str, texts: Iterable[object]) -> Markup:
    return tag("tr", *(tag(cell, text) for text in texts))


def _confusion(findings: Findings) -> Markup | None:
    named = {name: name for name in list(findings.scores["support"])[:MAX_CLASSES]}
    counts: Counter[tuple[str, str | None]] = Counter()
    right: Counter[str] = Counter()
    for truth, prediction, count in findings.confusion:
        if len(named) < MAX_CLASSES and prediction is not None:
            named.setdefault(prediction, prediction)
        counts[named.get(truth, OTHERS), prediction and named.get(prediction, OTHERS)] += count
        right[named.get(truth, OTHERS)] += count * (truth == prediction)
    if not counts:
        return None
    columns: list[str | None] = [*named, *(extra for extra in (OTHERS, None) if any(extra in pair for pair in counts))]
    lines = [_line("th", ["", *(column or "(none)" for column in columns), "recall"])]
    for truth in filter(None, columns):
        if total := sum(counts[truth, column] for column in columns):
            cells = [_shaded(counts[truth, column], total, truth == column) for column in columns]
            lines.append(tag("tr", tag("th", truth), *cells, tag("td", percent(right[truth] / total))))
    return tag("table", *lines, class_="matrix")


def _shaded(count: int, total: int, is_right: bool) -> Markup:
    colour = "68 119 170" if is_right else "238 102 119"
    return tag("td", f"{count:,}", style=f"background: rgb({colour} / {0.55 * count / total:.2f})")


def _concepts(findings: Findings) -> Markup | None:
    lines = [
        (
            concept["id"],
            concept["name"] or "",
            f"{concept['labels']:,}",
            percent(concept["accuracy"]),
            listed(f"{name} = {value}" for name, value in concept["context"].items()),
            listed(concept["features"]),
        )
        for concept in findings.concepts
    ]
    header = _line("th", ("id", "name", "labels", "accuracy", "usual context", "main features"))
    return tag("table", header, *(_line("td", line) for line in lines)) if lines else None
