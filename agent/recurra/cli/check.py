"""Validates a config, and shows a live reading from each source. It does not disturb a running agent.

Exits with 1 if the config is wrong, or if a source gave no reading.
"""

import os
from argparse import ArgumentParser, Namespace

from recurra.cli.options import config_settings, state_folder
from recurra.config import load_config, parse_duration
from recurra.device.wiring import group_id
from recurra.peers.key_file import read_key
from recurra.sources.sampling import sample_sources
from recurra.support.display import listed, table
from recurra.support.log import printable


def add_arguments(parser: ArgumentParser) -> None:
    which = parser.add_mutually_exclusive_group(required=True)
    which.add_argument("file", metavar="FILE", nargs="?", help="the config")
    which.add_argument("--config", metavar="FILE", help="the same, as the other commands spell it")
    parser.add_argument("--wait", metavar="DURATION", default="5s", help="how long to wait for readings (default: 5s)")
    parser.add_argument("--no-sources", action="store_true", help="only validate; read nothing")


def run(args: Namespace) -> int:
    path, wait = args.file or args.config, parse_duration(args.wait)
    config = load_config(path)
    config_settings(config).new_model()
    group_id(config)
    if config.peers and not args.no_sources:
        read_key(config.peers.key_file)
    state = nearest = state_folder(config, path)
    while not os.path.exists(nearest):
        nearest = os.path.dirname(nearest)
    usable = os.path.isdir(nearest) and os.access(nearest, os.W_OK)
    print(printable(f"{path} is valid"), flush=True)
    lines = [("state", state + ("" if usable else " (this user cannot write there)"))]
    samples = [] if args.no_sources else sample_sources(config, wait)
    for sample in samples:
        readings = listed(f"{name} = {_brief(value)}" for name, value in (sample.values or {}).items())
        lines.append((f"source {sample.source}", f"FAILED: {sample.error}" if sample.error else readings or "ready"))
    if not config.sources:
        lines.append(("sources", "none, so the agent reads JSON lines on stdin"))
    print(table(lines))
    return int(any(sample.error for sample in samples))


def _brief(value: object) -> str:
    return f"{value:.6g}" if isinstance(value, float) else f"{value!s:.40}"
