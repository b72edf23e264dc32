"""The one MQTT connection, shared by sources and outputs. It reconnects by itself, and subscribes again each time."""

import math
import sys
import threading
import time
from collections import deque
from collections.abc import Callable
from contextlib import suppress
from functools import lru_cache, partial
from typing import TYPE_CHECKING, Any, NamedTuple

from recurra.broker.buffer import ReadBuffer
from recurra.broker.client import new_client
from recurra.config.agent import MqttConfig
from recurra.support.log import explain, warn

if TYPE_CHECKING:
    from paho.mqtt.client import MQTTMessage

MAX_UNCONFIRMED = 16  # Below paho's own limit of 20, past which it would queue without bound.
MAX_RETRY_DELAY = 30
COPY_WINDOW = 0.25  # A broker may send one copy for each filter that matches; the copies come together.


class Message(NamedTuple):
    topic: str
    payload: bytes
    retained: bool  # A stored message, sent because we subscribed.
    away_since: float | None  # It was held for us, and published at some time after this (monotonic).
    acknowledge: Callable[[], object]


class Subscription(NamedTuple):
    filters: tuple[str, ...]
    handle: Callable[[Message], None]
    durable: bool  # The broker holds these while we are away, and until the handler acknowledges them.


def _nothing() -> None:
    """A message of QoS 0 needs no acknowledgement."""


class Broker:
    def __init__(self, config: MqttConfig, client_id: str, lasting: bool) -> None:
        self._client = client = new_client(config, client_id, clean_session=not lasting, manual_ack=True)
        from paho.mqtt.client import topic_matches_sub

        self.connected = False
        self.error: str | None = None
        self.failures = 0
        self.on_connect: list[Callable[[], None]] = []
        self._config = config
        self._matches = topic_matches_sub
        self._subscriptions: list[Subscription] = []
        self._takers = lru_cache(1024)(self._find_takers)
        self._filters: list[tuple[str, int]] = []
        self._away_since = time.monotonic()
        self._backlog_until = math.inf
        self._backlog = 0
        self._previous = ("", b"", 0.0)
        self._handled: deque[tuple[int, bytes]] = deque(maxlen=64)
        self._unconfirmed = 0
        self._window = 1
        self._closed = False
        self._changed = threading.Condition()
        self._buffer = ReadBuffer(client, self._take)
        client.on_connect = self._connected
        client.on_connect_fail = self._unreachable
        client.on_disconnect = self._disconnected
        client.on_subscribe = self._subscribed
        client.on_message = self._received
        client.on_publish = self._confirmed
        client.suppress_exceptions = True
        client.reconnect_delay_set(1, MAX_RETRY_DELAY)

    @property
    def subscribed(self) -> bool:
        """Whether what comes now is live: the broker has confirmed the filters, and sent what it held."""
        return self.connected and time.monotonic() >= self._backlog_until

    def subscribe(self, subscription: Subscription) -> None:
        """Call before `start`. The handler runs on the network thread."""
        self._subscriptions.append(subscription)
        self._takers.cache_clear()

    def gather(self, seconds: float) -> None:
        """For a handler of a fast signal: with nothing more to read, lets messages collect, to wake less often."""
        if not self._unconfirmed:  # the same thread sends our own
            self._buffer.pause = seconds

    def set_will(self, topic: str, payload: str) -> None:
        self._client.will_set(topic, payload, qos=1, retain=True)

    def start(self) -> None:
        self._client.connect_async(self._config.host, self._config.port)
        self._client.loop_start()

    def publish(self, topic: str, payload: str, retain: bool) -> None:
        """Blocks until the broker can take the message, so it is for an output's own thread."""
        with self._changed:
            self._changed.wait_for(lambda: self._closed or (self.connected and self._unconfirmed < self._window))
            if self._closed:
                return
            self._unconfirmed += 1
        self._client.publish(topic, payload, qos=1, retain=retain)

    def close(self) -> None:
        with self._changed:
            self._changed.wait_for(lambda: not (self.connected and self._unconfirmed), timeout=2)
            self._closed = True
            self._changed.notify_all()
        self._client.disconnect()
        with self._changed:
            self._changed.wait_for(lambda: not self.connected, timeout=1)

    def _connected(self, client: Any, _data: Any, _flags: Any, reason: Any, _properties: Any) -> None:
        if reason.is_failure:
            self._fail(f"refused the connection: {reason}")
            return
        self.error = None
        self._backlog_until, self._backlog = math.inf, 0
        filters: dict[str, int] = {}
        for subscription in self._subscriptions:
            for topic in subscription.filters:
                filters[topic] = max(filters.get(topic, 0), int(subscription.durable))
        # Durable ones first: where filters overlap, a broker may use the first that matches.
        self._filters = sorted(filters.items(), key=lambda pair: -pair[1])
        if filters:
            client.subscribe(self._filters)
        self._set_connected(True)
        for listener in self.on_connect:
            listener()

    def _subscribed(self, _client: Any, _data: Any, _mid: int, reasons: list[Any], _properties: Any) -> None:
        # Held messages come before this answer, except that a long backlog is sent a few at a time.
        self._backlog_until = time.monotonic() + (5 if self._backlog >= 10 else 0)
        refused = [topic for (topic, _), reason in zip(self._filters, reasons, strict=False) if reason.is_failure]
        if refused:
            self._fail(f"refused the subscription to {', '.join(refused)}")

    def _unreachable(self, *_: Any) -> None:
        cause = sys.exception()  # paho calls this while it handles the error, but does not pass it.
        self._fail(f"cannot be reached: {explain(cause)}" if isinstance(cause, Exception) else "cannot be reached")

    def _disconnected(self, *_: Any) -> None:
        if self.connected:
            self._away_since = time.monotonic()
        if not self._closed and (self.connected or not self.error):
            self._fail("was lost" if self.connected else "closed the connection; does it expect TLS or a certificate?")
        self._set_connected(False)

    def _fail(self, what: str) -> None:
        self.failures += 1
        self.error = f"the MQTT broker at {self._config.host}:{self._config.port} {what}"
        warn("mqtt", self.error)

    def _set_connected(self, connected: bool) -> None:
        with self._changed:
            self.connected = connected
            # paho sends unconfirmed messages again on connecting. A new state must not overtake an old one.
            self._window = 1
            self._changed.notify_all()

    def _confirmed(self, *_: Any) -> None:
        with self._changed:
            self._unconfirmed -= 1
            if not self._unconfirmed:
                self._window = MAX_UNCONFIRMED
            self._changed.notify_all()

    def _find_takers(self, topic: str) -> list[Subscription]:
        takers = [each for each in self._subscriptions if any(self._matches(one, topic) for one in each.filters)]
        return [each for each in takers if each.durable][:1] or takers

    def _received(self, _client: Any, _data: Any, raw: "MQTTMessage") -> None:
        payload = bytes(raw.payload)
        acknowledge = partial(self._acknowledge, raw.mid, raw.qos) if raw.qos else _nothing
        if raw.qos:
            mark = (raw.mid, payload[:256])
            if raw.dup and mark in self._handled:  # sent again because our acknowledgement was lost
                acknowledge()
                return
            self._handled.append(mark)
        self._take(raw.topic, payload, raw.retain, acknowledge)

    def _acknowledge(self, id: int, qos: int) -> None:
        with suppress(OSError):
            self._client.ack(id, qos)

    def _take(
        self, topic: str, payload: bytes, retained: bool = False, acknowledge: Callable[[], None] = _nothing
    ) -> None:
        takers, now = self._takers(topic), time.monotonic()
        if not takers or self._is_copy(topic, payload, now):
            acknowledge()
            return
        held = now < self._backlog_until
        self._backlog += held
        message = Message(topic, payload, retained, self._away_since if held else None, acknowledge)
        if not takers[0].durable:
            acknowledge()
        for taker in takers:
            try:
                taker.handle(message)
            except Exception as error:  # One odd message must not end the network thread.
                warn("mqtt message", f"{topic[:100]}: {explain(error)}")

    def _is_copy(self, topic: str, payload: bytes, now: float) -> bool:
        before, self._previous = self._previous, (topic, payload, now)
        is_same = before[1] == payload and before[0] == topic and now - before[2] < COPY_WINDOW
        return is_same and sum(self._matches(one, topic) for one, _ in self._filters) > 1
