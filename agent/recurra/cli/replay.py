"""Plays a recorded file through the agent's pipeline: each row is predicted, then learned.

Reads CSV, JSON lines and ARFF, gzipped or not. Without --label it only describes the file.
"""

import signal
import time
from argparse import ArgumentParser, ArgumentTypeError, Namespace
from collections import Counter
from collections.abc import Iterator, Sequence
from contextlib import ExitStack, contextmanager
from typing import Any

from recurra.cli import INTERRUPTED
from recurra.cli.evaluating import add_evaluation_flags, evaluation_rows, study_of
from recurra.cli.options import add_model_flags, model_settings
from recurra.cli.progress import ProgressBar
from recurra.cli.scores import score_rows
from recurra.evaluation.gauges import RamHours
from recurra.evaluation.replay import Replay
from recurra.formats.recording import FileError, Recording
from recurra.formats.screen import Screen
from recurra.formats.source import Reject
from recurra.pipeline.encoding import to_json
from recurra.pipeline.flow import Pipeline
from recurra.pipeline.settings import HOUR, WEEKDAY, Settings
from recurra.support.display import counted, listed, size, table
from recurra.support.log import say

_LINES_BETWEEN_UPDATES = 256


def add_arguments(parser: ArgumentParser) -> None:
    parser.add_argument("file", metavar="FILE", help="the recording; - for stdin")
    parser.add_argument("--json", action="store_true", help="print the result as one JSON object")
    add_replay_flags(parser)
    add_evaluation_flags(parser)


def add_replay_flags(parser: ArgumentParser) -> None:
    parser.add_argument("--label", metavar="COLUMN", help="the column with the truth")
    parser.add_argument("--label-share", metavar="SHARE", type=_share, default=1.0, help="learn this share of labels")
    parser.add_argument("--label-delay", metavar="ROWS", type=_rows, default=0, help="give each label this late")
    parser.add_argument("--config", metavar="FILE", help="take the model's settings, but not its state, from a config")
    add_model_flags(parser)
    add_reading_flags(parser)


def add_reading_flags(parser: ArgumentParser) -> None:
    reading = parser.add_argument_group("reading the file")
    reading.add_argument("--missing", metavar="VALUE", action="append", help="a cell that means no value; repeatable")
    reading.add_argument("--encoding", metavar="NAME", default="utf-8", help="such as cp1252 (default: utf-8)")
    order = reading.add_mutually_exclusive_group()
    order.add_argument("--day-first", action="store_const", const=True, help="03/04 is 3 April")
    order.add_argument("--month-first", action="store_const", const=False, dest="day_first", help="03/04 is March 4")
    reading.add_argument("--decimal", metavar="MARK", choices=(".", ","), help="the decimal mark: . or ,")


def replay_settings(args: Namespace) -> Settings:
    config = None
    if args.config:
        from recurra.config import load_config

        config = load_config(args.config)
    return model_settings(args, config)


def replay_of(args: Namespace, pipeline: Pipeline) -> Replay:
    return Replay(pipeline, args.label_share, args.label_delay, pipeline.model.seed)


def run(args: Namespace) -> int:
    settings = replay_settings(args)
    if args.label is None or args.state is None:
        if args.state is not None:
            say("without --label the file is only described, and the state is not used")
        report = _evaluate(args, Pipeline(settings.new_model(), settings))
    else:
        from recurra.service.agent import Agent

        with Agent(args.state, settings) as agent:
            agent.save_on_exit = False  # a file that fails half-way will be played again, so it leaves no trace
            if agent.pipeline.frozen:
                raise ValueError(f"learning is frozen; `recurra unfreeze --state {args.state}` resumes it")
            report = _evaluate(args, Pipeline(agent.pipeline.model, agent.pipeline.settings), agent.pipeline.screen)
            agent.labels.forbid_undo()
            agent.save()
    print(to_json(report) if args.json else _in_words(report, args))
    return INTERRUPTED if report["interrupted"] else 0


def _evaluate(args: Namespace, pipeline: Pipeline, live: Screen | None = None) -> dict[str, Any]:
    return play(args, study_of(args, pipeline) or replay_of(args, pipeline), live)


def open_recording(args: Namespace, settings: Settings, reject: Reject, true_concept: Sequence[str] = ()) -> Recording:
    # An export of `recurra labels` calls its time "time".
    return Recording(
        args.file,
        label=args.label,
        time=settings.time or ("time" if settings.clock_context else None),
        ignore=[name for name in args.ignore or () if name],  # a name that was saved need not be in this file
        context=settings.context or (),
        true_concept=true_concept,
        text=settings.text or (),
        missing=args.missing or (),
        encoding=args.encoding,
        day_first=args.day_first,
        decimal=args.decimal,
        reject=reject,
    )


@contextmanager
def naming_file(path: str) -> Iterator[None]:
    try:
        yield
    except FileError as error:
        raise FileError(str(error) if f" {path}:" in str(error) else f"{path}: {error}") from None


def play(args: Namespace, replay: Replay, live: Screen | None = None) -> dict[str, Any]:
    """`live` reads the stream that will continue this file."""
    pipeline, settings = replay.pipeline, replay.pipeline.settings
    recording = open_recording(args, settings, pipeline.reject, replay.true_concept)
    started = time.perf_counter()
    memory = RamHours(started)
    with naming_file(args.file):
        finished = _feed(recording, replay, memory)
    seconds = time.perf_counter() - started
    if live:
        live.adopt(recording.layout)
    scores = replay.scores.summary()
    if finished and args.label is not None and not scores["scored"]:
        if replay.labels_given:
            raise FileError(f"{args.file}: no labelled row was held out; give --holdout a shorter period")
        raise FileError(f"{args.file}: no row that could be read has a label in {args.label!r}")
    model = pipeline.model
    return {
        "rows": replay.rows,
        "rejected": pipeline.rejected,
        "labels_learned": replay.labels_given,
        **scores,
        "features": {name: kind for name, kind in model.features().items() if name not in (HOUR, WEEKDAY)},
        "context": model.context,
        "left_out": recording.left_out,
        "concepts": len(model.concepts()),
        "events": replay.events,
        "memory": {"used": model.memory_used, "budget": model.budget},
        **replay.findings(),
        "ram_hours": memory.total,
        "seconds": seconds,
        "rows_per_second": replay.rows / seconds,
        "interrupted": not finished,
    }


def _feed(recording: Recording, replay: Replay, memory: RamHours) -> bool:
    """Returns False if a signal ended the replay early."""
    finished = True
    with ExitStack() as stack:
        stack.callback(signal.signal, signal.SIGTERM, signal.signal(signal.SIGTERM, signal.default_int_handler))
        stack.enter_context(recording)
        bar = stack.enter_context(ProgressBar(recording.progress))
        try:
            # Each call into the model is whole, so an interruption between two leaves it fit to save.
            while replay.take(recording, _LINES_BETWEEN_UPDATES):
                bar.update(replay.rows)
                memory.add(time.perf_counter(), replay.pipeline.model.memory_used)
        except KeyboardInterrupt:
            finished = False
    replay.finish()
    memory.add(time.perf_counter(), replay.pipeline.model.memory_used)
    return finished


def _in_words(report: dict[str, Any], args: Namespace) -> str:
    rejected = f", and {report['rejected']:,} rejected" if report["rejected"] else ""
    lines = [("rows", f"{report['rows']:,}{rejected}{' (interrupted)' if report['interrupted'] else ''}")]
    for kind in Counter(report["features"].values()):
        names = [name for name, its_kind in report["features"].items() if its_kind == kind]
        lines.append(({"number": "numbers", "category": "categories"}.get(kind, kind), listed(names)))
    if report["context"]:
        lines.append(("context", listed(report["context"])))
    if report["left_out"]:
        lines.append(("left out", listed(f"{name} ({why})" for name, why in report["left_out"].items())))
    if args.label is None:
        return table(lines) + "\nName the column with the truth, with --label, to learn and score it."
    events, memory = report["events"], report["memory"]
    late = f", each {counted(args.label_delay, 'row')} late" if args.label_delay else ""
    lines += [
        ("labels", f"{report['labels_learned']:,} learned{late}"),
        *score_rows(report),
        *evaluation_rows(report),
        ("concepts", f"{report['concepts']}, with {counted(events['concept_recalled'], 'recall')}"),
        ("memory", f"{size(memory['used'])} of {size(memory['budget'])}, {report['ram_hours']:.1e} RAM-hours"),
        ("speed", f"{report['rows_per_second']:,.0f} rows a second"),
    ]
    if args.state:
        lines.append(("saved in", args.state))
    return table(lines)


def _share(text: str) -> float:
    try:
        share = float(text[:-1]) / 100 if text.endswith("%") else float(text)
    except ValueError:
        share = -1
    if not 0 <= share <= 1:
        raise ArgumentTypeError(f"{text!r} is not a share from 0 to 1, such as 0.05 or 5%")
    return share


def _rows(text: str) -> int:
    if not (text.isascii() and text.isdigit()):
        raise ArgumentTypeError(f"{text!r} is not a count of rows")
    return int(text)
