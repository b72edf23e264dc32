"""From the pipeline, through the decision, to the outputs."""

import time
from typing import Any

from recurra.config import Config
from recurra.outputs import Outputs
from recurra.outputs.decision import Decision
from recurra.pipeline.flow import Pipeline
from recurra.service.stdio import LineWriter


class Answers:
    def __init__(self, config: Config, pipeline: Pipeline, outputs: Outputs, writer: LineWriter) -> None:
        self._decision = Decision(config.decision)
        self._pipeline = pipeline
        self._outputs = outputs
        self._lines = writer.lines
        self._has_answered = False
        has_boards = any(source.type == "board" for source in config.sources.values())
        has_targets = bool(config.outputs.mqtt or config.outputs.command or has_boards)
        pipeline.on_answer = self._answer if has_targets or not self._decision.is_plain else writer.lines.answer
        pipeline.on_event = self._event

    def latest(self) -> tuple[object, ...]:
        """The last answer, once there is one. A board's thread asks this."""
        return (self._outputs.state,) if self._has_answered else ()

    def _answer(self, id: Any, state: Any, confidence: float, concept: int | None) -> None:
        outputs, decision = self._outputs, self._decision
        if not decision.is_plain:
            state, confidence = decision.decide(state, confidence, self._pipeline.model.probabilities, time.monotonic())
        if state is not outputs.state or outputs.want_every_row:
            answer = {"prediction": state, "confidence": round(confidence, 3), "concept": concept}
            outputs.answer(answer if id is None else {"id": id, **answer})
        self._has_answered = True
        self._lines.answer(id, state, confidence, concept)

    def _event(self, event: dict[str, Any]) -> None:
        self._outputs.event(event)
        self._lines.event(event)
