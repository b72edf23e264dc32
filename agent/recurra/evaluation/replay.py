"""Plays recorded rows through the pipeline, with labels as scarce and as late as asked, and scores every row."""

import random
from collections import Counter, OrderedDict, deque
from typing import Any

from recurra.pipeline.flow import Pipeline
from recurra.pipeline.scores import Guess, Scoreboard

MAX_UNLABELLED = 10_000  # rows that can await a later line with their id and label

# A row's line, its number in the model, the id under which it waits there, and its values.
Row = tuple[int, int, str | None, dict[str, Any]]


class Replay:
    true_concept: tuple[str, ...] = ()  # the column, if any, that `row` takes out to judge concepts by

    def __init__(self, pipeline: Pipeline, label_share: float = 1.0, label_delay: int = 0, seed: int = 0) -> None:
        self.pipeline = pipeline
        self.scores = Scoreboard(pipeline.model.max_classes)
        self.rows = 0
        self.labels_given = 0
        self.events: Counter[str] = Counter()
        self._share = label_share
        self._delay = label_delay
        self._draw = random.Random(seed).random
        self._on_the_way: deque[tuple[Row, Any, str]] = deque()
        self._unlabelled: OrderedDict[str, tuple[Row, Guess]] = OrderedDict()
        pipeline.on_event = self._on_event

    def row(self, line: int, values: dict[str, Any], label: Any = None, id: object = None) -> None:
        """Predict a row, score it, and give the labels that are due."""
        pipeline = self.pipeline
        number = pipeline.model.rows
        try:
            truth = self.scores.key(label)
            # A live stream that continues the saved model must not mistake this row for one of its own.
            waits_as = f"replayed {number}" if self._delay or (truth is None and id is not None) else None
            guess = self.scores.guess(pipeline.row(values, waits_as))
        except ValueError as error:
            pipeline.reject(line, error)
            return
        self.rows += 1
        row = line, number, waits_as, values
        if id is not None:
            self._unlabelled.pop(str(id), None)
        if truth is not None:
            self._judge(row, guess, label, truth)
        elif id is not None:
            self._unlabelled[str(id)] = row, guess
            if len(self._unlabelled) > MAX_UNLABELLED:
                self._unlabelled.popitem(last=False)
        self._give_up_to(number - self._delay)

    def label(self, line: int, id: object, label: Any) -> None:
        """Take a line that holds only the label of an earlier row."""
        try:
            truth = self.scores.key(label)
        except ValueError as error:
            self.pipeline.reject(line, error)
            return
        if truth is None:
            return
        if str(id) not in self._unlabelled:
            self.pipeline.expired(id)
            return
        self._judge(*self._unlabelled.pop(str(id)), label, truth)
        self._give_up_to(self.pipeline.model.rows - 1 - self._delay)

    def finish(self) -> None:
        """Give the labels that are still on their way, so that a saved model misses none."""
        self._give_up_to(self.pipeline.model.rows)

    def findings(self) -> dict[str, Any]:
        """What it measured beside the scores."""
        return {}

    def _on_event(self, event: dict[str, Any]) -> None:
        self.events[event["event"]] += 1

    def _judge(self, row: Row, guess: Guess, label: Any, truth: str) -> None:
        self.scores.score(guess, truth)
        self._send(row, label, truth)

    def _send(self, row: Row, label: Any, truth: str) -> None:
        if self._share == 1 or self._draw() < self._share:
            self._on_the_way.append((row, label, truth))

    def _give_up_to(self, last_row: int) -> None:
        while self._on_the_way and self._on_the_way[0][0][1] <= last_row:
            (line, number, waits_as, values), label, truth = self._on_the_way.popleft()
            try:
                if waits_as is None:
                    self.pipeline.learn(values, None, label)
                else:
                    self.pipeline.learn_remembered(waits_as, values, label, number)
            except ValueError as error:
                self.pipeline.reject(line, error)
            else:
                self.labels_given += 1
                self.scores.reveal(truth)
