"""`recurra-host COMMAND`: the tools that run on a workstation."""

import argparse
import sys
from importlib import import_module

from recurra.cli import INTERRUPTED
from recurra.support.log import explain, say

COMMANDS = {
    "board": ("board", "install the firmware on a MicroPython board"),
    "report": ("report", "one HTML page on a recording, or on a device's state"),
    "compare": ("compare", "rank the learners and a few budgets on a recording"),
    "experiment": ("experiments", "test one of the thesis's hypotheses, h1 to h6"),
    "fleet": ("fleet", "`fleet status HOST...`: one table of the deployed agents"),
    "bench": ("benchmarks.command", "measure accuracy, speed and size, beside MOA, River and Vowpal Wabbit"),
    "fuzz": ("fuzzing.sanitised", "fuzz the summary and state decoders under AddressSanitizer"),
    "wheels": ("wheels", "cross-build the agent for x86-64 and ARM"),
}


def main() -> None:
    listing = "\n".join(f"  {name:12}{purpose}" for name, (_, purpose) in COMMANDS.items())
    parser = argparse.ArgumentParser(
        "recurra-host", epilog=f"commands:\n{listing}", formatter_class=argparse.RawDescriptionHelpFormatter
    )
    parser.add_argument("command", choices=COMMANDS, metavar="COMMAND", help="each has its own --help")
    module, _ = COMMANDS[parser.parse_args(sys.argv[1:2]).command]
    try:
        import_module(f"recurra_host.{module}").main(sys.argv[2:])
    except KeyboardInterrupt:
        sys.exit(INTERRUPTED)
    except ModuleNotFoundError as error:
        sys.exit(f"recurra-host: {error}; the host tools need: pip install 'recurra[host]'")
    except (ValueError, OSError) as error:
        say(explain(error))
        sys.exit(1)
