"""Sync as the main loop sees it: a timer that starts rounds, and hands the model one summary at a time."""

import os
import random
import threading
import time
from binascii import crc32
from collections.abc import Callable
from typing import Any, Protocol

from recurra import Classifier, StateError
from recurra.broker.identity import lasting_id
from recurra.config import Config
from recurra.config.peers import PeersConfig
from recurra.peers.exchange import Exchange, Post
from recurra.peers.key_file import read_key
from recurra.peers.message import FleetKey, Message
from recurra.peers.version import Version
from recurra.service.agent import Agent
from recurra.service.loop import Loop
from recurra.strategy.rules import SLOWDOWNS, Switch
from recurra.support.log import warn

FIRST_ROUND = 1.0  # seconds, by which the strategy is known. Each pause is twice the last, up to the interval.


class Link(Protocol):
    via: str

    def sync(self) -> str | None:
        """One round, on the link's own thread. Returns its last error."""

    def close(self) -> None: ...


class Sync:
    def __init__(
        self, config: Config, peers: PeersConfig, agent: Agent, loop: Loop, strategy: Callable[[], Switch]
    ) -> None:
        if not agent.pipeline.model.can_share:
            raise ValueError(f"[peers] needs the default learner, mrec, not {agent.pipeline.model.learner}")
        self._config = peers
        self._agent = agent
        self._loop = loop
        self._strategy = strategy
        self._book = agent.peers
        name = peers.name or f"{os.uname().nodename[:40]}-{lasting_id(agent.folder.path)[-6:]}"
        self._exchange = Exchange(peers, name, FleetKey(read_key(peers.key_file)), self._book)
        self._summarised: tuple[object, ...] = ()
        self._pause = min(FIRST_ROUND, peers.interval)
        self._next_round = time.monotonic() + self._pause
        self._has_started = self._closed = False
        self._links = {link: threading.Event() for link in _make_links(config, peers, self._exchange)}
        for link in self._links:
            threading.Thread(target=self._work, args=[link], name=f"sync {link.via}", daemon=True).start()
        loop.watch(self._exchange.bell, self._clear_bell)

    @property
    def deadline(self) -> float:
        self._follow_strategy()  # the loop asks this on every turn, so also just after a switch
        return 0.0 if self._exchange.posts else self._next_round

    def tick(self, now: float) -> None:
        """One step a turn, so that rows are answered in between."""
        if now >= self._next_round:
            self._start_round(now)
        elif self._exchange.posts:
            self._receive(self._exchange.posts.popleft())

    def status(self) -> dict[str, Any]:
        exchange = self._exchange
        return {
            "name": exchange.offer.name,
            "sequence": exchange.offer.version.sequence,
            "paused": self._strategy().strategy == "survival",
            "in_use": len(self._book.in_use),
            **exchange.counts,
            "error": "; ".join(exchange.errors.copy().values()) or None,
        }

    def close(self) -> None:
        self._closed = True
        self._loop.unwatch(self._exchange.bell)
        self._exchange.close()
        for link, due in self._links.items():
            due.set()
            link.close()

    def _follow_strategy(self) -> None:
        strategy, exchange = self._strategy(), self._exchange
        exchange.is_open = self._has_started and strategy.strategy != "survival"
        exchange.is_taking = exchange.is_open and not (strategy.memory_pressure or self._agent.pipeline.frozen)

    def _start_round(self, now: float) -> None:
        strategy = self._strategy()
        self._pause = min(2 * self._pause, self._config.interval)
        slowdown = SLOWDOWNS["saver"] if strategy.strategy == "saver" else 1  # in survival a round does nothing
        self._next_round = now + self._pause * slowdown * random.uniform(0.9, 1.1)  # a fleet must not march in step
        if strategy.strategy != "survival" and not strategy.memory_pressure:  # a shrunk model lacks its concepts
            self._renew_offer()
        self._has_started = True
        self._follow_strategy()
        for due in self._links.values():
            due.set()

    def _renew_offer(self) -> None:
        """Only labels change what is offered. The drift of the running means is not worth a message."""
        model, own = self._agent.pipeline.model, self._book.own_version
        marks = self._agent.rewinds, model.labels, [concept["id"] for concept in model.concepts()]
        is_sharing = self._config.share and model.labels > 0
        if marks == self._summarised or not (is_sharing or own.sequence):
            return
        self._summarised = marks
        try:
            # An empty summary withdraws the last one.
            summary = (model if is_sharing else Classifier("64KiB")).summary(self._config.summary_size)
        except ValueError as error:
            warn("summary", f"nothing is shared: {error}")
            return
        self._put_on_offer(
            own if own.sequence and own.checksum == crc32(summary) else own.followed_by(summary), summary
        )

    def _put_on_offer(self, version: Version, summary: bytes) -> None:
        if version != self._book.own_version:
            self._book.own_version = version
            self._book.try_write()
        self._exchange.offer = Message(self._exchange.offer.name, version, summary)

    def _receive(self, post: Post) -> None:
        message, book, offer = post.message, self._book, self._exchange.offer
        if offer.summary and offer.version.is_overtaken_by(message.yours):
            # This device was reset, or restored from a copy: it must go on from the last sequence that others saw.
            self._put_on_offer(message.yours.followed_by(offer.summary), offer.summary)
        if message.name == offer.name:
            return
        if not message.summary:
            book.hear(message.name, post.via, self._agent.clock.wall())
        elif message.version.sequence <= book.version_of(message.name).sequence:
            self._exchange.count(replayed=1)
        elif self._exchange.is_taking:
            book.hear(message.name, post.via, self._agent.clock.wall(), message.version)
            try:
                book.take(self._agent.pipeline.model, message.name, message.summary)
                self._exchange.count(summaries_received=1)
            except StateError as error:
                self._exchange.count(refused=1)
                warn("peer", f"{message.name}: {error}")
            book.try_write()

    def _clear_bell(self) -> None:
        os.read(self._exchange.bell, 256)

    def _work(self, link: Link) -> None:
        due = self._links[link]
        while due.wait() and not self._closed:
            due.clear()
            if error := link.sync():
                self._exchange.errors[link.via] = error
            else:
                self._exchange.errors.pop(link.via, None)


def _make_links(config: Config, peers: PeersConfig, exchange: Exchange) -> list[Link]:
    links: list[Link] = []
    if peers.mqtt and config.mqtt:
        from recurra.peers.fleet import Fleet

        links.append(Fleet(config.mqtt, peers.mqtt.topic, exchange))
    if peers.lan:
        from recurra.peers.lan import Lan

        links.append(Lan(peers.lan, exchange))
    return links
