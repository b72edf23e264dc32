"""All the sources and their join, as one thing for the main loop to wait on."""

import time
from collections.abc import Callable
from typing import TYPE_CHECKING

from recurra.config import Config
from recurra.rows import Item, Reading
from recurra.rows.join import Join
from recurra.sources.feed import Feed
from recurra.sources.inbox import Inbox
from recurra.sources.kinds import make_source
from recurra.sources.source import close_sources

if TYPE_CHECKING:
    from recurra.broker.connection import Broker

BATCH = 128  # Readings a call, so that a backlog never keeps the loop from its other duties.


class Inputs:
    def __init__(self, config: Config, broker: "Broker | None", max_features: int = 1000) -> None:
        self._config = config
        self._broker = broker
        self._inbox = Inbox(config.sources)
        self._join = Join(config, max_features)
        self._receipts: list[Callable[[], object]] = []
        self._feeds = {name: Feed(name, config, self._inbox) for name in config.sources}
        self.sources = [make_source(config, feed, broker) for feed in self._feeds.values()]

    def start(self) -> None:
        for source in self.sources:
            source.start()

    def fileno(self) -> int:
        return self._inbox.fileno()

    @property
    def deadline(self) -> float:
        return self._join.deadline

    @property
    def finished(self) -> bool:
        return all(feed.state == "ended" for feed in self._feeds.values()) and self._inbox.is_empty()

    def take(self, now: float) -> list[Item]:
        self.acknowledge()
        deliveries, self._receipts = self._inbox.take(BATCH)
        items = self._join.take(deliveries)
        if len(deliveries) == BATCH:  # With a backlog the join stands at its last reading: newer values are queued.
            now = next((each.at for each in reversed(deliveries) if isinstance(each, Reading)), now)
        if row := self._join.tick(now):
            items.append(row)
        return items

    def acknowledge(self) -> None:
        """Tells the labels' senders that those taken so far are safe."""
        while self._receipts:
            self._receipts.pop(0)()

    def slow_down(self, factor: int) -> None:
        self._join.slowdown = factor
        for source in self.sources:
            source.slowdown = factor
            source.feed.slow_down(factor)

    def status(self) -> dict[str, dict[str, object]]:
        return {name: self._status(feed) for name, feed in self._feeds.items()}

    def _status(self, feed: Feed) -> dict[str, object]:
        kind = self._config.sources[feed.name].type
        shed, shed_labels = self._inbox.shed(feed.name)
        link = self._broker if self._broker and kind == "mqtt" else feed
        return {
            "type": kind,
            "state": "failed" if link.error else feed.state,
            "readings": feed.readings,
            "labels": feed.labels,
            "rejected": feed.rejected,
            "shed": shed,
            "shed_labels": shed_labels,
            "failures": link.failures,
            "error": link.error,
            "silent_for": None if feed.last_heard is None else round(time.monotonic() - feed.last_heard, 1),
            **feed.details,
        }

    def close(self) -> None:
        close_sources(self.sources, self._inbox)
