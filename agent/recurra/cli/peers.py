"""Shows which peers are there, when each was last heard, and how much it helps.

recurra peers drop pump-7       stop using its summary, until it sends a newer one
"""

from argparse import ArgumentParser, Namespace
from typing import Any

from recurra.cli.options import add_agent_flags, locate_agent
from recurra.pipeline.encoding import to_json
from recurra.service.client import ask_or_do
from recurra.support.display import duration, percent, size, table

_HEADER = ("name", "last heard", "via", "summary", "accuracy", "weight", "models", "features", "memory")


def add_arguments(parser: ArgumentParser) -> None:
    parser.add_argument("action", nargs="?", choices=("list", "drop"), default="list")
    parser.add_argument("name", metavar="NAME", nargs="?")
    parser.add_argument("--json", action="store_true", help="print the list as JSON")
    add_agent_flags(parser)


def run(args: Namespace) -> None:
    if (args.name is None) != (args.action == "list"):
        raise ValueError("the form is: recurra peers, or recurra peers drop NAME")
    request = {"command": "peers"} if args.name is None else {"command": "drop_peer", "name": args.name}
    peers = ask_or_do(locate_agent(args), request)["peers"]
    if args.json:
        print(to_json(peers))
    elif peers:
        print(table([_HEADER, *map(_line, peers)]))
    else:
        print("no peers yet: they come by sync, with [peers] in the config, or by `recurra import`")


def _line(peer: dict[str, Any]) -> tuple[object, ...]:
    heard = "-" if peer["seconds_ago"] is None else f"{duration(peer['seconds_ago'])} ago"
    start = peer["name"], heard, peer["via"] or "-"
    if not peer["in_use"]:
        return *start, "not kept" if peer["sequence"] or peer["via"] == "import" else "none yet", *"-----"
    helps = percent(peer["accuracy"]), percent(None if peer["accuracy"] is None else peer["weight"])
    features = f"{peer['shared_features']} of {peer['features']}"
    return *start, "in use", *helps, peer["models"], features, size(peer["bytes"])
