"""MQTT topics: readings as plain or JSON payloads, and a topic for labels."""

import time

from recurra.broker.connection import Broker, Message, Subscription
from recurra.config.sources import MqttSourceConfig
from recurra.formats.json_lines import parse_line
from recurra.rows.items import Values
from recurra.sources.feed import Feed
from recurra.sources.labels import parse_label_message
from recurra.sources.source import GATHER, Source
from recurra.support.log import warn

MAX_PAYLOAD_BYTES = 1 << 16
MAX_TOPICS = 1024
RARE_PER_SECOND = 5
GATHER_ROWS = 0.01  # Shorter than for a window's samples, since each of these waits for its answer.


class MqttSource(Source):
    """It has no thread of its own: the broker's calls it."""

    def __init__(self, config: MqttSourceConfig, feed: Feed, broker: Broker, own_topics: frozenset[str]) -> None:
        super().__init__(feed)
        self._config = config
        self._broker = broker
        self._own_topics = own_topics
        self._last_payloads: dict[str, int] = {}
        self._second = 0
        self._counts: dict[str, int] = {}
        broker.subscribe(Subscription(config.topics, self._take_reading, durable=False))
        if config.label_topic:
            broker.subscribe(Subscription((config.label_topic,), self._take_label, durable=True))

    def start(self) -> None:
        pass

    def _take_reading(self, message: Message) -> None:
        # A wildcard may cover the agent's own answers, which it must never learn from.
        if message.topic in self._own_topics or not self._is_news(message):
            return
        try:
            values = self._parse(message)
        except ValueError as error:
            self.feed.reject(f"{message.topic[:100]}: {error}")
            return
        is_rare = self._is_rare(message.topic)
        self.feed.reading(values, message.retained, is_rare and not self._config.window)
        if not is_rare:
            self._broker.gather(GATHER if self._config.window else GATHER_ROWS)

    def _is_news(self, message: Message) -> bool:
        """After a reconnection the broker repeats retained readings. That must not make a stale one fresh."""
        digest = hash(message.payload)
        if self._last_payloads.get(message.topic) == digest:
            return not message.retained
        if len(self._last_payloads) >= MAX_TOPICS:
            self._last_payloads.clear()
        self._last_payloads[message.topic] = digest
        return True

    def _is_rare(self, topic: str) -> bool:
        second = int(time.monotonic())
        if second != self._second:
            self._second, self._counts = second, {}
        self._counts[topic] = count = self._counts.get(topic, 0) + 1
        return count <= RARE_PER_SECOND

    def _parse(self, message: Message) -> Values:
        topic, payload = message.topic, _limited(message.payload).strip()
        bare = (self._config.id, self._config.label)
        if payload.startswith(b"{"):
            fields = parse_line(payload, bare) or {}
            return {name if name in bare else f"{topic}.{name}": value for name, value in fields.items()}
        if payload.startswith((b"[", b'"')):
            return {topic + name[1:]: value for name, value in (parse_line(b'{"_":%b}' % payload) or {}).items()}
        try:
            return {topic: payload.decode()}
        except UnicodeDecodeError:
            raise ValueError("the payload is not UTF-8 text") from None

    def _take_label(self, message: Message) -> None:
        try:
            is_used = self.feed.inbox.with_receipt(message.acknowledge, self._feed_label, message)
        except ValueError as error:
            self.feed.reject(f"{message.topic}: {error}")
            return
        if not is_used:
            warn("retained label", f"{message.topic}: skipped a retained label, which may have been learned before")

    def _feed_label(self, message: Message) -> bool:
        fields = parse_label_message(_limited(message.payload))
        if self._config.hold_label and fields.keys() == {"label"}:
            self.feed.reading({self._config.label: fields["label"]}, stored=message.retained)
        elif message.retained:
            return False
        else:
            self.feed.label(fields.pop("label"), fields.pop("id", None), fields, message.away_since)
        return True


def _limited(payload: bytes) -> bytes:
    if len(payload) > MAX_PAYLOAD_BYTES:
        raise ValueError("the payload is longer than 64 KiB")
    return payload
