"""Keeps the agent's device in Home Assistant up to date, and listens to its controls.

The broker's thread only queues what it hears. All else happens in the main loop, which owns the model.
"""

import json
import math
import os
from collections import deque
from collections.abc import Callable, Mapping
from contextlib import suppress
from functools import partial
from typing import TYPE_CHECKING, Any

from recurra.broker.connection import Broker, Message, Subscription
from recurra.config.agent import MqttOutputConfig
from recurra.device.home_assistant.controls import MAX_COMMAND_BYTES, Controls
from recurra.device.home_assistant.entities import Entities
from recurra.outputs.outbox import NOTABLE, ROUTINE, Outbox
from recurra.service.agent import Agent
from recurra.service.loop import Loop
from recurra.support.log import warn

if TYPE_CHECKING:
    from recurra.device.questions import Questions

INTERVAL = 5.0  # between updates of the details: Home Assistant stores every change
MAX_QUEUED = 128
QUEUE_BYTES = 1 << 16


class HomeAssistant:
    def __init__(
        self,
        config: MqttOutputConfig,
        broker: Broker,
        agent: Agent,
        loop: Loop,
        strategy: Callable[[], str],
        questions: "Questions | None",
    ) -> None:
        self._agent, self._strategy, self._questions = agent, strategy, questions
        self._entities = entities = Entities(config, asks=questions is not None)
        self._outbox = Outbox[tuple[str, str]]("home assistant", lambda each: broker.publish(*each, True), QUEUE_BYTES)
        self._broker = broker
        self._announced: set[str] = set()
        self._classes: list[Any] | None = None  # those that have buttons; None until the entities are announced
        self._details = ""
        self._confidence: Any = None
        self._controls = Controls(agent)
        self._jobs: deque[Callable[[], None]] = deque()
        self._bell, self._bell_push = os.pipe2(os.O_NONBLOCK | os.O_CLOEXEC)
        self.deadline = math.inf
        loop.watch(self._bell, self._do_jobs)
        loop.timers.append(self)
        broker.on_connect.append(self._hear_connection)
        broker.subscribe(Subscription((entities.birth_topic,), self._hear_birth, durable=False))
        # Durable, which also keeps these from any source whose wildcard covers them.
        broker.subscribe(Subscription((f"{entities.base}/command/+",), self._hear_command, durable=True))
        broker.subscribe(Subscription((entities.topic("+", "+"),), self._hear_entity, durable=True))

    def answer(self, answer: Mapping[str, Any], has_changed: bool) -> None:
        self._confidence = None if answer["prediction"] is None else answer["confidence"]
        if has_changed and self.deadline != math.inf:
            self.deadline = min(self.deadline, self._agent.clock.now() + 0.2)

    def status(self) -> dict[str, object]:
        return self._outbox.status()

    def close(self) -> None:
        self._outbox.close(timeout=1 if self._broker.connected else 0)

    def tick(self, now: float) -> None:
        if not self._broker.connected:  # all is sent again on connecting
            self.deadline = math.inf
            return
        self.deadline = now + INTERVAL
        if (classes := self._agent.pipeline.model.classes) != self._classes:
            self._announce(classes)
        if (details := json.dumps(self._gather_details())) != self._details:
            self._details = details
            self._publish(f"{self._entities.base}/details", details, ROUTINE)

    def _gather_details(self) -> dict[str, Any]:
        model = self._agent.pipeline.model
        names = {concept["id"]: concept["name"] for concept in model.concepts()}
        return {
            "confidence": None if self._confidence is None else round(100 * self._confidence),
            "concept": names.get(model.concept) or model.concept,
            "strategy": self._strategy(),
            "minutes": self._controls.minutes,
            "last_label": self._controls.last_label,
            "label_wanted": "ON" if self._questions and self._questions.open_question() else "OFF",
        }

    def _announce(self, classes: list[Any]) -> None:
        before, self._announced = self._announced, set()
        for topic, payload in self._entities.messages(classes):
            self._announced.add(topic)
            if self._classes is None or topic not in before:
                self._publish(topic, payload)
        self._classes = classes
        for topic in before:
            self._withdraw_if_stale(topic)

    def _announce_again(self) -> None:
        self._classes, self._details = None, ""
        self.tick(self._agent.clock.now())

    def _withdraw_if_stale(self, topic: str) -> None:
        if self._announced and topic not in self._announced:
            self._publish(topic, "")

    def _publish(self, topic: str, payload: str, rank: int = NOTABLE) -> None:
        self._outbox.put((topic, payload), len(payload), rank)

    def _obey(self, message: Message) -> None:
        self._controls.obey(message)
        self.tick(self._agent.clock.now())

    def _do_jobs(self) -> None:
        os.read(self._bell, 4096)
        while self._jobs:
            self._jobs.popleft()()

    # The rest runs on the broker's thread.

    def _hear_connection(self) -> None:
        self._later(self._announce_again)

    def _hear_birth(self, message: Message) -> None:
        if message.payload == b"online" and not message.retained:
            self._later(self._announce_again)

    def _hear_command(self, message: Message) -> None:
        cut = message._replace(payload=message.payload[: MAX_COMMAND_BYTES + 1])
        if not self._later(partial(self._obey, cut)):
            message.acknowledge()

    def _hear_entity(self, message: Message) -> None:
        """An earlier run may have left a button for a class that this model does not have."""
        message.acknowledge()
        if message.retained and message.payload:
            self._later(partial(self._withdraw_if_stale, message.topic))

    def _later(self, job: Callable[[], None]) -> bool:
        if len(self._jobs) >= MAX_QUEUED:
            warn("home assistant", "messages from Home Assistant come too fast; one was dropped")
            return False
        self._jobs.append(job)
        with suppress(BlockingIOError):
            os.write(self._bell_push, b"\0")
        return True
