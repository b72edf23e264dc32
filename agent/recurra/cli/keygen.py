"""Makes a fleet key, in a new file that only you can read. Copy it to each device, and name it in [peers] key_file."""

from argparse import ArgumentParser, Namespace

from recurra.peers.key_file import write_new_key
from recurra.support.log import printable


def add_arguments(parser: ArgumentParser) -> None:
    parser.add_argument("file", metavar="FILE", nargs="?", default="fleet.key", help="(default: fleet.key)")


def run(args: Namespace) -> None:
    write_new_key(args.file)
    print(printable(f"the new fleet key is in {args.file}"))
