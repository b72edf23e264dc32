"""Shows how the running agent is doing. Exits with 1 if none is running."""

import sys
import time
from argparse import ArgumentParser, Namespace
from typing import Any

from recurra.cli.options import add_agent_flags, locate_agent
from recurra.cli.scores import score_rows
from recurra.pipeline.encoding import to_json
from recurra.service.client import ask
from recurra.support.display import counted, duration, listed, percent, size, table

WATCH_SECONDS = 2.0
_CLEAR_SCREEN = "\x1b[H\x1b[J"


def add_arguments(parser: ArgumentParser) -> None:
    parser.add_argument("--json", action="store_true", help="print one JSON object")
    parser.add_argument("--watch", action="store_true", help="show it again every two seconds, until Ctrl-C")
    add_agent_flags(parser)


def run(args: Namespace) -> None:
    folder = locate_agent(args)
    show = to_json if args.json else _in_words
    text = show(ask(folder, {"command": "status"}))
    if not args.watch:
        print(text)
        return
    start, end = ("", "\n") if args.json else (_CLEAR_SCREEN, "\n") if sys.stdout.isatty() else ("", "\n\n")
    while True:
        print(start + text, end=end, flush=True)
        time.sleep(WATCH_SECONDS)
        try:
            text = show(ask(folder, {"command": "status"}))
        except OSError as error:  # a restart is worth watching too
            text = to_json({"error": str(error)}) if args.json else str(error)


def _in_words(status: dict[str, Any]) -> str:
    labels, memory, history, save = (status[part] for part in ("labels", "memory", "history", "save"))
    strategy = status["strategy"]
    shrunk = ", with fewer concepts in memory" if strategy["memory_pressure"] else ""
    name = f" ({status['concept_name']})" if status["concept_name"] else ""
    prediction = (
        "none yet" if status["prediction"] is None else f"{status['prediction']}, {percent(status['confidence'])}"
    )
    outcomes = [f"{labels[kind]:,} {kind}" for kind in ("repeated", "frozen", "waiting") if labels[kind]]
    thinned = f", {counted(history['thinned'], 'row')} left out to fit" if history["thinned"] else ""
    saved = "not since the start" if save["seconds_ago"] is None else f"{duration(save['seconds_ago'])} ago"
    lines = [
        ("agent", f"{status['state']}, process {status['pid']}, up {duration(status['uptime'])}"),
        ("prediction", prediction),
        ("rows", f"{status['rows']:,}, and {status['rejected']:,} rejected"),
        ("labels", ", ".join([f"{labels['matched']:,} matched", f"{labels['expired']:,} expired", *outcomes])),
        ("learning", f"{'frozen' if status['frozen'] else 'on'}, {counted(labels['learned'], 'row')} learned in all"),
        *([] if labels["session"] is None else [("session", f"{labels['session']}, until `recurra label --stop`")]),
        *(score_rows(status["recent"]) if status["recent"]["scored"] else []),
        ("concept", f"{'none' if status['concept'] is None else status['concept']}{name}; {status['concepts']} stored"),
        ("strategy", f"{strategy['strategy']}{shrunk}: {strategy['reason']}"),
        ("memory", f"{size(memory['used'])} of {size(memory['budget'])}"),
        ("history", f"{size(history['size'])} of {size(history['max_size'])}{thinned}"),
        ("last save", saved + (f"; since then {save['error']}" if save["error"] else "")),
    ]
    lines += [("sync", _sync(status["sync"]))] if "sync" in status else []
    if status["left_out"]:
        lines.append(("left out", listed(f"{name} ({why})" for name, why in status["left_out"].items())))
    lines += [(f"source {name}", _source(source)) for name, source in status.get("sources", {}).items()]
    for name, output in status.get("outputs", {}).items():
        lines.append(
            (f"output {name}", ", ".join(f"{fact}: {value}" for fact, value in output.items() if value is not None))
        )
    return table(lines)


def _sync(sync: dict[str, Any]) -> str:
    facts = [f"as {sync['name']}", f"{counted(sync['in_use'], 'peer')} in use"]
    facts += [f"{size(sync[f'bytes_{way}'])} {way}" for way in ("sent", "received")]
    facts += [f"{sync[fact]:,} {fact}" for fact in ("replayed", "refused") if sync[fact]]
    note = "paused to save power" if sync["paused"] else sync["error"]
    return ", ".join(facts) + (f"; {note}" if note else "")


def _source(source: dict[str, Any]) -> str:
    facts = [source["state"], counted(source["readings"], "reading")]
    facts += [
        f"{source[fact]:,} {fact.replace('_', ' ')}" for fact in ("rejected", "shed", "shed_labels") if source[fact]
    ]
    board_counts = ("gaps", "lost", "missed", "late", "damaged", "replayed", "restarts")
    facts += [f"{source[fact]:,} {fact}" for fact in board_counts if source.get(fact)]
    facts += [f"{fact}: {source[fact]}" for fact in ("alone", "trouble") if source.get(fact)]
    if source["silent_for"] is not None:
        facts.append(f"silent for {duration(source['silent_for'])}")
    return ", ".join(facts) + (f"; {source['error']}" if source["error"] else "")
