"""The way of every row and label, whatever its source: prepare, predict, answer, learn.

It is compiled because a prediction takes no longer than a few Python calls.
"""

from recurra.formats.json_lines import SINGLE_VALUED, gather_words, parse_line
from recurra.formats.plain_json import scan_object
from recurra.formats.screen import Screen
from recurra.support.log import warn

MAX_ID_LENGTH = 255

cdef object ABSENT = object()


cdef class Pipeline:
    """A row or label that cannot be taken raises ValueError, and leaves the model as it was."""

    def __init__(self, model, settings, live=False):
        self.model = model
        self.settings = settings
        self.rejected = 0
        self.label_counts = dict.fromkeys(("matched", "expired", "repeated", "frozen"), 0)
        self.not_features = set()
        self.text_fields = tuple(settings.text or ())
        self.screen = Screen((*model.context, *(settings.text or ())))
        self.apply_screen = self.screen.apply if live else None
        if settings.ignore or settings.time or settings.clock_context:
            from recurra.pipeline.fields import Fields

            fields = Fields(settings)
            self.prepare, self.not_features = fields.prepare, fields.not_features
        if live and settings.field_names():
            from recurra.pipeline.spellings import Spellings

            self.respell = Spellings(settings.field_names()).apply

    def lines(self, list lines, long long lines_before):
        """Take lines of the protocol. A bad one is counted and reported, and the rest go on."""
        cdef long long number = lines_before
        for line in lines:
            number += 1
            try:
                values = None if line is None else scan_object(line, SINGLE_VALUED)  # spares most lines a Python call
                if values is None:
                    values = parse_line(line)
                if values is not None:
                    self.message(values)
            except ValueError as error:
                self.reject(number, error)

    cpdef message(self, dict values):
        """Take one object of the protocol: a row, a row with its label, or a label for an earlier row."""
        id = checked_id(values.pop("id", None))
        label = values.pop("label", ABSENT)
        if label is ABSENT:
            self.row(values, id, None)
        elif id is not None and self.has_no_feature(values):
            self.label(id, label)
        else:
            self.row(values, id, label)

    cdef bint has_no_feature(self, dict values) except -1:
        for name in values if self.respell is None or not values else self.respelt(values.copy()):
            if name not in self.not_features and not self.screen.leaves_out(name):
                return False
        return True

    cpdef row(self, dict values, id=None, label=None):
        """Answer a row, then learn its label if it has one. Returns the prediction."""
        prediction = self.answer(values, id)
        if label is not None:
            self.learn(values, id, label)
        return prediction

    cdef dict respelt(self, dict values):
        if not self.respell(values):
            self.respell = None
        return values

    cdef answer(self, dict values, id):
        if self.respell is not None:
            self.respelt(values)
        for name in self.text_fields:
            if name not in values:
                gather_words(values, name)
        if self.prepare is not None:
            self.stated_time = self.prepare(values)
        if self.apply_screen is not None:
            self.apply_screen(values)
        model = self.model
        prediction = model.predict_one(values, id)
        if self.on_answer is not None:
            self.on_answer(id, prediction, model.confidence, model.concept)
        self.pass_events()
        return prediction

    cdef learn(self, dict values, id, label):
        """Learn the label of the row that was just answered."""
        if id is None:
            self.model.learn_one(values, label)
        else:
            self.model.learn_late(id, label)
        self.pass_events()

    cpdef label(self, id, label):
        """Learn the label of the newest row with this id."""
        if self.model.learn_late(id, label) == "unknown":
            self.expired(id, "; --state keeps rows for longer")
        self.pass_events()

    cpdef learn_remembered(self, id, values, label, row):
        """Learn the label of an earlier row that the caller still has, even if the model has let it go."""
        if id is None or self.model.learn_late(id, label) == "unknown":
            # After a crash the model may have counted fewer rows than the history.
            self.model.learn_past(values, label, max(0, min(row, self.model.rows - 1)))
        self.pass_events()

    cpdef pass_events(self):
        if self.model.has_events:
            for event in self.model.take_events():
                if self.on_event is not None:
                    self.on_event(event)

    def reject(self, place, reason):
        """Count and report input that was not taken. `place` is a line's number or a source's name."""
        self.rejected += 1
        if isinstance(place, str):
            warn(f"source {place}", f"{place}: {reason}")
        else:
            warn("line", f"line {place}: {reason}")

    def expired(self, id, advice=""):
        self.label_counts["expired"] += 1
        warn("expired", f"no row has the id {id!r}, or it has expired, so its label was not learned{advice}")


cpdef checked_id(id):
    """The id, with 17.0 as 17: many languages have only one kind of number."""
    if id is None or type(id) is int:
        return id
    if type(id) is float:
        return int(id) if id.is_integer() and abs(id) < 2.0**53 else id
    if type(id) is not str:
        raise ValueError("an id must be text or a number")
    if len(id) > MAX_ID_LENGTH:
        raise ValueError(f"an id is longer than {MAX_ID_LENGTH} characters")
    return id
