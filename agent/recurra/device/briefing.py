"""Keeps a board's kit up to date. It runs on the main thread, since it reads the model."""

import math
from collections.abc import Callable

from recurra.config import Config
from recurra.pipeline.flow import Pipeline
from recurra.sources import Inputs
from recurra.sources.board.intake import Channels
from recurra.sources.board.kit import make_kit, refusal
from recurra.sources.board.source import BoardSource

CHECK_SECONDS = 1.0
URGENT_SECONDS = 30.0  # Each kit costs the board a write to its flash.


class Briefing:
    def __init__(self, board: BoardSource, config: Config, pipeline: Pipeline) -> None:
        self.deadline = 0.0
        self._board = board
        self._config = config
        self._pipeline = pipeline
        self._made_at = -math.inf
        self._channels: Channels | None = None
        self._concept: int | None = None
        self._labels = 0

    def tick(self, now: float) -> None:
        self.deadline = now + CHECK_SECONDS
        board, model = self._board, self._pipeline.model
        channels = board.session.intake.channels
        if channels is None or (channels == self._channels and now < self._made_at + self._pause()):
            return
        self._made_at, self._channels, self._concept, self._labels = now, channels, model.concept, model.labels
        try:
            summary = model.summary(board.config.summary_size, active_only=True)
        except ValueError as error:
            board.session.kit = refusal(str(error))
        else:
            board.session.kit = make_kit(summary, self._config, board.feed.name, channels)

    def _pause(self) -> float:
        model, interval = self._pipeline.model, self._board.config.summary_interval
        if model.strategy == "survival" or (model.concept, model.labels) == (self._concept, self._labels):
            return math.inf
        # Fewer labels than before means that one was undone.
        is_urgent = model.concept != self._concept or not self._labels <= model.labels < 2 * self._labels
        return min(interval, URGENT_SECONDS) if is_urgent else interval


def briefings(
    inputs: Inputs, config: Config, pipeline: Pipeline, answer: Callable[[], tuple[object, ...]]
) -> list[Briefing]:
    """Gives each board the agent's answers, and returns a timer for each."""
    boards = [source for source in inputs.sources if isinstance(source, BoardSource)]
    for board in boards:
        board.session.answer = answer
    return [Briefing(board, config, pipeline) for board in boards]
