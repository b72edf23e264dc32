"""Answers and events on MQTT."""

import json
import threading
from collections.abc import Mapping

from recurra.broker.connection import Broker
from recurra.broker.topics import output_topics
from recurra.config.agent import MqttOutputConfig
from recurra.outputs.outbox import NOTABLE, ROUTINE, VITAL, Outbox
from recurra.outputs.state import state_text

QUEUE_BYTES = 1 << 18


class MqttOutput:
    def __init__(self, config: MqttOutputConfig, broker: Broker) -> None:
        self._topics = output_topics(config)
        self._every_row = config.every_row
        self._broker = broker
        self._retained = {"state": "unknown", "availability": "online"}
        self._lock = threading.RLock()
        self._outbox = Outbox[tuple[str, str, bool]]("mqtt", lambda message: broker.publish(*message), QUEUE_BYTES)
        broker.set_will(self._topics["availability"], "offline")
        broker.on_connect.append(self._republish)

    def answer(self, answer: Mapping[str, object], has_changed: bool) -> None:
        if has_changed:
            self._retain("state", state_text(answer["prediction"]))
        if has_changed or self._every_row:
            self._put("prediction", json.dumps(answer), NOTABLE if has_changed else ROUTINE)

    def event(self, event: Mapping[str, object]) -> None:
        self._put("event", json.dumps(event), NOTABLE)

    def status(self) -> dict[str, object]:
        return {**self._outbox.status(), "connected": self._broker.connected, "error": self._broker.error}

    def close(self) -> None:
        self._retain("availability", "offline")
        self._outbox.close(timeout=2 if self._broker.connected else 0)

    def _retain(self, leaf: str, payload: str) -> None:
        """Changes are not queued during an outage: played back later, they would switch things on and off."""
        with self._lock:
            self._retained[leaf] = payload
            if self._broker.connected:
                self._put(leaf, payload, VITAL)

    def _republish(self) -> None:
        with self._lock:
            for leaf, payload in self._retained.items():
                self._put(leaf, payload, VITAL)

    def _put(self, leaf: str, payload: str, rank: int) -> None:
        self._outbox.put((self._topics[leaf], payload, leaf in self._retained), len(payload), rank)
