"""The `recurra` command. Each subcommand is a module with `add_arguments` and `run`, imported only when used."""

import argparse
import io
import os
import sys
from functools import partial
from importlib import import_module

from recurra.log import explain, say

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

# Left to find the width itself, argparse imports shutil and three compression libraries.
_FORMATTER = partial(argparse.RawDescriptionHelpFormatter, width=100, max_help_position=28)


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
    command = import_module(f"recurra.cli.{argv[0]}")
    parser = argparse.ArgumentParser(f"recurra {argv[0]}", description=command.__doc__, formatter_class=_FORMATTER)
    command.add_arguments(parser)
    return command.run(parser.parse_args(argv[1:])) or 0


def _overview(argv: list[str]) -> int:
    parser = argparse.ArgumentParser(
        "recurra",
        description="Classifies a live sensor stream, and recalls its models when conditions come back.",
        epilog="`recurra COMMAND --help` says more.",
        formatter_class=_FORMATTER,
    )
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
