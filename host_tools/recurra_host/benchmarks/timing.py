"""The rules of timing, which are the same for every side of a comparison."""

import math
import time
from collections.abc import Callable
from typing import Any, NamedTuple

from recurra_host.benchmarks.learners import Learner
from recurra_host.benchmarks.results import MISSING

STEADY_SECONDS = 1.5  # once the runs have taken this long, another tells little


class Race(NamedTuple):
    rows: int  # that both played
    ours: float  # seconds
    theirs: float


def timed(action: Callable[..., object], *arguments: Any) -> float:
    start = time.perf_counter()
    action(*arguments)
    return time.perf_counter() - start


def best_of(repeats: int, run: Callable[..., float], *arguments: Any, first: float | None = None) -> float:
    """The least of the seconds that `run` returns. `first` is a run that was already made."""
    runs = [run(*arguments) if first is None else first]
    while len(runs) < repeats and sum(runs) < STEADY_SECONDS:
        runs.append(run(*arguments))
    return min(runs)


def beyond_the_start(seconds: float, start: float) -> float:
    """A process's time without its start. Missing if so little is left that it would be mostly noise."""
    return seconds - start if seconds > 1.25 * start else MISSING


def play_afresh(learner: Learner, rows: int | None = None) -> float:
    learner.reset()
    return learner.play(0, rows or len(learner.stream.rows))


def race(ours: Learner, theirs: Learner, repeats: int, patience: float = math.inf) -> Race:
    """Both predict and learn the rows that `theirs` gets through in about `patience` seconds."""
    warming = theirs.seconds_to_warm()
    while warming > 0:
        warming -= _play_for(theirs, warming)[1]
    rows, seconds = _play_for(theirs, patience)
    their_best = best_of(repeats, play_afresh, theirs, rows, first=seconds)
    return Race(rows, best_of(repeats, play_afresh, ours, rows), their_best)


def _play_for(learner: Learner, patience: float) -> tuple[int, float]:
    learner.reset()
    done, seconds = 0, 0.0
    while done < len(learner.stream.rows) and seconds < patience:
        stop = min(len(learner.stream.rows), done + 5 + done // 4)
        done, seconds = stop, seconds + learner.play(done, stop)
    return done, seconds
