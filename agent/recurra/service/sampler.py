"""Leaves a trail of samples while rows come. It is a timer, so a row pays nothing for it."""

import math
from collections.abc import Callable, Mapping
from typing import Any

from recurra.pipeline.settings import HOUR, WEEKDAY
from recurra.service.agent import Agent
from recurra.store.packing import unpack
from recurra.store.trail import Sample, packed, write_samples
from recurra.support.allowance import Allowance
from recurra.support.log import explain, warn

INTERVAL = 30.0
MAX_UNWRITTEN = 120
# A recording that is piped in passes in seconds. It gets a sample for every so many rows, while the extra ones last.
ROWS_APART = 200
EXTRA_AT_ONCE = 500
EXTRA_A_SECOND = 1 / 600
_LONGEST_VALUE = 40


def named_context(names: tuple[str, ...], values: Mapping[str, Any]) -> dict[str, str]:
    """A row's context, without the clock's: that is on every chart's axis already."""
    return {
        name: str(values[name])[:_LONGEST_VALUE]
        for name in names
        if values.get(name) is not None and name not in (HOUR, WEEKDAY)
    }


class Sampler:
    """Samples wait in memory until the agent saves, so that they add few writes of their own."""

    def __init__(self, agent: Agent) -> None:
        self.strategy: Callable[[], Mapping[str, Any]] = lambda: {"strategy": "full", "situation": {}}
        self._agent = agent
        self._unwritten: list[bytes] = []
        self._rows = agent.pipeline.model.rows
        self._next = -math.inf
        self._saved_at = agent.saved_at
        self._extra = Allowance(EXTRA_AT_ONCE, EXTRA_A_SECOND, agent.clock.now())

    @property
    def deadline(self) -> float:
        rows = self._agent.pipeline.model.rows - self._rows
        return math.inf if rows == 0 else 0.0 if rows >= ROWS_APART and self._extra.credit >= 1 else self._next

    def tick(self, now: float) -> None:
        self._extra.spend(1 if now < self._next else 0, now)
        self._next = now + INTERVAL
        self._take()
        if len(self._unwritten) >= MAX_UNWRITTEN or self._saved_at != self._agent.saved_at:
            self._write()

    def unwritten(self) -> list[Any]:
        return [unpack(sample) for sample in self._unwritten]

    def close(self) -> None:
        if self.deadline != math.inf:
            self._take()
        if self._unwritten:
            self._write()

    def _take(self) -> None:
        pipeline = self._agent.pipeline
        model, scores, strategy = pipeline.model, pipeline.scores.summary(), self.strategy()
        self._rows = model.rows
        sample = Sample(
            self._agent.clock.wall(),
            model.rows,
            pipeline.last_prediction,
            model.concept,
            named_context(model.context, pipeline.last_values),
            (scores["accuracy"], scores["baselines"]["majority"], scores["baselines"]["repeat_last"]),
            strategy["strategy"],
            strategy["situation"].get("battery"),
            model.memory_used,
        )
        self._unwritten.append(packed(sample))

    def _write(self) -> None:
        samples, self._unwritten, self._saved_at = self._unwritten, [], self._agent.saved_at
        try:
            write_samples(self._agent.folder.path, samples)
        except OSError as error:
            warn("disk", f"the samples for the page and the report were not kept: {explain(error)}")
