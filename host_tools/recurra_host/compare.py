"""Ranks the learners, and a few memory budgets, on a recording of your own.

recurra-host compare office.csv --label occupied --time date --label-share 5%
"""

import argparse
import os
from typing import Any

from recurra.classifier import checked_budget
from recurra.cli.replay import add_replay_flags, play, replay_of, replay_settings
from recurra.core.learners.options import LEARNERS
from recurra.formats.recording import FileError
from recurra.pipeline.encoding import to_json
from recurra.pipeline.flow import Pipeline
from recurra.support.display import counted, percent, size, table

BUDGETS = ("128KiB", "512KiB", "2MiB", "8MiB")


def main(argv: list[str]) -> None:
    parser = argparse.ArgumentParser(
        "recurra-host compare", description=__doc__, formatter_class=argparse.RawDescriptionHelpFormatter
    )
    parser.add_argument("file", metavar="FILE", help="the recording")
    parser.add_argument("--budgets", metavar="SIZE", nargs="+", default=BUDGETS, help=f"(default: {' '.join(BUDGETS)})")
    parser.add_argument("--json", action="store_true", help="print the ranking as a JSON list")
    add_replay_flags(parser)
    args = parser.parse_args(argv)
    if args.label is None:
        parser.error("name the column with the truth, with --label")
    if args.state is not None:
        parser.error("every learner starts afresh, so --state cannot be used")
    if args.file == "-" or (os.path.exists(args.file) and not os.path.isfile(args.file)):
        parser.error("the recording is read many times, so it must be a file")
    ranking = rank(args)
    print(to_json(ranking) if args.json else _in_words(ranking))


def rank(args: argparse.Namespace) -> list[dict[str, Any]]:
    """Every learner at the chosen budget, and the chosen learner at every budget. Of equals, the smaller leads."""
    settings = replay_settings(args)
    chosen = settings.new_model()
    others = () if chosen.text else LEARNERS  # only the default one reads text
    trials = [(learner, chosen.budget) for learner in (chosen.learner, *others)]
    trials += [(chosen.learner, checked_budget(budget)) for budget in args.budgets]
    results: list[dict[str, Any]] = []
    for learner, budget in dict.fromkeys(trials):
        trial = settings._replace(learner=learner, budget=budget)
        try:
            result = play(args, replay_of(args, Pipeline(trial.new_model(), trial)))
        except ValueError as error:
            if isinstance(error, FileError) and not results:
                raise
            raise ValueError(f"{learner} at {size(budget)}: {error}") from None
        if result["interrupted"]:
            raise KeyboardInterrupt
        results.append({"learner": learner, "budget": budget, **result})
    # A small budget may reject rows or classes. Those count as wrong, or it would gain by skipping the hard ones.
    most = max(result["scored"] for result in results)
    for result in results:
        result["accuracy"] *= result["scored"] / most
    return sorted(results, key=lambda result: (-result["accuracy"], result["budget"]))


def _in_words(ranking: list[dict[str, Any]]) -> str:
    lines = [("", "learner", "budget", "accuracy", "kappa", "worst recall", "memory", "rejected", "rows a second")]
    lines += [
        (
            str(place),
            result["learner"],
            size(result["budget"]),
            percent(result["accuracy"]),
            "-" if result["kappa"] is None else f"{result['kappa']:.3f}",
            percent(min(result["recall"].values())),
            size(result["memory"]["used"]),
            f"{result['rejected']:,}",
            f"{result['rows_per_second']:,.0f}",
        )
        for place, result in enumerate(ranking, 1)
    ]
    best = ranking[0]
    majority, last = map(percent, best["baselines"].values())
    return (
        f"{table(lines)}\n\n"
        f"On {counted(best['scored'], 'labelled row')}. Baselines: majority {majority}, repeat last label {last}."
    )
