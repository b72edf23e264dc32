"""A model with its state folder: loading, saving, and catching up with what happened after the last save."""

import gc
import math
from collections import deque
from contextlib import ExitStack, suppress
from typing import TYPE_CHECKING, Any, Self, cast

from recurra import Classifier, StateError
from recurra.labels.desk import LabelDesk
from recurra.pipeline.remembering import RememberingPipeline
from recurra.pipeline.settings import Settings
from recurra.service.heap import keep_small
from recurra.store.checkpoints import Checkpoints, Parts, PartsToWrite
from recurra.store.folder import StateFolder, touch
from recurra.store.history import DEFAULT_MAX_AGE, DEFAULT_MAX_SIZE, History
from recurra.store.journal import Journal
from recurra.store.packing import pack, pack_large, unpack
from recurra.store.schedule import DEFAULT_INTERVAL, SaveSchedule
from recurra.support.clock import Clock
from recurra.support.log import explain, say, warn

if TYPE_CHECKING:
    from recurra.peers.book import PeerBook

FORMAT = 1
_FROZEN = "frozen"
_PARKED = "parked.sqlite"
_PEERS = "peers.sqlite"

Saved = dict[str, Any]


class Agent:
    """Holds a state folder from construction to the end of `with`, where it saves."""

    def __init__(
        self,
        path: str,
        settings: Settings,
        save_interval: float = DEFAULT_INTERVAL,
        max_age: float = DEFAULT_MAX_AGE,
        max_size: int = DEFAULT_MAX_SIZE,
        clock: Clock | None = None,
    ) -> None:
        keep_small()
        self.clock = clock or Clock()
        self.started = self.clock.now()
        self.saved_at: float | None = None  # monotonic
        self.save_error: str | None = None
        self.save_on_exit = True
        self._settings = settings
        self._schedule = SaveSchedule(save_interval, self.started)
        self._strategy = "full"
        self._parked = False  # the idle concepts are on disk
        self._forgotten: set[int] = set()
        self._peers: PeerBook | None = None
        self.rewinds = 0
        with ExitStack() as stack:
            self.folder = StateFolder(path)
            stack.callback(self.folder.close)
            stack.callback(lambda: self._peers.close() if self._peers else None)
            self.checkpoints = Checkpoints(self.folder)
            model, saved = self.checkpoints.load(self._build) or (settings.new_model(), {})
            self.history = History(self.folder.path, max_age, max_size)
            stack.callback(self.history.close)
            self.journal = Journal(self.folder.path)
            stack.callback(self.journal.close)
            self.history.continue_after(max(saved.get("history", 0), self.journal.reached()))
            self.history.set_time(self.started, self.clock.wall())
            self.pipeline = RememberingPipeline(model, self._settings, self.history)
            if "fields" in saved:
                self.pipeline.screen.load_saved(saved["fields"])
            self.pipeline.frozen = self.folder.has(_FROZEN)
            self.labels = LabelDesk(self)
            self._saved_marks = self._marks(saved)
            self._resume(model, saved, 0 if self.pipeline.frozen else math.inf)
            self.labels.resume_session()
            if saved:
                self._settings.report_changes(Settings(**saved["settings"]))
                if saved["budget"] != model.budget:
                    say(f"the budget was saved as {saved['budget']:,} bytes, and is now {model.budget:,}")
            self._resources = stack.pop_all()

    def __enter__(self) -> Self:
        return self

    def __exit__(self, *_: object) -> None:
        with self._resources:
            self.labels.advance_session()
            if self.save_on_exit and self._marks(self._facts()) != self._saved_marks:
                self.save()

    @property
    def peers(self) -> "PeerBook":
        if self._peers is None:
            from recurra.peers.book import PeerBook

            self._peers = PeerBook(self.folder.file(_PEERS))
        return self._peers

    def wake(self) -> None:
        """Read the clocks. Call it before each batch of input."""
        if step := self.clock.take_step():
            warn("clock", f"the clock was set by {step:+,.0f} seconds; recent rows and labels move with it")
            try:
                self.history.shift_times(step)
                self.labels.shift_times(step)
            except OSError as error:
                warn("disk", explain(error))
        self.history.set_time(self.clock.now(), self.clock.wall())

    @property
    def deadline(self) -> float:
        return min(self._save_due(), self.history.deadline, self.labels.deadline)

    def tick(self, now: float) -> None:
        if self.labels.deadline <= now:
            self.labels.tick()
        if self.history.deadline <= now:
            self.history.flush()
        if self._save_due() <= now:
            self.try_save()

    def parts(self) -> PartsToWrite:
        """The whole state. What the history holds after it is for `_resume` to repeat."""
        self.history.flush()
        pipeline = self.pipeline
        saved = {**self._facts(), "scores": pipeline.scores.to_saved(), "backlog": pipeline.backlog.to_saved()}
        saved["fields"] = pipeline.screen.to_saved()
        return {"model": pipeline.model.to_pieces(), "agent": pack_large(saved)}

    def save(self) -> None:
        self._schedule.restart(self.clock.now())
        try:
            self.checkpoints.write(self.parts())
        except OSError as error:
            self.save_error = f"the model was not saved: {explain(error)}"
            raise OSError(self.save_error) from None
        self._saved_marks = self._marks(self._facts())
        self.saved_at, self.save_error = self.clock.now(), None

    def try_save(self) -> None:
        """Save if the disk allows. Predicting goes on either way."""
        try:
            self.save()
        except OSError as error:
            warn("disk", str(error))

    def set_frozen(self, frozen: bool) -> None:
        if frozen:
            touch(self.folder.file(_FROZEN))
        else:
            self.folder.remove(_FROZEN)
        self.folder.sync()
        self.pipeline.frozen = frozen
        self._learn_what_waited()

    def set_strategy(self, strategy: str, memory_pressure: bool) -> None:
        changed, self._strategy = strategy != self._strategy, strategy
        self.pipeline.model.strategy = strategy
        self.pipeline.postponing = strategy == "survival"
        if changed and self.pipeline.postponing:
            self.try_save()
        if memory_pressure and not self._parked:
            self._park()
        elif not memory_pressure:
            self._unpark()
        self._learn_what_waited()

    def forget_concept(self, id: int) -> None:
        self.pipeline.model.forget_concept(id)
        self._forgotten.add(id)

    def rewind(self, parts: Parts) -> None:
        """Go back to an earlier state, and forward again through the history and the labels that are kept."""
        concepts, was_parked = self.pipeline.model.concepts(), self._parked
        paused = self.pipeline.frozen or self.pipeline.postponing
        self.pipeline.model = cast(Classifier, None)  # there is no room for two
        gc.collect()
        model, saved = self._build(parts)
        self.rewinds += 1
        for id in self._forgotten & {concept["id"] for concept in model.concepts()}:
            model.forget_concept(id)
        self.pipeline.postponing = False
        self._resume(model, saved, self.labels.learned if paused else math.inf)
        for concept in concepts:
            with suppress(ValueError):  # a concept that only the undone label made
                model.pin_concept(concept["id"], concept["pinned"])
                if concept["name"]:
                    model.name_concept(concept["id"], concept["name"])
        self.set_strategy(self._strategy, was_parked)
        self.try_save()

    def _build(self, parts: Parts) -> tuple[Classifier, Saved]:
        saved: Saved = unpack(parts["agent"][:])
        if saved["format"] > FORMAT:
            raise StateError(f"it was saved by a later version of Recurra (format {saved['format']})")
        self._settings = self._settings.over(Settings(**saved["settings"]))
        return self._settings.load_model(parts["model"]), saved

    def _resume(self, model: Classifier, saved: Saved, last_lesson: float) -> None:
        """Take up a saved model, and repeat what came after it, in the order in which it came."""
        pipeline = self.pipeline
        pipeline.model = model
        on_event, pipeline.on_event = pipeline.on_event, None  # they were reported the first time
        self.labels.learned = saved.get("lessons", 0)
        self._parked = bool(saved.get("parked"))
        self._unpark()
        if self._peers or self.folder.has(_PEERS):
            self.peers.restore(model)
        if saved:
            pipeline.scores.load_saved(saved["scores"])
            pipeline.backlog.load_saved(saved["backlog"])
        if not pipeline.frozen:
            pipeline.learn_postponed()
        batches = deque(batch for batch in self.journal.batches_after(self.labels.learned) if batch.last <= last_lesson)
        for entry in self.history.after(saved.get("history", 0)):
            while batches and batches[0].given_after < entry.serial:
                self.labels.learn(batches.popleft())
            with suppress(ValueError):  # a smaller budget may take fewer features or classes
                pipeline.repeat(entry)
        for batch in batches:
            self.labels.learn(batch)
        pipeline.pass_events()
        pipeline.on_event = on_event

    def _learn_what_waited(self) -> None:
        if not (self.pipeline.frozen or self.pipeline.postponing):
            self.pipeline.learn_postponed()
            self.labels.learn_waiting()

    def _park(self) -> None:
        try:
            self.pipeline.model.shrink_into(lambda pieces: self.checkpoints.write({"concepts": pieces}, _PARKED))
        except OSError as error:
            warn("disk", f"the stored concepts stay in memory: {explain(error)}")
        else:
            self._parked = True
            self.try_save()  # an older checkpoint may count on the file that was just replaced

    def _unpark(self) -> None:
        if not self._parked:
            return
        self._parked = False
        try:
            with self.checkpoints.opened(_PARKED) as parts:
                self.pipeline.model.restore(parts["concepts"])
        except (OSError, ValueError) as error:
            say(f"the concepts that were put on disk could not be restored: {explain(error)}")
        gc.collect()  # the earlier model's parts refer to each other

    def _facts(self) -> Saved:
        model = self.pipeline.model
        return {
            "format": FORMAT,
            "settings": self._settings._asdict(),
            "budget": model.budget,
            "rows": model.rows,
            "labels": model.labels + len(self.pipeline.backlog),
            "history": self.history.serial,
            "lessons": self.labels.learned,
            "parked": self._parked,
        }

    @staticmethod
    def _marks(facts: Saved) -> tuple[int, int, bytes]:
        """Labels, rows and the rest: a state with the same marks as the saved one needs no save."""
        rest = pack([facts.get(name) for name in ("settings", "history", "lessons")])
        return facts.get("labels", 0), facts.get("rows", 0), rest

    def _save_due(self) -> float:
        model = self.pipeline.model
        labels, rows, _ = self._saved_marks
        return self._schedule.due(model.labels + len(self.pipeline.backlog) != labels, model.rows != rows)
