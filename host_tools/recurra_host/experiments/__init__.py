"""Tests one of the thesis's hypotheses over several seeds. Prints tables, and saves a plot."""

import argparse
from pathlib import Path

from recurra_host.experiments import community, recurrence, selection, situation
from recurra_host.experiments.results import as_table, save_plot

HYPOTHESES = {
    "h1": ("Context helps to track recurring concepts", recurrence.context),
    "h2": ("Resource-aware discard uses scarce memory well", recurrence.discard),
    "h3": ("Dynamic feature selection improves the accuracy-memory trade-off", selection.against_none),
    "h4": ("Adaptive selection beats fixed selection when memory is scarce", selection.selectors),
    "h5": ("The community's knowledge improves local accuracy", community.peers),
    "h6": ("The service adapts to the situation", situation.strategies),
}


def main(argv: list[str]) -> None:
    parser = argparse.ArgumentParser("recurra-host experiment", description=__doc__)
    parser.add_argument("hypothesis", choices=HYPOTHESES)
    parser.add_argument("--seeds", metavar="N", type=int, default=5, help="from 2 to 100 (default: 5)")
    parser.add_argument("--plot", metavar="FILE", type=Path, help="PNG, SVG or PDF (default: h1.png and so on)")
    args = parser.parse_args(argv)
    plot = args.plot or Path(f"{args.hypothesis}.png")
    if not 2 <= args.seeds <= 100:
        parser.error("--seeds must be from 2 to 100")
    if plot.suffix.lower() not in (".png", ".svg", ".pdf") or not plot.parent.is_dir():
        parser.error("--plot must name a .png, .svg or .pdf file in a folder that exists")
    claim, experiment = HYPOTHESES[args.hypothesis]
    title = f"{args.hypothesis.upper()}: {claim}"
    panels = experiment(range(args.seeds))
    print(title, *map(as_table, panels), sep="\n\n")
    save_plot(title, panels, plot)
    print(f"\nMeans of {args.seeds} seeds; a lead is paired by seed, ± two standard errors. The plot is in {plot}")
