"""The pipeline of an agent with a state folder: it keeps its rows and its score, and can put off or stop learning."""

from collections.abc import Callable
from typing import Any

from recurra import Classifier
from recurra.pipeline.backlog import Backlog
from recurra.pipeline.flow import Pipeline
from recurra.pipeline.scores import Guess, Scoreboard
from recurra.pipeline.settings import Settings
from recurra.store.history import Entry, History
from recurra.support.log import warn

Values = dict[str, Any]

SCORED_LABELS = 500
_GUESSES_A_GENERATION = 1024


class RememberingPipeline(Pipeline):
    def __init__(self, model: Classifier, settings: Settings, history: History) -> None:
        super().__init__(model, settings, live=True)
        self.history = history
        self.scores = Scoreboard(model.max_classes, SCORED_LABELS)
        self.backlog = Backlog()
        self.frozen = False
        self.postponing = False  # labels go to the backlog
        self.on_unlabelled_row: Callable[[Values, Any, Any], None] | None = None  # with its id and prediction
        self.last_prediction: Any = None
        self.last_confidence = 0.0
        self.last_values: Values = {}
        self._left_out: tuple[float | None, int, Any, Values, Any, Any, bool] | None = None  # the last row, if thinned
        # For recent ids: the guess, and whether the history kept the row. It spares most labels a search of the disk.
        self._guesses: dict[str, tuple[Guess, bool]] = {}
        self._older_guesses: dict[str, tuple[Guess, bool]] = {}

    def row(self, values: Values, id: Any = None, label: Any = None) -> Any:
        row = self.model.rows
        prediction = self.answer(values, id)
        self.last_prediction, self.last_values = prediction, values
        self.last_confidence = self.model.confidence
        guess = self.scores.guess(prediction)
        taken = None
        try:
            if label is not None and self._take_own_label(values, id, label, row, guess, self.frozen):
                taken = label
                self.label_counts["frozen" if self.frozen else "matched"] += 1
        finally:
            record = self.stated_time, row, id, values, prediction, taken, self.frozen
            kept = self.history.add(*record)
            self._left_out = None if kept else record
        if id is not None and taken is None:
            if len(self._guesses) >= _GUESSES_A_GENERATION:
                self._older_guesses, self._guesses = self._guesses, {}
            self._guesses[str(id)] = guess, kept
        elif id is not None:
            self._forget_guess(str(id))
        if self.on_unlabelled_row is not None and taken is None:
            self.on_unlabelled_row(values, id, prediction)
        return prediction

    def label(self, id: Any, label: Any) -> None:
        truth = self.scores.key(label)
        if truth is None:
            return
        key = str(id)
        guess, kept = self._guesses.get(key) or self._older_guesses.get(key) or (None, True)
        outcome = "unknown" if self.frozen or self.postponing else self.model.learn_late(id, label)
        entry = self.history.find(id) if kept and (guess is None or outcome == "unknown") else None
        if outcome == "unknown":
            outcome = self._take_put_aside(id, label, entry, guess is not None)
        if outcome == "unknown":
            self.expired(id)
            return
        if outcome == "repeated":
            self.label_counts["repeated"] += 1
        else:
            self.label_counts["frozen" if self.frozen else "matched"] += 1
            self._score(guess or (entry and self.scores.guess(entry.prediction)), truth)
        self._forget_guess(key)
        # Even a label that a person's span forestalled is kept, for that span may be undone.
        if kept and (guess or (entry and entry.label is None)):
            self.history.add(None, 0, id, None, None, label, self.frozen)
        self.pass_events()

    def newest_row(self, keep: bool) -> Entry | None:
        """The newest row, even if the history left it out. With `keep`, the history then takes it after all."""
        if self._left_out is not None:
            if not keep:
                return Entry(0, 0.0, *self._left_out)
            self.history.add(*self._left_out, at_any_cost=True)
            self._left_out = None
        return next((entry for entry in self.history.newest_first() if entry.values is not None), None)

    def teach(self, values: Values, label: Any, row: int) -> None:
        """Learn from a row of the history: now, or once labels are no longer postponed."""
        if not self.postponing:
            self.learn_remembered(None, values, label, row)
            return
        self.backlog.add(values, label, row)
        while self.backlog.is_overfull:  # spending some power is better than losing a label
            self._learn_oldest_postponed()

    def learn_postponed(self) -> None:
        while self.backlog:
            self._learn_oldest_postponed()

    def repeat(self, entry: Entry) -> None:
        """Bring a model that was saved earlier up to date with one entry of the history. Nothing is answered."""
        if entry.values is not None:
            self.model.predict_one(entry.values, entry.id)
            if entry.label is not None:
                guess = self.scores.guess(entry.prediction)
                self._take_own_label(entry.values, entry.id, entry.label, entry.row, guess, entry.frozen)
        elif (row := self.history.find(entry.id, before=entry.serial)) and row.values is not None:
            if not entry.frozen:
                self.learn_remembered(entry.id, row.values, entry.label, row.row)
            self._score(self.scores.guess(row.prediction), self.scores.key(entry.label))

    def _take_own_label(self, values: Values, id: Any, label: Any, row: int, guess: Guess, frozen: bool) -> bool:
        truth = self.scores.key(label)
        if truth is None:
            return False
        if not frozen and self.postponing:
            self.teach(values, label, row)
        elif not frozen:
            self.learn(values, id, label)
        self._score(guess, truth)
        return True

    def _take_put_aside(self, id: Any, label: Any, entry: Entry | None, is_recent: bool) -> str:
        """Take a label that the model did not: its row has stopped waiting, or learning is off or postponed."""
        if entry is not None and entry.values is not None:
            if entry.label is not None:
                return "repeated"
            if not self.frozen:
                self.teach(entry.values, label, entry.row)
            return "learned"
        if self.frozen:
            return "learned" if is_recent else "unknown"
        # Only the model may still have the row, and not for long.
        return self.model.learn_late(id, label) if self.postponing else "unknown"

    def _score(self, guess: Guess | None, truth: str | None) -> None:
        if truth is not None:
            if guess is not None:
                self.scores.score(guess, truth)
            self.scores.reveal(truth)

    def _forget_guess(self, key: str) -> None:
        self._guesses.pop(key, None)
        self._older_guesses.pop(key, None)

    def _learn_oldest_postponed(self) -> None:
        try:
            self.learn_remembered(None, *self.backlog.take_oldest())
        except ValueError as error:
            warn("label", f"a postponed label was not learned: {error}")
