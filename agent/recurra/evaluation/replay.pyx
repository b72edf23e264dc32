"""Plays recorded rows through the pipeline, with labels as scarce and as late as asked, and scores every row."""

cimport cython

from recurra.pipeline.flow cimport Pipeline
from recurra.pipeline.scores cimport Scoreboard

from collections import Counter, OrderedDict, deque

MAX_UNLABELLED = 10_000  # rows that can await a later line with their id and label


@cython.final
@cython.no_gc
cdef class Played:
    """A row that has been predicted."""

    cdef object line
    cdef readonly long long number  # in the model
    cdef object waits_as  # the id under which it waits in the model, or None
    cdef dict values
    cdef tuple guess
    cdef object label
    cdef object truth  # the label's class


cdef class Replay:
    cdef public tuple true_concept  # the column, if any, that `row` takes out to judge concepts by
    cdef readonly Pipeline pipeline
    cdef readonly Scoreboard scores
    cdef readonly long long rows
    cdef readonly long long labels_given
    cdef readonly object events
    cdef double share
    cdef long long delay
    cdef object draw
    cdef object on_the_way
    cdef object unlabelled

    def __init__(self, Pipeline pipeline not None, label_share=1.0, label_delay=0, seed=0):
        self.true_concept = ()
        self.pipeline = pipeline
        self.scores = Scoreboard(pipeline.model.max_classes)
        self.events = Counter()
        self.share, self.delay = label_share, min(label_delay, 1 << 62)
        if label_share < 1:
            from random import Random

            self.draw = Random(seed).random
        self.on_the_way = deque()
        self.unlabelled = OrderedDict()
        pipeline.on_event = self.on_event

    def take(self, recording, Py_ssize_t count):
        """Play the next `count` lines of a recording. Returns False at its end."""
        time_field = self.pipeline.settings.time or ""
        cdef bint has_ids = recording.has_ids
        for line, values, label, moment in recording:
            id = recording.row_id if has_ids else None
            if values is None:
                self.label(line, id, label)
            else:
                if moment is not None:
                    values[time_field] = moment
                self.row(line, values, label, id)
            count -= 1
            if count == 0:
                return True
        return False

    cpdef row(self, line, dict values, label=None, id=None):
        """Predict a row, score it, and give the labels that are due."""
        cdef Played row = Played.__new__(Played)
        row.line, row.number, row.values, row.label = line, self.pipeline.model.rows, values, label
        try:
            row.truth = self.scores.key(label)
            if self.delay or (row.truth is None and id is not None):
                # A live stream that continues the saved model must not mistake this row for one of its own.
                row.waits_as = f"replayed {row.number}"
            row.guess = self.scores.guess(self.pipeline.answer(values, row.waits_as))
        except ValueError as error:
            self.pipeline.reject(line, error)
            return
        self.rows += 1
        if id is not None:
            self.unlabelled.pop(str(id), None)
        if row.truth is not None:
            self.judge(row)
        elif id is not None:
            self.unlabelled[str(id)] = row
            if len(self.unlabelled) > MAX_UNLABELLED:
                self.unlabelled.popitem(last=False)
        self.give_up_to(row.number - self.delay)

    cpdef label(self, line, id, label):
        """Take a line that holds only the label of an earlier row."""
        try:
            truth = self.scores.key(label)
        except ValueError as error:
            self.pipeline.reject(line, error)
            return
        if truth is None:
            return
        cdef Played row = self.unlabelled.pop(str(id), None)
        if row is None:
            self.pipeline.expired(id)
            return
        row.label, row.truth = label, truth
        self.judge(row)
        self.give_up_to(self.pipeline.model.rows - 1 - self.delay)

    def finish(self):
        """Give the labels that are still on their way, so that a saved model misses none."""
        self.give_up_to(self.pipeline.model.rows)

    def findings(self):
        """What it measured beside the scores."""
        return {}

    def on_event(self, event):
        self.events[event["event"]] += 1

    cpdef judge(self, Played row):
        """A row's label has come."""
        self.score(row)
        self.send(row)

    cpdef score(self, Played row):
        """Returns whether the prediction was right."""
        self.scores.score(row.guess, row.truth)
        return row.guess[0] == row.truth

    cpdef send(self, Played row):
        """Put a label on its way to the learner, if it is among those that get there."""
        if self.draw is not None and self.draw() >= self.share:
            return
        if self.delay:
            self.on_the_way.append(row)
        else:
            self.give(row)

    cdef give_up_to(self, long long last_row):
        while self.delay and self.on_the_way and (<Played>self.on_the_way[0]).number <= last_row:
            self.give(self.on_the_way.popleft())

    cdef give(self, Played row):
        try:
            if row.waits_as is None:
                self.pipeline.learn(row.values, None, row.label)
            else:
                self.pipeline.learn_remembered(row.waits_as, row.values, row.label, row.number)
        except ValueError as error:
            self.pipeline.reject(row.line, error)
        else:
            self.labels_given += 1
            self.scores.reveal(row.truth)
