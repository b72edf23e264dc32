"""An experiment's figures, as a table and as a plot."""

from collections.abc import Sequence
from pathlib import Path
from statistics import mean, stdev

from recurra_host.markdown import markdown_table


class Panel:
    """One measure, for each variant under each condition. `leads` are the pairs of variants that the claim compares."""

    def __init__(self, title: str, *leads: tuple[str, str]) -> None:
        self.title, self.leads = title, leads
        self.cells: dict[str, dict[str, list[float]]] = {}

    def add(self, condition: str, variant: str, value: float) -> None:
        """Seeds must come in the same order for every variant."""
        self.cells.setdefault(condition, {}).setdefault(variant, []).append(value)

    @property
    def variants(self) -> list[str]:
        return list(next(iter(self.cells.values())))


def margin(values: Sequence[float]) -> float:
    return float(2 * stdev(values) / len(values) ** 0.5)


def as_table(panel: Panel) -> str:
    """In Markdown."""
    lines = [[panel.title, *panel.variants, *(f"Lead of {ahead} over {behind}" for ahead, behind in panel.leads)]]
    for condition, cells in panel.cells.items():
        leads = [[a - b for a, b in zip(cells[one], cells[other], strict=True)] for one, other in panel.leads]
        means = [f"{mean(values):.1f}" for values in cells.values()]
        lines.append([condition, *means, *(f"{mean(lead):+.1f} ± {margin(lead):.1f}" for lead in leads)])
    return markdown_table(lines)


def save_plot(title: str, panels: Sequence[Panel], path: Path) -> None:
    from matplotlib.figure import Figure

    heights = [len(panel.cells) + 1.5 for panel in panels]
    figure = Figure(figsize=(8, 0.5 + 0.42 * sum(heights)), layout="constrained")
    figure.suptitle(title)
    for axes, panel in zip(
        figure.subplots(len(panels), squeeze=False, height_ratios=heights).flat, panels, strict=True
    ):
        for index, variant in enumerate(panel.variants):
            values = [cells[variant] for cells in panel.cells.values()]
            places = [place + 0.6 * ((index + 0.5) / len(panel.variants) - 0.5) for place in range(len(values))]
            axes.errorbar([*map(mean, values)], places, xerr=[*map(margin, values)], fmt="osD^vP"[index], label=variant)
        axes.set_yticks(range(len(panel.cells)), list(panel.cells))
        axes.set_ylim(len(panel.cells) - 0.5, -0.5)
        axes.set_xlabel(panel.title)
        axes.grid(axis="x", alpha=0.3)
        axes.legend(loc="center left", bbox_to_anchor=(1, 0.5), frameon=False)
    figure.savefig(path, dpi=80)
