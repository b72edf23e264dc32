"""The pipeline of an agent with a state folder: it keeps its rows and its score, and can put off or stop learning."""

from recurra.pipeline.flow cimport Pipeline
from recurra.pipeline.scores cimport Scoreboard

from recurra.pipeline.backlog import Backlog
from recurra.store.entries import Entry
from recurra.support.log import warn

SCORED_LABELS = 500

cdef enum:
    GUESSES_A_GENERATION = 1024


cdef class RememberingPipeline(Pipeline):
    cdef readonly object history
    cdef readonly Scoreboard scores
    cdef readonly object backlog
    cdef public bint frozen
    cdef public bint postponing  # labels go to the backlog
    cdef public object on_unlabelled_row  # called with its values, id and prediction
    cdef readonly object last_prediction
    cdef readonly object last_confidence
    cdef readonly dict last_values
    cdef tuple left_out  # the last row, if the history did not keep it
    # For recent ids: the guess, and whether the history kept the row. It spares most labels a search of the disk.
    cdef dict guesses, older_guesses

    def __init__(self, model, settings, history):
        super().__init__(model, settings, live=True)
        self.history = history
        self.scores = Scoreboard(model.max_classes, SCORED_LABELS)
        self.backlog = Backlog()
        self.last_confidence, self.last_values = 0.0, {}
        self.guesses, self.older_guesses = {}, {}

    cpdef row(self, dict values, id=None, label=None):
        row = self.model.rows
        prediction = self.answer(values, id)
        self.last_prediction, self.last_values = prediction, values
        self.last_confidence = self.model.confidence
        guess = self.scores.guess(prediction)
        key = None if id is None else str(id)
        taken = None
        try:
            if label is not None and self.take_own_label(values, id, label, row, guess, self.frozen):
                taken = label
                self.label_counts["frozen" if self.frozen else "matched"] += 1
        finally:
            record = self.stated_time, row, key, values, prediction, taken, self.frozen
            kept = self.history.add(*record)
            self.left_out = None if kept else record
        if id is not None and taken is None:
            if len(self.guesses) >= GUESSES_A_GENERATION:
                self.older_guesses, self.guesses = self.guesses, {}
            self.guesses[key] = guess, kept
        elif id is not None:
            self.forget_guess(key)
        if self.on_unlabelled_row is not None and taken is None:
            self.on_unlabelled_row(values, id, prediction)
        return prediction

    cpdef label(self, id, label):
        truth = self.scores.key(label)
        if truth is None:
            return
        key = str(id)
        guess, kept = self.guesses.get(key) or self.older_guesses.get(key) or (None, True)
        outcome = "unknown" if self.frozen or self.postponing else self.model.learn_late(id, label)
        entry = self.history.find(id) if kept and (guess is None or outcome == "unknown") else None
        if outcome == "unknown":
            outcome = self.take_put_aside(id, label, entry, guess is not None)
        if outcome == "unknown":
            self.expired(id)
            return
        if outcome == "repeated":
            self.label_counts["repeated"] += 1
        else:
            self.label_counts["frozen" if self.frozen else "matched"] += 1
            self.score(guess or (entry and self.scores.guess(entry.prediction)), truth)
        self.forget_guess(key)
        # Even a label that a person's span forestalled is kept, for that span may be undone.
        if kept and (guess or (entry and entry.label is None)):
            self.history.add(None, 0, key, None, None, label, self.frozen)
        self.pass_events()

    def newest_row(self, keep):
        """The newest row, even if the history left it out. With `keep`, the history then takes it after all."""
        if self.left_out is not None:
            if not keep:
                return Entry(0, 0.0, *self.left_out)
            self.history.add(*self.left_out, at_any_cost=True)
            self.left_out = None
        return self.history.newest_row()

    cpdef teach(self, values, label, row):
        """Learn from a row of the history: now, or once labels are no longer postponed."""
        if not self.postponing:
            self.learn_remembered(None, values, label, row)
            return
        self.backlog.add(values, label, row)
        while self.backlog.is_overfull:  # spending some power is better than losing a label
            self.learn_oldest_postponed()

    def learn_postponed(self):
        while self.backlog:
            self.learn_oldest_postponed()

    def repeat(self, entry):
        """Bring a model that was saved earlier up to date with one entry of the history. Nothing is answered."""
        if entry.values is not None:
            self.model.predict_one(entry.values, entry.id)
            if entry.label is not None:
                guess = self.scores.guess(entry.prediction)
                self.take_own_label(entry.values, entry.id, entry.label, entry.row, guess, entry.frozen)
            return
        row = self.history.find(entry.id, before=entry.serial)
        if row is not None:
            if not entry.frozen:
                self.learn_remembered(entry.id, row.values, entry.label, row.row)
            self.score(self.scores.guess(row.prediction), self.scores.key(entry.label))

    cdef bint take_own_label(self, dict values, id, label, row, tuple guess, bint frozen) except -1:
        truth = self.scores.key(label)
        if truth is None:
            return False
        if not frozen and self.postponing:
            self.teach(values, label, row)
        elif not frozen:
            self.learn(values, id, label)
        self.score(guess, truth)
        return True

    cdef take_put_aside(self, id, label, entry, bint is_recent):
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

    cdef score(self, tuple guess, truth):
        if truth is not None:
            if guess is not None:
                self.scores.score(guess, truth)
            self.scores.reveal(truth)

    cdef forget_guess(self, key):
        self.guesses.pop(key, None)
        self.older_guesses.pop(key, None)

    cdef learn_oldest_postponed(self):
        values, label, row = self.backlog.take_oldest()
        try:
            self.learn_remembered(None, values, label, row)
        except ValueError as error:
            warn("label", f"a postponed label was not learned: {error}")
