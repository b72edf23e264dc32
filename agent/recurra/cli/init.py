"""Writes a config that follows a log as it grows, and a state folder beside it. With --label, the log trains the model.

recurra init office.csv --label occupied --time date
recurra run --config office.toml
"""

import os
import shlex
import shutil
import tomllib
from argparse import ArgumentParser, Namespace

from recurra.cli import replay
from recurra.cli.draft import Log, draft, examine
from recurra.cli.options import add_model_flags, model_settings, state_folder
from recurra.config import Config
from recurra.formats.layout import Layout
from recurra.formats.names import found
from recurra.formats.recording import FileError
from recurra.pipeline.settings import Settings
from recurra.service.agent import Agent
from recurra.support.log import printable, say


def add_arguments(parser: ArgumentParser) -> None:
    parser.add_argument("file", metavar="FILE", help="the log, or a sample of it")
    parser.add_argument("--label", metavar="COLUMN", help="the column with the truth (default: label, if there is one)")
    parser.add_argument("-o", "--output", metavar="FILE", help="the config (default: the log's name with .toml, here)")
    add_model_flags(parser)
    replay.add_reading_flags(parser)


def run(args: Namespace) -> int:
    if args.file == "-" or (os.path.exists(args.file) and not os.path.isfile(args.file)):
        raise ValueError("the sample must be a file")
    output = args.output or os.path.splitext(os.path.basename(args.file).removesuffix(".gz"))[0] + ".toml"
    with replay.naming_file(args.file):
        with replay.open_recording(args, model_settings(args), lambda line, reason: None) as recording:
            layout = recording.layout
            if next(iter(recording), None) is None:
                raise FileError("it has no row that can be read")
        log = examine(args.file, args.encoding, layout)
    _spell_as_in_log(args, layout)
    settings = model_settings(args)
    settings.new_model()
    text = draft(log, settings, args.label, args.state and os.path.abspath(args.state))
    args.state = state_folder(Config.read(tomllib.loads(text)), output)
    for path in (output, args.state):
        if os.path.lexists(path):
            raise ValueError(
                f"{path} exists already; name another place with {'--output' if path == output else '--state'}"
            )
    with open(output, "x", encoding="utf-8") as file:
        file.write(text)
    try:
        status = _start_state(args, settings, layout)
    except BaseException:  # so that the corrected command can simply be run again
        os.remove(output)
        shutil.rmtree(args.state, ignore_errors=True)
        raise
    _say_what_is_next(output, log)
    return status


def _spell_as_in_log(args: Namespace, layout: Layout) -> None:
    """A recording's columns are found in any letter case, but a live row's fields are not."""
    names = list(layout.columns)
    for flag in ("context", "text", "ignore"):
        setattr(args, flag, [(found([name], names) or [name])[0] for name in getattr(args, flag) or ()])
    args.label = next(iter(found([args.label or "label"], names)), args.label)
    if layout.time:
        args.time = ",".join(layout.time.names)


def _start_state(args: Namespace, settings: Settings, layout: Layout) -> int:
    """The state also remembers how the log is read: its units, its decimal mark and what stands for a missing value."""
    if args.label is not None:
        replay.add_arguments(parser := ArgumentParser())  # for the defaults of the flags that only it has
        return replay.run(parser.parse_args(["--", args.file], args))
    with Agent(args.state, settings) as agent:
        agent.pipeline.screen.adopt(layout)
        agent.save()
    return 0


def _say_what_is_next(output: str, log: Log) -> None:
    if log.cannot_follow:
        say(f"{log.cannot_follow}, so the config reads JSON lines with the same names from stdin")
    line = "line on stdin" if log.cannot_follow else "line added to the log"
    config = printable(shlex.quote(output))
    print(
        f"wrote {config}. Next:\n"
        f"  recurra run --config {config}    answers each {line}\n"
        f"  recurra ui --config {config}     serves a page for labelling"
    )
