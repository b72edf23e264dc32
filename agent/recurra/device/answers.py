"""From the pipeline, through the decision, to the outputs."""

import time
from typing import Any

from recurra.outputs import Outputs
from recurra.service.agent import Agent
from recurra.service.stdio import LineWriter


class Answers:
    def __init__(self, agent: Agent, outputs: Outputs, writer: LineWriter) -> None:
        self.writer = writer
        self.latest: tuple[object, ...] = ()  # the last answer, once there is one
        self._outputs = outputs
        self._pipeline = agent.pipeline
        self._pipeline.on_answer, self._pipeline.on_event = self._answer, self._event

    def _answer(self, id: Any, prediction: Any, confidence: float, concept: int | None) -> None:
        state, confidence = self._outputs.decide(
            prediction, confidence, self._pipeline.model.probabilities, time.monotonic()
        )
        self.latest = (state,)
        answer = {"prediction": state, "confidence": round(confidence, 3), "concept": concept}
        self._outputs.answer(answer if id is None else {"id": id, **answer})
        self.writer.lines.answer(id, state, confidence, concept)

    def _event(self, event: dict[str, Any]) -> None:
        self._outputs.event(event)
        self.writer.lines.event(event)
