"""Millions of rows through a real agent on loopback, while all that can disturb it does so, round after round.

It fails unless every disturbance took effect, and the agent's memory, files, threads and state stayed flat.
Needs Linux and mosquitto.
"""

import argparse
import tempfile
import time
from pathlib import Path

from recurra.support.display import table
from recurra_host.benchmarks.processes import cpu_seconds
from recurra_host.benchmarks.soak.disturbances import DISTURBANCES, missed_labels
from recurra_host.benchmarks.soak.gauges import Sample, gauging, trends
from recurra_host.benchmarks.soak.rig import Rig, rigged

LEAST_ROUNDS = 4  # one for each quarter of the run, which `trends` compares


def main(argv: list[str]) -> None:
    parser = argparse.ArgumentParser("recurra-host bench soak", description=__doc__)
    parser.add_argument("--rows", type=int, default=20_000_000, help="the agent must answer at least this many")
    parser.add_argument("--minutes", type=float, default=30, help="the soak fails if it needs longer")
    parser.add_argument("--budget", default="2MiB", help="a smaller one is full sooner, which suits a short soak")
    args = parser.parse_args(argv)
    with tempfile.TemporaryDirectory() as folder, rigged(Path(folder), args.budget, 60 * args.minutes) as rig:
        with gauging(rig.agent) as samples:
            rounds = _disturb(rig, args.rows, samples)
        faults = _report(rig, rounds, samples) + rig.stop()
    if faults:
        raise SystemExit("\n".join(f"the soak failed: {fault}" for fault in faults))
    print("the soak passed")


def _disturb(rig: Rig, rows: int, samples: list[Sample]) -> int:
    """Returns the number of rounds."""
    rounds = 0
    while rounds < LEAST_ROUNDS or rig.traffic.answered.total() < rows:
        rounds += 1
        for disturb in DISTURBANCES.values():
            disturb(rig, rounds)
        print(
            f"round {rounds}: {rig.traffic.answered.total():,} rows answered, RSS {samples[-1].rss:.1f} MB", flush=True
        )
    return rounds


def _report(rig: Rig, rounds: int, samples: list[Sample]) -> list[str]:
    """Prints what happened, and returns the faults."""
    status, traffic, seconds = rig.status(), rig.traffic, time.monotonic() - rig.started
    sources, labels = status["sources"], status["labels"]
    counts = {
        "rows answered": traffic.answered.total(),
        "  that came by the pipe": traffic.answered["pipe"],
        "  that came by MQTT": traffic.answered["mqtt"],
        "readings shed": sources["mqtt"]["shed"],
        "messages heard from the agent": traffic.heard,
        "labels matched to rows": labels["matched"],
        "late labels by the pipe": sources["pipe"]["labels"],
        "late labels by MQTT": sources["mqtt"]["labels"],
        "late labels that found no row": labels["expired"],
        "bad lines and payloads": status["rejected"],
        "summaries from peers": status["sync"]["summaries_received"],
    }
    print(f"\n{rounds} rounds in {seconds:.0f} s, with {cpu_seconds(rig.agent.process.pid):.0f} s of the agent's CPU")
    print(f"each round had: {'; '.join(DISTURBANCES)}\n")
    print(table([(what, f"{count:,}") for what, count in counts.items()]), end="\n\n")
    found = trends(samples)
    print(table([("", "after warm-up", "at the end", "limit", "peak"), *(trend.cells() for trend in found)]))
    return [f"{trend.what} grew past its limit" for trend in found if trend.late > trend.limit] + missed_labels(status)
