"""Takes a summary from `recurra export` as a peer, in place of any earlier one of that name."""

import os
from argparse import ArgumentParser, Namespace
from binascii import b2a_base64

from recurra.classifier import MAX_SUMMARY
from recurra.cli.options import add_agent_flags, locate_agent
from recurra.service.client import ask_or_do
from recurra.support.display import counted
from recurra.support.log import printable, say


def add_arguments(parser: ArgumentParser) -> None:
    parser.add_argument("file", metavar="FILE", help="the summary; - is stdin")
    parser.add_argument("--name", metavar="NAME", help="the peer's name (default: the file's, without its extension)")
    add_agent_flags(parser)


def run(args: Namespace) -> None:
    if args.file == "-" and not args.name:
        raise ValueError("a summary from stdin needs a --name")
    name = args.name or os.path.splitext(os.path.basename(args.file))[0]
    with open(0 if args.file == "-" else args.file, "rb") as file:
        summary = file.read(MAX_SUMMARY + 1)
    if len(summary) > MAX_SUMMARY:
        raise ValueError(f"{args.file} is larger than a summary can be ({MAX_SUMMARY:,} bytes)")
    request = {"command": "import", "name": name, "summary": b2a_base64(summary, newline=False).decode()}
    peer = next(peer for peer in ask_or_do(locate_agent(args), request)["peers"] if peer["name"] == name)
    print(printable(f"{name} is a peer, with {counted(peer['models'], 'model')}"))
    if peer["shared_features"] < peer["features"]:
        say(f"so far this device has seen {peer['shared_features']} of its {counted(peer['features'], 'feature')}")
