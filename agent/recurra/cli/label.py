"""Tells the agent what was true. The label is on the disk when the command returns.

recurra label occupied --last 20m
recurra label fault --from 14:05 --to 14:30
recurra label walking --start            ... and later:  recurra label --stop
recurra label --undo
"""

import re
import time
from argparse import ArgumentParser, Namespace
from datetime import datetime, timedelta
from typing import Any

from recurra.cli.options import add_agent_flags, locate_agent
from recurra.config import parse_duration
from recurra.formats.times import FIRST_EPOCH, AmbiguousDate, parse_time
from recurra.labels.wording import label_in_words
from recurra.pipeline.encoding import to_json
from recurra.service.client import ask_or_do
from recurra.support.log import printable


def add_arguments(parser: ArgumentParser) -> None:
    parser.add_argument("label", metavar="LABEL", nargs="?", help="the class; with no flag below, of the newest row")
    rows = parser.add_mutually_exclusive_group()
    rows.add_argument("--last", metavar="DURATION", help="of the rows of the last 20m, 1h30m, ...")
    rows.add_argument("--from", metavar="TIME", dest="since", help="of the rows since 14:05, or '2025-01-31 14:05'")
    rows.add_argument("--id", help="of the newest row with this id")
    rows.add_argument("--start", action="store_true", help="of every row from now on")
    rows.add_argument("--stop", action="store_true", help="end that session")
    rows.add_argument("--undo", action="store_true", help="take back the newest label of the last ten minutes")
    parser.add_argument("--to", metavar="TIME", help="with --from: until then (default: now)")
    parser.add_argument("--json", action="store_true", help="print the reply as one JSON object")
    add_agent_flags(parser)


def run(args: Namespace) -> None:
    request = _request(args)
    reply = ask_or_do(locate_agent(args), request)
    print(to_json(reply) if args.json else printable(label_in_words(request["command"], reply)))


def _request(args: Namespace) -> dict[str, Any]:
    if args.to is not None and args.since is None:
        raise ValueError("--to needs --from")
    if args.undo:
        if args.label is not None:
            raise ValueError("--undo takes no label: it takes back the newest one")
        return {"command": "undo"}
    if args.label is None and not args.stop:
        raise ValueError("say what was true, as in: recurra label occupied --last 20m")
    request = {"command": "stop" if args.stop else "start" if args.start else "label", "label": args.label}
    if args.last is not None:
        request["last"] = parse_duration(args.last)
    elif args.since is not None:
        request["from"], request["to"] = read_span(args.since, args.to, time.time())
    elif args.id is not None:
        request["id"] = args.id
    return request


def read_span(since: str, until: str | None, now: float) -> tuple[float, float]:
    """A start with no date is the last such time of day, and an end with no date the first after the start."""
    start = _read_time(since, now, days_if_wrong_side=-1)
    return start, now if until is None else _read_time(until, start, days_if_wrong_side=1)


def _read_time(text: str, near: float, days_if_wrong_side: int) -> float:
    try:
        epoch = parse_time(text).epoch
    except AmbiguousDate:
        raise ValueError(f"{text!r} may have the day or the month first: write it as 2025-01-31 14:05") from None
    if epoch >= FIRST_EPOCH:
        return epoch
    if not re.fullmatch(r"\d\d?:\d\d(:\d\d(\.\d+)?)? ?([ap]m)?", text.strip().lower()):
        raise ValueError(f"{text!r} is not a time such as 14:05 or '2025-01-31 14:05'")
    moment = datetime.combine(datetime.fromtimestamp(near), datetime.min.time()) + timedelta(seconds=epoch)
    if (moment.timestamp() - near) * days_if_wrong_side < 0:
        moment += timedelta(days=days_if_wrong_side)
    return moment.timestamp()
