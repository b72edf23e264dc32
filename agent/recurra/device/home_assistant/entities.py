"""The entities that Home Assistant's MQTT discovery is told of."""

import json
import re
import zlib
from collections.abc import Iterator, Sequence
from typing import Any

from recurra.config.agent import MqttOutputConfig
from recurra.core.reading.labels import label_key
from recurra.outputs.state import state_text

MAX_BUTTONS = 24
MAX_MINUTES = 1440


def safe_id(text: str) -> str:
    """Only the characters that a discovery topic allows. The checksum keeps apart texts that differ in the others."""
    return f"{re.sub('[^a-zA-Z0-9]+', '_', text)[:40]}_{zlib.crc32(text.encode()):08x}"


class Entities:
    def __init__(self, config: MqttOutputConfig, asks: bool) -> None:
        self.base = config.topic.rstrip("/")
        self.birth_topic = f"{config.discovery_prefix.rstrip('/')}/status"
        self._prefix = config.discovery_prefix.rstrip("/")
        self._node = safe_id(self.base)
        self._asks = asks

    def topic(self, component: str, name: str) -> str:
        return f"{self._prefix}/{component}/{self._node}/{name}/config"

    def messages(self, classes: Sequence[Any]) -> Iterator[tuple[str, str]]:
        """Each entity's topic and its config."""
        name = " ".join(["Recurra", *(level for level in self.base.split("/") if level.lower() != "recurra")])
        device = {"identifiers": [self._node], "name": name, "model": "Recurra"}
        for component, name, keys in self._each(classes):
            shared = {"unique_id": f"{self._node}_{name}", "availability_topic": f"{self.base}/availability"}
            yield self.topic(component, name), json.dumps({**keys, **shared, "device": device})

    def _each(self, classes: Sequence[Any]) -> Iterator[tuple[str, str, dict[str, Any]]]:
        yield "sensor", "prediction", {"name": "Prediction", "state_topic": f"{self.base}/state"}
        percent = {"unit_of_measurement": "%", "state_class": "measurement"}
        yield "sensor", "confidence", {**self._detail("confidence", "Confidence"), **percent}
        yield "sensor", "concept", self._detail("concept", "Concept")
        yield "sensor", "strategy", {**self._detail("strategy", "Strategy"), "entity_category": "diagnostic"}
        yield "sensor", "last_label", self._detail("last_label", "Last label")
        if self._asks:
            yield "binary_sensor", "label_wanted", self._detail("label_wanted", "Label wanted")
        # Retained, so that the broker remembers the choice over the agent's restarts.
        limits = {"min": 1, "max": MAX_MINUTES, "unit_of_measurement": "min", "retain": True}
        yield "number", "minutes", {**self._detail("minutes", "Label the last"), **self._command("minutes"), **limits}
        yield "text", "new_class", {"name": "Label as", **self._command("text")}
        yield "button", "undo", {"name": "Undo the last label", **self._command("undo")}
        for label in classes[:MAX_BUTTONS]:
            press = {"name": f"It was {state_text(label)}", "payload_press": json.dumps({"label": label})}
            yield "button", f"label_{safe_id(label_key(label) or '')}", {**press, **self._command("label")}

    def _detail(self, key: str, name: str) -> dict[str, Any]:
        return {"name": name, "state_topic": f"{self.base}/details", "value_template": f"{{{{ value_json.{key} }}}}"}

    def _command(self, leaf: str) -> dict[str, Any]:
        return {"command_topic": f"{self.base}/command/{leaf}", "qos": 1}
