"""What the agent takes of its device, sampled throughout, and whether that stays flat."""

import os
import threading
from collections.abc import Callable, Iterator
from contextlib import contextmanager, suppress
from statistics import median
from typing import NamedTuple

import psutil

from recurra.store import journal
from recurra_host.benchmarks.agents import AgentProcess

INTERVAL = 0.1
MB = 1e6
RSS_SLACK = 1.0
# A save, a sync or a battery command opens files and threads for a moment; only a leak raises the least seen.
# The state has slack for one more copy of a model, as undo keeps for a while.
STATE_SLACK = 2.2
# The journal keeps people's labels on purpose, up to its cap and an index. No soak gives enough to fill it.
JOURNAL_LIMIT = 2 * journal.MAX_SIZE / MB


class Sample(NamedTuple):
    rss: float
    files: int
    threads: int
    state: float
    journal: float


class Trend(NamedTuple):
    what: str
    early: float
    late: float
    limit: float
    peak: float

    def cells(self) -> list[str]:
        return [self.what, *(f"{round(number, 2):g}" for number in self[1:])]


def trends(samples: list[Sample]) -> list[Trend]:
    """The first quarter of the run is the warm-up. The last is compared with the second."""
    quarter = len(samples) // 4

    def trend(what: str, field: str, typical: Callable[[list[float]], float], slack: float) -> Trend:
        values = [getattr(sample, field) for sample in samples]
        early = typical(values[quarter : 2 * quarter])
        return Trend(what, early, typical(values[-quarter:]), early + slack, max(values))

    return [
        trend("RSS, MB", "rss", median, RSS_SLACK),
        trend("open files", "files", min, 0),
        trend("threads", "threads", min, 0),
        trend("state without the journal, MB", "state", median, STATE_SLACK),
        trend("journal of labels, MB", "journal", median, 0)._replace(limit=JOURNAL_LIMIT),
    ]


@contextmanager
def gauging(agent: AgentProcess) -> Iterator[list[Sample]]:
    """Gives a list that fills."""
    samples: list[Sample] = []
    process, done = psutil.Process(agent.process.pid), threading.Event()

    def gauge() -> None:
        while not done.wait(INTERVAL):
            with suppress(FileNotFoundError, psutil.Error):  # a save renames its file; the rig notices an agent's end
                sizes = {entry.name: entry.stat().st_size / MB for entry in list(os.scandir(agent.state))}
                labels, rss = sizes.pop(journal.FILE_NAME, 0), process.memory_info().rss / MB
                samples.append(Sample(rss, process.num_fds(), process.num_threads(), sum(sizes.values()), labels))

    thread = threading.Thread(target=gauge)
    thread.start()
    try:
        yield samples
    finally:
        done.set()
        thread.join()
