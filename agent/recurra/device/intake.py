"""From the sources to the pipeline, and to the desk that takes labels for earlier rows."""

import time

from recurra.config import Config
from recurra.labels.desk import NoRows
from recurra.pipeline.flow import checked_id
from recurra.rows import Bookmark, Item, Label, Row
from recurra.service.agent import Agent
from recurra.service.loop import Loop
from recurra.sources import Inputs
from recurra.support.allowance import Allowance
from recurra.support.log import explain, warn

# Labels from sources are stored one by one, as a person's are, for as long as they come no faster than a person's.
# Those of a machine would wear out the card; they are safe from the next save.
PERSONS_LABELS_AT_ONCE = 100
PERSONS_LABELS_A_SECOND = 1 / 60
SECONDS_TO_DRAIN = 0.5  # on stopping, for what the sources have queued


def persons_labels(now: float) -> Allowance:
    return Allowance(PERSONS_LABELS_AT_ONCE, PERSONS_LABELS_A_SECOND, now)


class Intake:
    def __init__(self, agent: Agent, inputs: Inputs, loop: Loop, config: Config) -> None:
        self._live_sources = {name for name, source in config.sources.items() if source.live}
        self._agent = agent
        self._inputs = inputs
        self._loop = loop
        self._persons_labels = persons_labels(time.monotonic())
        loop.watch(inputs.fileno(), lambda: self.tick(time.monotonic()))

    @property
    def deadline(self) -> float:
        return self._inputs.deadline

    def tick(self, now: float) -> None:
        self._take(self._inputs.take(now))
        while self._loop.stopping and time.monotonic() < now + SECONDS_TO_DRAIN and (items := self._inputs.take(now)):
            self._take(items)
        if self._inputs.finished:
            self._loop.stop()

    def _take(self, items: list[Item]) -> None:
        pipeline = self._agent.pipeline
        for item in items:
            try:
                if isinstance(item, Row):
                    pipeline.row(item.values, checked_id(item.id), item.label)
                elif isinstance(item, Bookmark):
                    self._agent.history.set_bookmark(item.source, item.place)
                elif isinstance(item, Label):
                    self._label(item)
                else:
                    pipeline.reject(item.source, item.reason)
            except ValueError as error:
                pipeline.reject(getattr(item, "source", "a row"), error)
            except OSError as error:
                warn("disk", explain(error))
        self._inputs.acknowledge()

    def _label(self, label: Label) -> None:
        desk, id = self._agent.labels, checked_id(label.id)
        if label.receipt and self._agent.journal.has_receipt(label.receipt):
            return
        # A line of a pipe or a file is part of the stream, unless it labels a span.
        may_be_a_persons = bool(label.ago or label.between) or label.source in self._live_sources
        store = bool(label.receipt) or (may_be_a_persons and self._persons_labels.spend(1, time.monotonic()))
        try:
            if label.ago:
                desk.label_last(label.value, *label.ago, store=store, receipt=label.receipt)
            elif label.between:
                desk.label_span(label.value, *label.between, by_date=True, store=store)
            elif store or id is None:
                desk.label_row(label.value, id, store, label.receipt)
            else:
                self._agent.pipeline.label(id, label.value)
        except NoRows as error:
            warn("expired", f"{label.source}: the label {label.value!r} was not learned: {error}")
