"""The `recurra` command. Each subcommand is a module with `add_arguments` and `run`, imported only when used."""

import io
import os
import sys
from types import ModuleType, SimpleNamespace
from typing import TYPE_CHECKING

from recurra.support.lasting import lasting
from recurra.support.log import explain, say

if TYPE_CHECKING:
    from argparse import ArgumentParser

COMMANDS = {
    "demo": "watch the learner recall a simulated room's seasons",
    "run": "classify a live stream: JSON lines on stdin, or the sources of a config",
    "replay": "score a recorded file, beside simple baselines",
    "init": "write a config from a sample log",
    "check": "validate a config, and show a reading from each source",
    "status": "show how the running agent is doing",
    "label": "tell the agent what was true",
    "ui": "serve a page for labelling from a phone",
    "labels": "export the labelled rows that are kept",
    "concepts": "list, name, pin and forget concepts",
    "freeze": "stop learning",
    "unfreeze": "resume learning",
    "peers": "show the devices whose models this one borrows",
    "keygen": "make a fleet key, for sync between devices",
    "export": "write this device's summary to a file",
    "import": "take another device's summary from a file",
}
INTERRUPTED = 130


def main(argv: list[str] | None = None) -> int:
    _fill_closed_streams()
    try:
        status = _dispatch(sys.argv[1:] if argv is None else argv)
        sys.stdout.flush()
    except KeyboardInterrupt:
        return INTERRUPTED
    except BrokenPipeError:
        status = 0
    except (ValueError, OSError) as error:
        say(explain(error))
        status = 1
    except MemoryError:
        say("there is not enough memory; try a smaller --budget")
        status = 1
    except ModuleNotFoundError as error:
        say(f"the installation is incomplete: {error}")
        status = 1
    _finish_stdout()
    return status


def _dispatch(argv: list[str]) -> int:
    if not argv or argv[0] not in COMMANDS:
        return _overview(argv)
    with lasting():
        command = __import__(f"recurra.cli.{argv[0]}", fromlist=["run"])  # importlib would bring `warnings`
    plain = hasattr(command, "plain_arguments") and command.plain_arguments(argv[1:])
    return command.run(plain or _arguments(command, argv)) or 0


def _arguments(command: ModuleType, argv: list[str]) -> SimpleNamespace:
    """Nothing of argparse outlives this, so `run` can give back its memory."""
    parser = _parser(f"recurra {argv[0]}", command.__doc__)
    command.add_arguments(parser)
    return parser.parse_args(argv[1:], SimpleNamespace())


def _parser(name: str, description: str | None) -> "ArgumentParser":
    import argparse

    def formatter(prog: str) -> argparse.HelpFormatter:
        # Left to find the width itself, argparse imports shutil and three compression libraries.
        return argparse.RawDescriptionHelpFormatter(prog, width=100, max_help_position=28)

    return argparse.ArgumentParser(name, description=description, formatter_class=formatter)


def _overview(argv: list[str]) -> int:
    parser = _parser("recurra", "Classifies a live sensor stream, and recalls its models when conditions come back.")
    parser.epilog = "`recurra COMMAND --help` says more."
    parser.add_argument("--version", action="store_true", help="show the version and exit")
    commands = parser.add_subparsers(title="commands", metavar="COMMAND")
    for name, summary in COMMANDS.items():
        commands.add_parser(name, help=summary)
    if parser.parse_args(argv).version:
        from importlib.metadata import version

        print("recurra", version("recurra"))
    else:
        parser.print_help()
    return 0


def _fill_closed_streams() -> None:
    """Otherwise the next file to be opened, perhaps the model's, would take a closed stream's place."""
    while (descriptor := os.open(os.devnull, os.O_RDWR)) <= 2:
        pass
    os.close(descriptor)
    if sys.stdout is None:
        sys.stdout = open(os.devnull, "w")  # type: ignore[unreachable,unused-ignore]  # noqa: SIM115
    elif isinstance(sys.stdout, io.TextIOWrapper):
        sys.stdout.reconfigure(errors="backslashreplace")


def _finish_stdout() -> None:
    """Python would try a broken stdout again as it exits, and print a traceback."""
    try:
        sys.stdout.flush()
    except OSError:
        os.dup2(os.open(os.devnull, os.O_WRONLY), 1)
