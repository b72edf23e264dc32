"""Kills the agent at random moments, while it starts, saves, and takes or undoes labels.

Every restart must work, keep every acknowledged label, and have learned each of their rows exactly once.
"""

import random
import signal
import threading
import time
from collections import Counter
from collections.abc import Iterator
from pathlib import Path
from typing import Any

from recurra_host.benchmarks.agents import AgentProcess, running_agent
from recurra_host.benchmarks.options import Options
from recurra_host.benchmarks.processes import scratch
from recurra_host.benchmarks.results import Table

# It saves all the time, so that many kills fall inside a save.
CONFIG = 'save_interval = "100ms"\nstrategy.fixed = "full"\n'
LONGEST_LIFE = 0.4  # seconds, from when it is ready
SHARE_KILLED_WHILE_STARTING = 0.2
SHARE_UNDONE = 0.02


class Trial:
    def __init__(self, folder: Path, seed: int) -> None:
        self.counts: Counter[str] = Counter()
        self.faults: list[str] = []
        self._folder = folder
        self._moments = random.Random(seed)
        self._random = random.Random(seed + 1)
        self._labels = 0  # acknowledged, and not undone
        self._in_doubt = 0  # what the request that a kill cut off would have added
        self._starting_seconds = 0.0

    def live_and_die(self) -> None:
        started = time.monotonic()
        agent = AgentProcess(self._folder, CONFIG)
        try:
            if self._starting_seconds and self._moments.random() < SHARE_KILLED_WHILE_STARTING:
                time.sleep(self._moments.uniform(0.5, 1) * self._starting_seconds)
                self.counts["while starting"] += 1
            else:
                self.check(agent.wait_until_ready())
                self._starting_seconds = time.monotonic() - started
                self._label_until_killed(agent)
        except OSError as error:
            self.faults.append(str(error))
        finally:
            if (status := agent.kill()) != -signal.SIGKILL:
                self.faults.append(f"the agent ended by itself, with status {status}")
        self.counts["kills"] += 1
        self.counts["with a save unfinished"] += Path(agent.state, "unfinished.sqlite").exists()

    def check(self, status: dict[str, Any]) -> None:
        labels = status["labels"]
        if labels["given"] not in (self._labels, self._labels + self._in_doubt):
            self.faults.append(f"{self._labels} labels were acknowledged, and {labels['given']} are kept")
        if labels["learned"] != labels["given_rows"]:
            self.faults.append(f"the labels have {labels['given_rows']} rows, and {labels['learned']} were learned")
        self._labels, self._in_doubt = labels["given"], 0

    def _label_until_killed(self, agent: AgentProcess) -> None:
        killer = threading.Timer(self._moments.uniform(0, LONGEST_LIFE), agent.process.kill)
        killer.start()
        try:
            while True:
                self._request(agent)
        except OSError:
            killer.join()

    def _request(self, agent: AgentProcess) -> None:
        rows = [{"a": self._random.random(), "b": self._random.random()} for _ in range(10)]
        agent.send(rows)
        self._in_doubt = -1 if self._random.random() < SHARE_UNDONE else 1
        try:
            if self._in_doubt > 0:
                agent.ask("label", label="hi" if rows[-1]["a"] > 0.5 else "lo")
            else:
                agent.ask("undo")
        except ValueError as error:
            if self._labels or self._in_doubt > 0:
                self.faults.append(f"a request was refused: {error}")
        else:
            self._labels += self._in_doubt
            self.counts["labels acknowledged" if self._in_doubt > 0 else "undone"] += 1
        self._in_doubt = 0


def run_trial(folder: Path, kills: int, seed: int = 0) -> Trial:
    trial = Trial(folder, seed)
    for _ in range(kills):
        trial.live_and_die()
    with running_agent(folder, CONFIG) as agent:
        trial.check(agent.ask("status"))
    trial.faults += [line for line in agent.log.read_text().splitlines() if "running, with the state" not in line]
    return trial


def measure(options: Options) -> Iterator[Table]:
    with scratch() as folder:
        trial = run_trial(folder, options.pick(500, 10), options.seed)
    yield Table("Kills", ["What", "Count"], [*sorted(trial.counts.items()), ("faults", len(trial.faults))])
    if trial.faults:
        raise OSError("; ".join(trial.faults[:20]))
