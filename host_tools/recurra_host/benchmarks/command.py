"""Measures Recurra beside MOA, River and Vowpal Wabbit, through every interface. Prints Markdown.

The real streams come from the folder that RECURRA_STREAMS names; without it, only generated ones are used.
What needs a library or a program that is not installed is skipped, with the reason.
"""

import argparse
import json
import os
import platform
import sys
import time
import traceback
from contextlib import suppress
from importlib import import_module
from importlib.metadata import PackageNotFoundError, version
from pathlib import Path

from recurra.support.log import explain
from recurra_host.benchmarks.learners import RIVALS, why_missing
from recurra_host.benchmarks.options import QUICK_ROWS, Options, Unavailable
from recurra_host.benchmarks.results import Table, summarise
from recurra_host.streams import stream_names

QUICK = {
    "accuracy": "in three label regimes, beside the other learners",
    "speed": "dicts, predicting only, batches and text, beside the other learners",
    "saving": "model bytes, save and load, beside the other learners",
    "startup": "start-up time and RSS of each library in a fresh process",
    "pipes": "`replay` of CSV, JSON lines and ARFF, and `run` over a pipe",
    "live": "MQTT and serial, beside bare readers",
    "windows": "window features, beside River's rolling statistics",
    "sync": "8 and 64 peers",
    "commands": "start to first answer, `status` and the report",
    "latency": "the slowest rows",
    "scaling": "ten times the rows, features, classes, concepts and peers",
}
DEFAULT = QUICK | {
    "instructions": "instructions a row, by callgrind (not with --quick)",
    "neon": "vector instructions in the aarch64 build (not with --quick)",
}
NAMED_ONLY = {
    "classic": "nb and tree, beside River's and MOA's",
    "saver": "what the saver strategy costs and saves",
    "corrections": "labels for mistakes, beside labels at random",
    "asking": "labels that are asked for, beside labels at random",
    "spans": "accuracy from a few labelled spans a day",
    "peers": "accuracy with honest and with flipped peers",
    "publishers": "one agent among 10 and among 1,000 publishers",
    "footprint": "the agent's memory, idle CPU and disk writes",
    "kills": "kill an agent at random moments, and count lost labels",
    "soak": "millions of rows through a real agent; alone, and with its own --help",
}


def main(argv: list[str]) -> None:
    if argv[:1] == ["soak"]:
        import_module("recurra_host.benchmarks.soak").main(argv[1:])
        return
    args = _parse(argv)
    rows = args.rows or (QUICK_ROWS if args.quick else sys.maxsize)
    repeats = args.repeats or (2 if args.quick else 3)
    options = Options(args.seed, args.quick, repeats, rows, tuple(args.stream), args.uncapped)
    about = _describe(argv)
    print(*about, sep="\n\n", flush=True)
    tables: list[Table] = []
    skipped, failed = {}, {}
    for name in args.sections or options.pick(DEFAULT, QUICK):
        started = time.monotonic()
        try:
            for table in import_module(f"recurra_host.benchmarks.sections.{name}").measure(options):
                if table.rows:
                    tables.append(table)
                    print(f"\n{table.as_markdown()}", flush=True)
        except Unavailable as reason:
            skipped[name] = str(reason)
            print(f"\nSkipped in `{name}`: {reason}.", flush=True)
        except Exception as error:  # such as another library's, which must not cost the rest of a long run
            failed[name] = explain(error) if isinstance(error, OSError) else traceback.format_exc()
        outcome = f"failed: {failed[name]}" if name in failed else f"took {time.monotonic() - started:.0f} s"
        print(f"({name} {outcome})", file=sys.stderr)
    tables += (summary := summarise(tables))
    print(*(f"\n{table.as_markdown()}" for table in summary), sep="\n")
    if args.json:
        record = {"about": about, "tables": [each.as_json() for each in tables], "skipped": skipped, "failed": failed}
        args.json.write_text(json.dumps(record, indent=1) + "\n")
    if failed:
        sys.exit(f"recurra-host bench: {', '.join(failed)} failed")


def _parse(argv: list[str]) -> argparse.Namespace:
    listing = "\n\n".join(
        "\n".join([title, *(f"  {name:14}{purpose}" for name, purpose in sections.items())])
        for title, sections in (("sections that run by default:", DEFAULT), ("and only when named:", NAMED_ONLY))
    )
    parser = argparse.ArgumentParser(
        "recurra-host bench", description=__doc__, epilog=listing, formatter_class=argparse.RawDescriptionHelpFormatter
    )
    add = parser.add_argument
    add("sections", nargs="*", metavar="SECTION")
    add("--quick", action="store_true", help="few and small inputs: a rough look in about a minute")
    add("--seed", type=int, default=0, metavar="N", help="draws other generated inputs (default: 0)")
    add("--repeats", type=_positive, metavar="N", help="the best of up to N runs counts (default: 3; 2 if quick)")
    add("--rows", type=_positive, metavar="N", help="at most this many rows of any input")
    add("--stream", action="append", default=[], metavar="NAME", help="of the real streams, only this; repeatable")
    add("--uncapped", action="store_true", help="let the slow learners finish every stream, which takes hours")
    add("--json", type=Path, metavar="FILE", help="also write the tables here, unrounded")
    args = parser.parse_intermixed_args(argv)
    for name in args.sections:
        if name == "soak" or name not in DEFAULT | NAMED_ONLY:
            parser.error("soak must come first, and alone" if name == "soak" else f"there is no section {name!r}")
    for name in args.stream:
        if not any(name in stream_names(group) for group in ("sensor", "recurring", "text")):
            parser.error(f"there is no stream {name!r} in peers.csv")
    if args.json and (args.json.is_dir() or not args.json.parent.is_dir()):
        parser.error("--json must name a file in a folder that exists")
    return args


def _positive(text: str) -> int:
    if not text.isdecimal() or int(text) < 1:
        raise argparse.ArgumentTypeError(f"{text!r} is not a whole number above 0")
    return int(text)


def _describe(argv: list[str]) -> list[str]:
    """The machine, the versions and the command, which every figure needs beside it."""
    import psutil

    facts = {}
    with suppress(OSError):
        lines = (line.partition(":") for line in Path("/proc/cpuinfo").read_text().splitlines())
        facts = {name.strip(): value.strip() for name, _, value in lines}
    cpu = facts.get("Model") or facts.get("model name") or "an unnamed CPU"  # only a Raspberry Pi has the first
    versions = [f"Python {platform.python_version()}"]
    for package in "recurra", "capymoa", "river", "vowpalwabbit":
        with suppress(PackageNotFoundError):
            versions.append(f"{package} {version(package)}")
    machine = f"{cpu}, {os.cpu_count()} cores, {psutil.virtual_memory().total / 1e9:.1f} GB, {platform.platform()}"
    return [
        f"`{' '.join(['recurra-host bench', *argv])}` on {machine}; load {os.getloadavg()[0]:.1f} at the start.",
        f"{', '.join(versions)}.",
        *filter(None, map(why_missing, RIVALS)),
        *([] if os.environ.get("RECURRA_STREAMS") else ["RECURRA_STREAMS is not set, so all inputs are generated."]),
    ]
