"""The evaluation flags of `replay`, and their lines in its report."""

from argparse import ArgumentParser, ArgumentTypeError, Namespace
from typing import Any

from recurra.evaluation.replay import Replay
from recurra.pipeline.flow import Pipeline
from recurra.support.display import counted, percent

MAX_WINDOW = 10_000_000


def add_evaluation_flags(parser: ArgumentParser) -> None:
    group = parser.add_argument_group("evaluation")
    recent = group.add_mutually_exclusive_group()
    recent.add_argument("--window", metavar="ROWS", type=_window, help="also follow the accuracy over the last rows")
    recent.add_argument("--fading", metavar="FACTOR", type=_fading, help="or with a fading factor, such as 0.999")
    group.add_argument(
        "--holdout", metavar="N/M", type=_holdout, help="of every M rows, score the last N and learn only the others"
    )
    group.add_argument("--true-concept", metavar="COLUMN", help="score the tracking of concepts against this column")


def study_of(args: Namespace, pipeline: Pipeline) -> Replay | None:
    """None if no flag asks for one."""
    column = args.true_concept and args.true_concept.strip()
    asked = {"window": args.window, "fading": args.fading, "holdout": args.holdout, "true_concept": column}
    if not any(asked.values()):
        return None
    if args.label is None:
        raise ValueError("the evaluation flags need --label")
    if column and column in (args.label, pipeline.settings.time, *(args.ignore or ())):
        raise ValueError(f"--true-concept {column!r} cannot also be the label, the time or ignored; it is no feature")
    from recurra.evaluation.study import Study

    return Study(pipeline, args.label_share, args.label_delay, **asked)


def evaluation_rows(report: dict[str, Any]) -> list[tuple[str, str]]:
    lines = []
    if report["kappa_temporal"] is not None:
        lines.append(("kappa-temporal", f"{report['kappa_temporal']:.3f}"))
    if recent := report.get("recent"):
        span = f"over {counted(recent['window'], 'row')}" if recent["window"] else f"fading by {recent['fading']}"
        lines.append(("at the end", f"{percent(recent['accuracy'])}, {span}"))
    if holdout := report.get("holdout"):
        last = f"; the last test gave {percent(holdout['curve'][-1][1])}" if holdout["curve"] else ""
        lines.append(("holdout", f"{holdout['tested']:,} of every {counted(holdout['period'], 'row')}{last}"))
    if (found := report.get("tracking")) and found["true_concepts"]:
        delay = f", after {found['mean_delay']:,.0f} rows on average" if found["detected"] else ""
        alarms = counted(found["false_alarms"], "false alarm")
        lines.append(("changes", f"{found['detected']:,} of {found['changes']:,} detected{delay}; {alarms}"))
        lines.append(("told apart", f"F1 {found['concept_f1']:.2f} over {counted(found['true_concepts'], 'concept')}"))
    return lines


def _window(text: str) -> int:
    if not (text.isascii() and text.isdigit() and 1 <= int(text) <= MAX_WINDOW):
        raise ArgumentTypeError(f"{text!r} is not a count of rows from 1 to {MAX_WINDOW:,}")
    return int(text)


def _fading(text: str) -> float:
    if not (text.replace(".", "", 1).isdecimal() and 0 < float(text) <= 1):
        raise ArgumentTypeError(f"{text!r} is not a factor above 0 and at most 1, such as 0.999")
    return float(text)


def _holdout(text: str) -> tuple[int, int]:
    tested, _, period = text.partition("/")
    if not (tested.isdecimal() and period.isdecimal() and 0 < int(tested) < int(period)):
        raise ArgumentTypeError(f"{text!r} is not rows to test / rows in a period, such as 200/1000")
    return int(tested), int(period)
