"""Writes this device's summary to a file, for `recurra import` on another. The file is not encrypted."""

import os
from argparse import ArgumentParser, Namespace
from binascii import a2b_base64

from recurra.cli.options import add_agent_flags, locate_agent
from recurra.envelope import SUMMARY
from recurra.service.client import ask_or_do
from recurra.store.folder import touch
from recurra.support.log import say


def add_arguments(parser: ArgumentParser) -> None:
    parser.add_argument("file", metavar="FILE", help="where to write it; - is stdout")
    parser.add_argument("--size", metavar="SIZE", default="16KiB", help="its limit, up to 64KiB (default: 16KiB)")
    add_agent_flags(parser)


def run(args: Namespace) -> None:
    to_stdout = args.file == "-"
    if to_stdout and os.isatty(1):
        raise ValueError("a summary is not text: name a file, or redirect the output")
    if not to_stdout and os.path.isfile(args.file):
        with open(args.file, "rb") as file:
            if not SUMMARY.signature.startswith(file.read(len(SUMMARY.signature))):
                raise ValueError(f"{args.file} exists and is not a summary, so it was left as it is")
    summary = a2b_base64(ask_or_do(locate_agent(args), {"command": "export", "size": args.size})["summary"])
    if not to_stdout:
        touch(args.file)  # closed to other users, as the state is
    with open(1 if to_stdout else args.file, "wb", closefd=not to_stdout) as file:
        file.write(summary)
    say(f"exported a summary of {len(summary):,} bytes")
