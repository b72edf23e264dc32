"""Turns a recording, or an agent's state folder, into one HTML file that needs nothing else.

recurra-host report office.csv --label occupied --time date
recurra-host report --state room.state
"""

import argparse
from pathlib import Path

from recurra.cli import replay
from recurra_host.report.findings import of_replay, of_state
from recurra_host.report.page import SIGNATURE, render


def main(argv: list[str]) -> None:
    parser = argparse.ArgumentParser(
        "recurra-host report", description=__doc__, formatter_class=argparse.RawDescriptionHelpFormatter
    )
    parser.add_argument("file", metavar="FILE", nargs="?", help="a recording to replay, or a state folder")
    parser.add_argument(
        "-o", "--output", metavar="FILE", type=Path, default="report.html", help="(default: report.html)"
    )
    replay.add_replay_flags(parser)
    args = parser.parse_args(argv)
    if args.file and args.state is None and Path(args.file).is_dir():
        args.file, args.state = None, args.file
    if (args.file is None) == (args.state is None):
        parser.error("give either a recording or a state folder")
    if args.file and args.label is None:
        parser.error("name the column with the truth, with --label")
    _check_replaceable(args.output)
    args.output.write_text(render(of_replay(args) if args.file else of_state(args.state)), encoding="utf-8")
    print(f"wrote {args.output}")


def _check_replaceable(path: Path) -> None:
    if path.is_file():
        with path.open("rb") as file:
            if (start := file.read(4096)) and SIGNATURE.encode() not in start:
                raise ValueError(f"{path} exists and is not a report; name another file with --output")
