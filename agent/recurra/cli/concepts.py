"""Lists the stored concepts, or changes one.

recurra concepts name 2 winter
recurra concepts pin 2          never discard it; `unpin` allows that again
recurra concepts forget 3
"""

from argparse import ArgumentParser, Namespace
from typing import Any

from recurra.cli.options import add_agent_flags, locate_agent
from recurra.pipeline.encoding import to_json
from recurra.service.client import ask_or_do
from recurra.support.display import listed, percent, table

_SHOWN_FEATURES = 4


def add_arguments(parser: ArgumentParser) -> None:
    parser.add_argument("action", nargs="?", choices=("list", "name", "pin", "unpin", "forget"), default="list")
    parser.add_argument("concept", metavar="ID", nargs="?", type=int, help="the concept's number in the list")
    parser.add_argument("name", metavar="NAME", nargs="?")
    parser.add_argument("--json", action="store_true", help="print the list as JSON")
    add_agent_flags(parser)


def run(args: Namespace) -> None:
    if (args.concept is None) != (args.action == "list") or (args.name is None) == (args.action == "name"):
        usage = {"list": "", "name": " ID NAME"}.get(args.action, " ID")
        raise ValueError(f"the form is: recurra concepts {args.action}{usage}")
    command = "concepts" if args.action == "list" else args.action
    request = {"command": command, "concept": args.concept, "name": args.name}
    concepts = ask_or_do(locate_agent(args), request)["concepts"]
    if args.json:
        print(to_json(concepts))
    elif concepts:
        header = ("id", "name", "state", "labels", "accuracy", "idle rows", "context", "features")
        print(table([header, *map(_line, concepts)]))
    else:
        print("no concepts yet: the first needs a few labels, and one of the mrec learners")


def _line(concept: dict[str, Any]) -> tuple[object, ...]:
    state = ", ".join(state for state in ("active", "pinned") if concept[state])
    context = concept["context"]
    return (
        concept["id"],
        concept["name"] or "-",
        state or "stored",
        f"{concept['labels']:,}",
        percent(concept["accuracy"]),
        f"{concept['idle_rows']:,}",
        listed(f"{name}={value}" for name, value in context.items()) or "-",
        listed(list(concept["features"])[:_SHOWN_FEATURES]) or "-",
    )
