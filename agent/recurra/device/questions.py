"""The agent's side of asking: the day's allowance, the event, and the question that is open."""

import math
import time
from collections.abc import Callable
from contextlib import suppress
from typing import Any

from recurra.config.agent import AskingConfig
from recurra.labels.asking import Asker
from recurra.service.agent import Agent
from recurra.service.sampler import named_context
from recurra.store.entries import Entry
from recurra.store.folder import touch
from recurra.store.journal import GivenLabel
from recurra.support.log import explain, warn

FILE_NAME = "asked"  # the day and its count of questions, so that a restart brings no new allowance
OPEN_FOR = 2 * 3600.0  # after this nobody remembers what was true
LEAST_PAUSE = 0.05  # between the rows that are weighed: a fast stream offers plenty, and is not slowed
_MINUTES_A_DAY = 1440

Event = dict[str, Any]


class Questions:
    def __init__(self, agent: Agent, config: AskingConfig) -> None:
        pipeline = agent.pipeline
        self._agent = agent
        self._per_day = config.per_day
        self._from, until = config.between or (0, _MINUTES_A_DAY)
        self._minutes = (until - self._from) % _MINUTES_A_DAY or _MINUTES_A_DAY
        self._asker = Asker(config.per_day, 60 * self._minutes, pipeline.model.seed)
        self._day, self._asked = self._read_count()
        self._may_ask = False
        self._next_look = -math.inf  # at the calendar
        self._last_row = agent.clock.now() - 2 * LEAST_PAUSE
        self._elapsed = 0.0  # in which it could have asked
        self._open: tuple[Event, Entry, int] | None = None  # with the count of the model's labels at the time
        self._emit: Callable[[Event], None] = pipeline.on_event or (lambda event: None)
        pipeline.on_event, pipeline.on_unlabelled_row = self._event, self._row

    def open_question(self) -> Event | None:
        """A question is closed by the next one, by any label, or by age."""
        if self._open is None:
            return None
        question, entry, labels = self._open
        agent = self._agent
        is_open = agent.pipeline.model.labels == labels and agent.clock.wall() - entry.arrived < OPEN_FOR
        return question if is_open else None

    def status(self) -> dict[str, Any]:
        asked = self._asked if self._day == self._today()[0] else 0
        return {"asking": {"per_day": self._per_day, "asked_today": asked}, "question": self.open_question()}

    def answer(self, row: int, value: Any) -> GivenLabel:
        if self._open is None or self._open[0]["row"] != row:
            raise ValueError("that question is no longer open")
        label = self._agent.labels.label_entry(value, self._open[1])
        self._open = None
        return label

    def _event(self, event: Event) -> None:
        self._asker.notice(event)
        self._emit(event)

    def _row(self, values: dict[str, Any], id: Any, prediction: Any) -> None:
        agent, now = self._agent, self._agent.clock.now()
        if now - self._last_row < LEAST_PAUSE:
            return
        pipeline, model = agent.pipeline, agent.pipeline.model
        if now >= self._next_look:
            self._look_at_calendar(now)
        waited, self._last_row = now - self._last_row, now
        if not self._may_ask or pipeline.frozen or pipeline.postponing or agent.labels.session:
            return
        self._elapsed += min(waited, self._asker.interval)  # an outage earns no burst of questions
        reason = self._asker.consider(model, named_context(model.context, values), self._elapsed)
        if reason and (entry := pipeline.newest_row(keep=True)):
            question = {
                "event": "label_wanted",
                "reason": reason,
                "guess": prediction,
                "confidence": round(model.confidence, 3),
                **({} if id is None else {"id": id}),
                "from": math.floor(1000 * entry.time - 1) / 1000,
                "to": math.ceil(1000 * entry.time + 1) / 1000,
                "row": model.rows,
            }
            self._open = question, entry, model.labels
            self._count_question()
            self._look_at_calendar(now)
            self._emit(question)

    def _today(self) -> tuple[str, int]:
        local = time.localtime(self._agent.clock.wall())
        return time.strftime("%Y-%m-%d", local), 60 * local.tm_hour + local.tm_min

    def _look_at_calendar(self, now: float) -> None:
        day, minute = self._today()
        if day != self._day:
            self._day, self._asked = day, 0
        self._may_ask = self._asked < self._per_day and (minute - self._from) % _MINUTES_A_DAY < self._minutes
        self._next_look = now + 60 - self._agent.clock.wall() % 60

    def _read_count(self) -> tuple[str, int]:
        with suppress(OSError, ValueError), open(self._agent.folder.file(FILE_NAME)) as file:
            day, count = file.read(64).split()
            return day, int(count)
        return "", 0

    def _count_question(self) -> None:
        self._asked += 1
        try:
            touch(path := self._agent.folder.file(FILE_NAME))
            with open(path, "w") as file:
                print(self._day, self._asked, file=file)
        except OSError as error:
            warn("disk", explain(error))
