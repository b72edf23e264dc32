"""`recurra-host COMMAND`: the tools that run on a workstation."""

import argparse
import sys
from importlib import import_module

COMMANDS = {
    "footprint": ("benchmarks.footprint", "the agent's memory, CPU and disk writes"),
    "kills": ("benchmarks.kills", "kill an agent at random moments, and count lost labels"),
    "learner": ("benchmarks.learner", "the saver strategy and corrections, on the benchmark streams"),
    "spans": ("benchmarks.spans", "accuracy from a few labelled spans a day"),
    "speed": ("benchmarks.speed", "rows a second, beside MOA's forest"),
}


def main() -> None:
    listing = "\n".join(f"  {name:12}{purpose}" for name, (_, purpose) in COMMANDS.items())
    parser = argparse.ArgumentParser(
        "recurra-host", epilog=f"commands:\n{listing}", formatter_class=argparse.RawDescriptionHelpFormatter
    )
    parser.add_argument("command", choices=COMMANDS, metavar="COMMAND", help="each has its own --help")
    module, _ = COMMANDS[parser.parse_args(sys.argv[1:2]).command]
    import_module(f"recurra_host.{module}").main(sys.argv[2:])
