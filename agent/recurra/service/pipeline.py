"""The way of every row and label, whatever its source: prepare, predict, answer, learn."""

from collections import Counter
from collections.abc import Callable
from typing import Any

from recurra import Classifier
from recurra.log import warn
from recurra.service.settings import Settings

Values = dict[str, Any]
MAX_ID_LENGTH = 255

_ABSENT: Any = object()


class Pipeline:
    """A row or label that cannot be taken raises ValueError, and leaves the model as it was."""

    def __init__(self, model: Classifier, settings: Settings) -> None:
        self.model = model
        self.settings = settings
        self.on_answer: Callable[[Any, Any, float, int | None], None] = lambda id, label, confidence, concept: None
        self.on_event: Callable[[dict[str, Any]], None] = lambda event: None
        self.rejected = 0
        self.label_counts: Counter[str] = Counter()  # of labels that came by id, by what became of them
        self.stated_time: float | None = None  # of the last row
        self._prepare: Callable[[Values], float | None] | None = None
        self._not_features: set[str] = set()
        if settings.ignore or settings.time or settings.clock_context:
            from recurra.service.fields import Fields

            fields = Fields(settings)
            self._prepare, self._not_features = fields.prepare, fields.not_features

    def message(self, values: Values) -> None:
        """Take one object of the line protocol: a row, a row with its label, or a label for an earlier row."""
        id = values.pop("id", None)
        if type(id) is not int and id is not None:
            check_id(id)
        label = values.pop("label", _ABSENT)
        if label is _ABSENT:
            self.row(values, id)
        elif id is not None and (not values or values.keys() <= self._not_features):
            self.label(id, label)
        else:
            self.row(values, id, label)

    def row(self, values: Values, id: Any = None, label: Any = None) -> Any:
        """Answer a row, then learn its label if it has one. Returns the prediction."""
        if self._prepare is not None:
            self.stated_time = self._prepare(values)
        model = self.model
        prediction = model.predict_one(values, id)
        self.on_answer(id, prediction, model.confidence, model.concept)
        if model.has_events:
            self.pass_events()
        if label is not None:
            self.learn(values, label)
        return prediction

    def learn(self, values: Values, label: Any) -> None:
        """Learn the label of the row that was just answered."""
        self.model.learn_one(values, label)
        if self.model.has_events:
            self.pass_events()

    def label(self, id: Any, label: Any) -> None:
        """Learn the label of the newest row with this id."""
        outcome = self.model.learn_late(id, label)
        if outcome == "unknown":
            self.expired(id, "; --state keeps rows for longer")
        if self.model.has_events:
            self.pass_events()

    def learn_remembered(self, id: Any, values: Values, label: Any, row: int) -> None:
        """Learn the label of an earlier row that the caller still has, even if the model has let it go."""
        if id is None or self.model.learn_late(id, label) == "unknown":
            # After a crash the model may have counted fewer rows than the history.
            self.model.learn_past(values, label, max(0, min(row, self.model.rows - 1)))
        if self.model.has_events:
            self.pass_events()

    def pass_events(self) -> None:
        for event in self.model.take_events():
            self.on_event(event)

    def reject(self, place: int | str, reason: object) -> None:
        """Count and report input that was not taken. `place` is a line's number or a source's name."""
        self.rejected += 1
        if isinstance(place, int):
            warn("line", f"line {place}: {reason}")
        else:
            warn(f"source {place}", f"{place}: {reason}")

    def expired(self, id: Any, advice: str = "") -> None:
        self.label_counts["expired"] += 1
        warn("expired", f"no row has the id {id!r}, or it has expired, so its label was not learned{advice}")


def check_id(id: Any) -> None:
    if type(id) not in (str, int, float):
        raise ValueError("an id must be text or a number")
    if type(id) is str and len(id) > MAX_ID_LENGTH:
        raise ValueError(f"an id is longer than {MAX_ID_LENGTH} characters")
