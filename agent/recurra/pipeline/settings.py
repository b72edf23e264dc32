"""What `run` and `replay` are told about the model and the fields. They are saved with the model."""

from collections.abc import Sequence
from typing import TYPE_CHECKING, Any, NamedTuple

from recurra.core.learners.options import parse_learner
from recurra.support.log import say

if TYPE_CHECKING:
    from recurra import Classifier
    from recurra.envelope import Sliceable

HOUR = "hour_of_day"
WEEKDAY = "day_of_week"


class Settings(NamedTuple):
    """None means "not given": then the saved value holds, or else the default."""

    budget: int | str | None = None
    learner: str | None = None
    seed: int | None = None
    context: Sequence[str] | None = None
    text: Sequence[str] | None = None
    ignore: Sequence[str] | None = None
    time: str | None = None  # the field with a row's time; "" for none
    clock_context: bool | None = None  # a row that states no time gets its hour and weekday from the clock

    def over(self, other: "Settings") -> "Settings":
        """These settings, with those of `other` where none was given."""
        return other._replace(**{name: value for name, value in self._asdict().items() if value is not None})

    def time_names(self) -> list[str]:
        """One field, or a date and a time of day."""
        return self.time.split(",") if self.time else []

    def field_names(self) -> list[str]:
        return [*(self.context or ()), *(self.text or ()), *(self.ignore or ()), *self.time_names()]

    def new_model(self) -> "Classifier":
        from recurra import Classifier

        given: dict[str, Any] = {"budget": self.budget, "learner": self.learner, "seed": self.seed}
        options = {name: value for name, value in given.items() if value is not None}
        return Classifier(context=self._all_context(), text=self.text or (), **options)

    def load_model(self, data: "Sliceable") -> "Classifier":
        from recurra import Classifier

        model = Classifier.from_bytes(data, budget=self.budget, context=self._all_context(), text=self.text or ())
        if self.learner is not None and parse_learner(self.learner) != parse_learner(model.learner):
            raise ValueError(f"the saved model's learner is {model.learner}, and cannot become {self.learner}")
        return model

    def report_changes(self, saved: "Settings") -> None:
        for name in ("context", "text", "ignore", "time"):
            before, now = (_spelt(getattr(settings, name)) for settings in (saved, self))
            if before != now:
                say(f"{name} was saved as {before}, and is now {now}")

    def _all_context(self) -> tuple[str, ...]:
        for name in self.field_names():
            if not name.isprintable():
                raise ValueError(f"{name!r} cannot be the name of a field")
        for name in self.context or ():
            if name == self.time or name in (self.ignore or ()):
                raise ValueError(f"{name!r} cannot be context, since it is ignored or holds the time")
        from_time = (HOUR, WEEKDAY) if self.time or self.clock_context else ()
        return tuple(dict.fromkeys((*(self.context or ()), *from_time)))


def _spelt(names: str | Sequence[str] | None) -> str:
    return (names if isinstance(names, str) else ", ".join(names or ())) or "none"
