"""Where a person's labels are taken: each is matched to rows of the history, put on the disk, and only then learned."""

import math
import time
from collections.abc import Callable, Iterable, Iterator
from typing import Any, Protocol

from recurra.core.reading.labels import label_key
from recurra.labels.snapshots import UNDO_SECONDS, Snapshots
from recurra.labels.spans import rows_to_teach, spread
from recurra.pipeline.remembering import RememberingPipeline
from recurra.store.checkpoints import Checkpoints, Parts, PartsToWrite
from recurra.store.entries import Entry
from recurra.store.folder import StateFolder
from recurra.store.history import History, Run, counted_run
from recurra.store.journal import Batch, GivenLabel, Journal, Receipt
from recurra.store.packing import pack, unpack
from recurra.support.clock import Clock
from recurra.support.log import explain, say, warn

MAX_UNDO = 100
SESSION_STEP = 15.0  # seconds between the times at which an open session takes its new rows
SESSION_SILENCE = 600.0  # a session does not outlast a stop of the agent that is longer than this

Rows = Callable[[], Iterable[Run]]  # a span may be too long to hold, so it is gone through twice


class NoRows(ValueError):
    """A label for rows that the history does not have."""


class Owner(Protocol):
    """What the desk needs of the agent that it belongs to."""

    clock: Clock
    folder: StateFolder
    checkpoints: Checkpoints
    history: History
    journal: Journal
    pipeline: RememberingPipeline

    def parts(self) -> PartsToWrite: ...
    def save(self) -> None: ...
    def rewind(self, parts: Parts) -> None: ...


class Lessons:
    """The rows chosen for a label. Kept packed, for hundreds of wide rows as dicts would take a megabyte."""

    def __init__(self) -> None:
        self._packed: list[bytes] = []

    def __len__(self) -> int:
        return len(self._packed)

    def __iter__(self) -> Iterator[Entry]:
        return (Entry(*unpack(packed)) for packed in self._packed)

    def append(self, entry: Entry) -> None:
        self._packed.append(pack(entry))


class LabelDesk:
    """A label that cannot be taken raises ValueError, and one that cannot be stored OSError."""

    def __init__(self, agent: Owner) -> None:
        self._agent = agent
        self._journal = agent.journal
        self._history = agent.history
        self._snapshots = Snapshots(agent.folder, agent.checkpoints)
        self._last_before_start = self._journal.last_number("label")
        self.learned = 0  # the last lesson of the journal that the model has had
        self.session: GivenLabel | None = None
        self._session_stored = self._session_started = 0.0
        self.deadline = agent.clock.now() if self._snapshots.numbers() else math.inf

    def label_span(
        self,
        value: Any,
        start: float,
        end: float,
        by_date: bool = False,
        store: bool = True,
        receipt: Receipt | None = None,
    ) -> GivenLabel:
        if start > end:
            raise ValueError("the span ends before it starts")
        missing = f"no row is kept from {_local(start)} to {_local(end)}"
        return self._give(value, lambda: self._history.rows_between(start, end, by_date), missing, store, receipt)

    def label_last(
        self, value: Any, seconds: float, until_ago: float = 0.0, store: bool = True, receipt: Receipt | None = None
    ) -> GivenLabel:
        wall = self._agent.clock.wall()
        return self.label_span(value, wall - seconds, wall - until_ago, store=store, receipt=receipt)

    def label_row(self, value: Any, id: Any = None, store: bool = True, receipt: Receipt | None = None) -> GivenLabel:
        """Label the newest row with this id, or the newest row of all."""
        pipeline = self._agent.pipeline
        entry = pipeline.newest_row(keep=store) if id is None else self._history.find(id)
        if (
            entry is None
            and id is not None
            and not pipeline.frozen
            and pipeline.model.learn_late(id, value) == "learned"
        ):
            # The history left this row out, so only a save can keep its label.
            pipeline.label_counts["matched"] += 1
            pipeline.pass_events()
            self.forbid_undo()
            self._agent.save()
            return self._new_label(value)._replace(rows_found=1, rows_taught=1)
        missing = "no row is kept" if id is None else f"no row with the id {id!r} is kept"
        return self._give(value, _one_run(lambda: [entry] if entry else []), missing, store, receipt)

    def label_entry(self, value: Any, entry: Entry) -> GivenLabel:
        return self._give(value, _one_run(lambda: [entry]), "", store=True, receipt=None)

    def start_session(self, value: Any) -> GivenLabel:
        """Label every row from now on. An open session ends here."""
        self._check(value)
        if self.session:
            self.stop_session()
        label = self._new_label(value)._replace(is_open=True)
        self._prepare_undo(label)
        self._store(label, [])
        self._open(label)
        return label

    def stop_session(self, value: Any = None) -> GivenLabel:
        if self.session is None:
            raise ValueError("no session is open")
        if value is not None and label_key(value) != label_key(self.session.value):
            raise ValueError(f"the open session is {self.session.value!r}, not {value!r}")
        return self._advance(self.session, stay_open=False)

    def advance_session(self) -> None:
        """Let an open session take the rows that came since it last did."""
        if self.session is None:
            return
        stay_open = self._agent.clock.now() - self._session_started < self._history.max_age
        try:
            label = self._advance(self.session, stay_open)
        except OSError as error:
            warn("disk", f"the session's latest rows are not stored yet: {explain(error)}")
        else:
            if not stay_open:
                say(f"the session {label.value!r} was never stopped, and ends here")

    def resume_session(self) -> None:
        """Go on with a session that a short stop interrupted. After a long one, the person has moved on."""
        for label in self._journal.newest(MAX_UNDO):
            if label.is_open:
                self._open(label)
                if not 0 <= self._agent.clock.wall() - label.given <= SESSION_SILENCE:
                    say(f"the session {label.value!r} ended when the agent last stopped")
                    self._session_started = -math.inf
                    self.advance_session()
                return

    def undo(self) -> GivenLabel:
        """Take back the newest label, and rebuild the model as if it had never been given."""
        label = next(iter(self._journal.newest()), None)
        if label is None or not self._can_undo(label):
            raise ValueError(f"no label was given in the last {UNDO_SECONDS / 60:.0f} minutes")
        with self._snapshots.opened(label.number) as parts:
            # In this order a kill at any point leaves a checkpoint that agrees with the journal.
            self._history.flush()
            self._agent.checkpoints.write(parts)
            self._journal.remove(label.number)
            if label.is_open:
                self.session = None
            self._drop_old_snapshots()
            self._agent.rewind(parts)
        return label

    def forbid_undo(self) -> None:
        """The model is about to learn what the history cannot repeat."""
        self._snapshots.keep_for(())

    def learn_waiting(self) -> None:
        for batch in self._journal.batches_after(self.learned):
            self.learn(batch)

    def learn(self, batch: Batch) -> None:
        self._teach(self._journal.lessons(batch))
        self.learned = batch.last

    def shift_times(self, step: float) -> None:
        self._journal.shift_times(step, self._last_before_start)

    def tick(self) -> None:
        self.advance_session()
        try:
            self._drop_old_snapshots()
        except OSError as error:
            warn("disk", explain(error))
        pause = SESSION_STEP if self.session else UNDO_SECONDS if self._snapshots.numbers() else math.inf
        self.deadline = self._agent.clock.now() + pause

    def _give(self, value: Any, rows: Rows, missing: str, store: bool, receipt: Receipt | None = None) -> GivenLabel:
        self._check(value)
        label, lessons = self._choose(self._new_label(value), rows)
        pipeline = self._agent.pipeline
        if not label.rows_found:
            pipeline.label_counts["expired"] += 1
            raise NoRows(missing + self._what_is_kept())
        pipeline.label_counts["matched"] += 1
        stored = False
        try:
            if store:
                self._prepare_undo(label)
                self._store(label, lessons, receipt)
                stored = True
        except OSError as error:
            raise OSError(f"the label could not be put on the disk: {explain(error)}") from None
        finally:
            if not stored and not pipeline.frozen:
                self._teach(lessons)
        return label

    def _choose(self, label: GivenLabel, rows: Rows) -> tuple[GivenLabel, Lessons]:
        """Add `rows` to a label, and pick those to learn. A row that has this label already is not learned twice."""
        count = sum(run.length for run in rows())
        wanted = rows_to_teach(label.rows_found + count) - rows_to_teach(label.rows_found)
        key = label_key(label.value)
        lessons = Lessons()
        for entry in spread(rows(), count, wanted):
            given = self._journal.label_of(entry.serial)
            if label_key(entry.label if given is None and not entry.frozen else given) != key:
                lessons.append(entry._replace(label=label.value))
        taught = label.rows_taught + len(lessons)
        return label._replace(rows_found=label.rows_found + count, rows_taught=taught), lessons

    def _advance(self, session: GivenLabel, stay_open: bool) -> GivenLabel:
        rows = _one_run(lambda: (entry for entry in self._history.after(session.reached) if entry.values is not None))
        label, lessons = self._choose(session, rows)
        label = label._replace(given=self._agent.clock.wall(), is_open=stay_open, reached=self._history.serial)
        if lessons or not stay_open or self._agent.clock.now() - self._session_stored > SESSION_SILENCE / 2:
            self._store(label, lessons)
            self._session_stored = self._agent.clock.now()
        self.session = label if stay_open else None
        return label

    def _open(self, session: GivenLabel) -> None:
        self.session = session
        self._session_stored = self._session_started = self._agent.clock.now()
        self.deadline = self._session_started + SESSION_STEP

    def _store(self, label: GivenLabel, lessons: Iterable[Entry], receipt: Receipt | None = None) -> None:
        self._history.flush()  # so that a restart repeats the rows before their label
        self._journal.write(label, lessons, self.learned, receipt)
        pipeline = self._agent.pipeline
        if not (pipeline.frozen or pipeline.postponing):
            self.learn_waiting()

    def _teach(self, lessons: Iterable[Entry]) -> None:
        pipeline = self._agent.pipeline
        scores = pipeline.scores
        _, majority, last = scores.guess(None)  # the baselines get the label when the learner does: after the span
        for entry in lessons:
            truth = scores.key(entry.label)
            if entry.values is None or truth is None:
                continue
            try:
                pipeline.teach(entry.values, entry.label, entry.row)
            except ValueError as error:
                warn("label", f"a row labelled {entry.label!r} was not learned: {error}")
            else:
                scores.score((label_key(entry.prediction), majority, last), truth)
                scores.reveal(truth)

    def _check(self, value: Any) -> None:
        if label_key(value) is None:
            raise ValueError("the label is blank")
        self._agent.pipeline.model.check_label(value)  # the model may get it much later, and must not refuse it then

    def _new_label(self, value: Any) -> GivenLabel:
        number = self._journal.last_number("label") + 1
        return GivenLabel(number, value, self._agent.clock.wall(), False, self._history.serial)

    def _prepare_undo(self, label: GivenLabel) -> None:
        try:
            self._snapshots.prepare(label.number, label.given, self._agent.parts)
        except OSError as error:
            warn("disk", f"the label {label.value!r} may not be undoable: {explain(error)}")
        self.deadline = min(self.deadline, self._agent.clock.now() + UNDO_SECONDS)

    def _can_undo(self, label: GivenLabel) -> bool:
        return bool(label.is_open) or self._agent.clock.wall() - label.given <= UNDO_SECONDS

    def _drop_old_snapshots(self) -> None:
        self._snapshots.keep_for([label.number for label in self._journal.newest(MAX_UNDO) if self._can_undo(label)])

    def _what_is_kept(self) -> str:
        oldest = next(self._history.after(0), None)
        return f"; the history starts at {_local(oldest.time)}" if oldest else "; the history is empty"


def _one_run(read: Callable[[], Iterable[Entry]]) -> Rows:
    runs = [counted_run(read)]
    return lambda: runs


def _local(epoch: float) -> str:
    return time.strftime("%Y-%m-%d %H:%M:%S", time.localtime(min(max(epoch, 0), 2**31 - 1)))
