"""A short MQTT 5 connection that reads and writes retained messages. It is not the one that carries readings."""

import time
from collections.abc import Callable, Collection
from typing import Any, Self

from recurra.broker.client import new_client
from recurra.broker.identity import visitor_id
from recurra.config.agent import MqttConfig
from recurra.peers.message import MAX_MESSAGE

CONNECTION_SECONDS = 60.0
STRAGGLER_SECONDS = 0.25  # a broker may look for retained messages only after it has confirmed the subscription
_PACKET_OVERHEAD = 1024


class Mailbox:
    def __init__(self, config: MqttConfig) -> None:
        self._config = config
        self._client = client = new_client(config, visitor_id(), protocol=5)
        self._answers: list[list[Any]] = []  # the reason codes of each confirmation
        self._awaited: Collection[str] = ()
        self._arrived: dict[str, bytes] = {}
        self._deadline = 0.0
        client.on_connect = lambda _client, _data, _flags, reason, _properties: self._answers.append([reason])
        client.on_publish = lambda _client, _data, _id, reason, _properties: self._answers.append([reason])
        client.on_subscribe = lambda _client, _data, _id, reasons, _properties: self._answers.append(reasons)
        client.on_unsubscribe = client.on_subscribe
        client.on_message = self._on_message

    def __enter__(self) -> Self:
        from paho.mqtt.packettypes import PacketTypes
        from paho.mqtt.properties import Properties

        properties = Properties(PacketTypes.CONNECT)  # type: ignore[no-untyped-call]
        properties.MaximumPacketSize = MAX_MESSAGE + _PACKET_OVERHEAD  # the broker then never sends a larger one
        self._deadline = time.monotonic() + CONNECTION_SECONDS
        self._client.connect(self._config.host, self._config.port, clean_start=True, properties=properties)
        try:
            self._confirm("the connection, which needs MQTT 5")
        except BaseException:
            self.__exit__()
            raise
        return self

    def __exit__(self, *_: object) -> None:
        self._client.disconnect()
        if link := self._client.socket():
            link.close()
        del self._client  # Its callbacks lead back here, which would keep the summaries until a full collection.

    def read(self, topics: Collection[str]) -> dict[str, bytes]:
        """The retained message of each topic that has one. The topics are exact, so their number bounds the traffic."""
        self._awaited, self._arrived = topics, {}
        if topics:
            self._client.subscribe([(topic, 0) for topic in topics])
            self._confirm("a subscription")
            patience = time.monotonic() + STRAGGLER_SECONDS
            self._run_until(lambda: len(self._arrived) == len(topics) or time.monotonic() > patience)
            self._client.unsubscribe(list(topics))
            self._confirm("to end a subscription")  # what was on its way comes before this answer
        return self._arrived

    def write(self, topic: str, payload: bytes) -> None:
        self._client.publish(topic, payload, qos=1, retain=True)
        self._confirm(f"a message on {topic}")

    def _on_message(self, _client: object, _data: object, message: Any) -> None:
        if message.payload and message.topic in self._awaited:
            self._arrived[message.topic] = bytes(message.payload)

    def _confirm(self, what: str) -> None:
        self._run_until(lambda: bool(self._answers))
        for reason in self._answers.pop():
            if reason.is_failure:
                raise ConnectionError(f"it refused {what}: {reason}")

    def _run_until(self, is_done: Callable[[], bool]) -> None:
        while not is_done():
            if time.monotonic() > self._deadline:
                raise TimeoutError("timed out")
            if self._client.loop(STRAGGLER_SECONDS) and not is_done():
                raise ConnectionError("it closed the connection")
