"""Where the network's threads meet the agent's. They read the offer and post what came; none touches the model."""

import os
import threading
import time
from collections import Counter, deque
from contextlib import suppress
from typing import NamedTuple

from recurra.config.peers import PeersConfig
from recurra.peers.book import PeerBook
from recurra.peers.message import FleetKey, Message, Refused
from recurra.peers.version import Version
from recurra.support.allowance import Allowance
from recurra.support.log import explain, warn

MAX_POSTED = 64
COUNTS = ("bytes_sent", "bytes_received", "summaries_sent", "summaries_received", "replayed", "refused", "failures")


class Post(NamedTuple):
    message: Message
    via: str


class Exchange:
    def __init__(self, config: PeersConfig, name: str, key: FleetKey, book: PeerBook) -> None:
        self.key = key
        self.book = book
        self.offer = Message(name, Version())
        self.is_open = False  # nothing is sent or answered
        self.is_taking = False
        self.posts: deque[Post] = deque()
        self.counts = Counter(dict.fromkeys(COUNTS, 0))
        self.errors: dict[str, str] = {}  # of the last round, by the way to sync
        self._fetches = Allowance(config.max_fetched, config.max_fetched / config.interval, time.monotonic())
        self._lock = threading.Lock()
        self.bell, self._bell_rope = os.pipe2(os.O_NONBLOCK | os.O_CLOEXEC)
        self._closed = False

    def claim(self, card: Message) -> bool:
        """Whether to fetch this card's summary. A yes spends one of the interval's fetches."""
        is_new = card.version.sequence > self.book.version_of(card.name).sequence and card.name != self.offer.name
        with self._lock:
            return is_new and self.is_taking and self._fetches.spend(1, time.monotonic())

    def post(self, message: Message, via: str) -> None:
        """What is dropped here is fetched again in a later round."""
        with self._lock, suppress(BlockingIOError):
            if len(self.posts) < MAX_POSTED and not self._closed:
                self.posts.append(Post(message, via))
                os.write(self._bell_rope, b"\0")

    def count(self, **amounts: int) -> None:
        with self._lock:
            self.counts.update(amounts)

    def report(self, where: str, error: Exception) -> str:
        kind = "refused" if isinstance(error, Refused) else "failures"
        self.count(**{kind: 1})
        warn(f"sync {kind}", text := f"sync with {where}: {explain(error)}")
        return text

    def close(self) -> None:
        with self._lock:
            self.is_open, self._closed = False, True
            os.close(self.bell)
            os.close(self._bell_rope)
