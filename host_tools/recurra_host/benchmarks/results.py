"""A section's tables, and the verdicts that are drawn from their columns."""

import math
from collections import defaultdict
from collections.abc import Iterable, Sequence
from statistics import fmean, geometric_mean
from typing import Any, NamedTuple

from recurra_host.markdown import markdown_table

MISSING = math.nan  # a figure that could not be measured; every ratio of it is missing too

Cell = str | float


class Measure(NamedTuple):
    """A column of ratios that the summary follows."""

    name: str
    heading: str = "Ratio"
    target: float | None = None
    is_cost: bool = False  # lower is better
    is_lead: bool = False  # no ratio, but points of accuracy; its target is for the mean

    def show(self, figure: float) -> str:
        return f"{figure:+.2f}" if self.is_lead else f"{show(figure)}x"

    def standing(self, figure: float) -> float:
        """At least 1 if the target is met or, with no target, if the baseline is matched."""
        share = figure / (self.target or 1)
        return 1 / share if self.is_cost else share


class Table(NamedTuple):
    title: str
    columns: Sequence[str | Measure]
    rows: Sequence[Sequence[Cell]]  # the first cell names the case
    note: str = ""

    def headings(self) -> list[str]:
        return [column if isinstance(column, str) else column.heading for column in self.columns]

    def as_markdown(self) -> str:
        lines = [list(map(_show_cell, self.columns, row)) for row in self.rows]
        return "\n\n".join(filter(None, [f"### {self.title}", markdown_table([self.headings(), *lines]), self.note]))

    def as_json(self) -> dict[str, Any]:
        rows = [[None if _is_missing(cell) else cell for cell in row] for row in self.rows]
        return {"title": self.title, "columns": self.headings(), "rows": rows, "note": self.note}


def show(number: float) -> str:
    """Three significant digits, or all the whole ones."""
    return f"{number:,.0f}" if isinstance(number, int) or abs(number) >= 99.95 else f"{number:#.3g}"


def means(name: str, rows: Sequence[Sequence[Cell]]) -> list[Cell]:
    """One more row, with the mean of each column."""
    return [name, *(fmean(map(float, column)) for column in list(zip(*rows, strict=True))[1:])]


def summarise(tables: Iterable[Table]) -> list[Table]:
    """The targets with their verdicts, and then every ratio's worst case."""
    targets, ratios = [], []
    for measure, figures in _figures_by_measure(tables).items():
        worst, case = (max if measure.is_cost else min)(figures)
        mean = (fmean if measure.is_lead else geometric_mean)([figure for figure, _ in figures])
        bound = "at most" if measure.is_cost else "at least"
        target = "none" if measure.target is None else f"{bound} {measure.target:.3g}"
        row = [measure.name, target, measure.show(mean), measure.show(worst), case]
        if measure.target is not None:
            targets.append([*row, _verdict(measure, mean, worst)])
        if not measure.is_lead:
            ratios.append((measure.standing(worst), row))
    columns = ["Measure", "Target", "Mean", "Worst", "Worst case"]
    order = "Ordered by how far the worst case is from its target or, with none, from its baseline."
    summary = [
        Table("Targets", [*columns, "Verdict"], targets, "Means of ratios are geometric."),
        Table("The worst ratios first", columns, [row for _, row in sorted(ratios)], order),
    ]
    return [table for table in summary if table.rows]


def _figures_by_measure(tables: Iterable[Table]) -> dict[Measure, list[tuple[float, str]]]:
    figures = defaultdict(list)
    for table in tables:
        for row in table.rows:
            for column, cell in zip(table.columns, row, strict=True):
                if isinstance(column, Measure) and not _is_missing(cell):
                    figures[column].append((float(cell), str(row[0])))
    return figures


def _verdict(measure: Measure, mean: float, worst: float) -> str:
    if measure.standing(mean) < 1:
        return "missed"
    return "met" if measure.is_lead or measure.standing(worst) >= 1 else "met by the mean, missed by the worst"


def _show_cell(column: str | Measure, cell: Cell) -> str:
    if isinstance(cell, str):
        return cell
    return "-" if _is_missing(cell) else show(cell) if isinstance(column, str) else column.show(cell)


def _is_missing(cell: Cell) -> bool:
    return isinstance(cell, float) and math.isnan(cell)
