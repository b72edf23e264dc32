"""MReC in the thesis's form: a base learner under a drift detector, with a repository and a context history.

At an alarm a trial begins, on the rows since the warning and the next few. A fresh model learns them while the
stored ones are only scored, and the best so far predicts. The trial ends with a stored concept recalled, or with the
fresh model stored as a new one. A concept's model is the grove's root with its state's number; the fresh one is NEW's.
"""

cimport cython
from libc.math cimport sqrtf

from recurra.core.base.arena cimport F32, I64, Table
from recurra.core.base.numeric cimport CLASS_ROOM, index_of_max, normalise
from recurra.core.base.plan cimport MAX_STATES
from recurra.core.classic.base cimport Classic
from recurra.core.classic.grove cimport Grove
from recurra.core.concepts.catalogue cimport MAX_CONCEPTS, Catalogue, Record
from recurra.core.concepts.transitions cimport NEW, Transitions
from recurra.core.reading.context cimport Stamp
from recurra.core.streams.detectors cimport Detector

from recurra.core.streams.detectors import ADWIN, DDM, PageHinkley

cdef int KEPT_ROWS = 256  # the longest warning window, and the sample on which concepts are compared
cdef int WARNING_ROWS = 64  # the most that open a trial: a long warning mostly precedes the change
cdef int TRIAL_LABELS = 60
cdef float SCORE_HORIZON = 24  # labels over which a model's record fades
cdef float CONTEXT_WEIGHT = 0.5  # beside a fit of at most 1
cdef float EQUAL_AGREEMENT = 0.95


cdef struct Standing:
    float labels  # on which it was scored
    float error  # mean squared error of its probability for the true class
    float accuracy


@cython.final
cdef class Shelf(Catalogue):
    cdef Grove grove

    cdef int remove(self, int state, int heir) except -1:
        self.grove.clear(state)
        return Catalogue.remove(self, state, heir)


@cython.final
cdef class Recall(Classic):
    COUNTERS = ("trial_left", "trial_labels")

    cdef Detector detector
    cdef Table standings  # a row a state
    cdef Table last_stamp  # of the last label in the context history
    cdef public int trial_left  # labels; 0 while stable
    cdef public int trial_labels
    cdef int voters, most_concepts

    def __init__(self, features, scales, events, dict options):
        super().__init__(features, scales, events, options, MAX_CONCEPTS + 1)
        self.voters, self.most_concepts, self.wanted_ring = options["ensemble"], options["concepts"], KEPT_ROWS
        self.standings = self.table("standings", F32)
        self.last_stamp = self.table("last_stamp", I64)
        if options["detector"] == "page-hinkley":  # its usual threshold would wait for 50 errors
            self.detector = PageHinkley(tolerance=0.05, threshold=8, rise_only=True, arena=self.arena)
        else:
            self.detector = (DDM if options["detector"] == "ddm" else ADWIN)(arena=self.arena)
        cdef Shelf shelf = Shelf(self.arena, Transitions(self.arena, self.plan), events)
        shelf.grove, self.catalogue = self.grove, shelf

    def check_sizes(self):
        self.require(self.plan.states <= MAX_CONCEPTS + 1, "states")
        self.require(0 <= self.trial_left <= TRIAL_LABELS and 0 <= self.trial_labels <= 2 * KEPT_ROWS, "trial")

    cdef int declare(self) except -1:
        self.standings.want(MAX_CONCEPTS + 1, sizeof(Standing) // sizeof(float))
        self.last_stamp.want(1, sizeof(Stamp) // 8)
        return Classic.declare(self)

    cdef int vote(self, const Stamp* stamp, float* probabilities) except -1:
        cdef float[MAX_STATES] merits
        cdef float[CLASS_ROOM] opinion
        cdef int state, label
        if not self.trial_left and (self.voters == 1 or self.catalogue.active == NEW):
            return self.grove.predict(self.catalogue.active, probabilities)
        judge(self, stamp, merits)
        for label in range(self.plan.classes):
            probabilities[label] = 0
        for _ in range(self.voters):
            state = index_of_max(merits, self.plan.states)
            if merits[state] < -1e8:
                break
            self.grove.predict(state, opinion)
            for label in range(self.plan.classes):
                probabilities[label] += max(merits[state], <float>1e-3) * opinion[label]
            merits[state] = -1e9
        normalise(probabilities, self.plan.classes)
        return 0

    cdef int teach(self, const Stamp* stamp, int label) except -1:
        cdef int state
        self.ring.push(self.row_codes.i16(0), label)
        if self.trial_left:
            try_row(self, label)
            self.trial_left -= 1
            return 0 if self.trial_left else end_trial(self, stamp)
        if self.catalogue.active == NEW and not self.catalogue.live_states():
            store_fresh(self)
            self.gaussians.take_up(self.row_codes.i16(0))
        for state in range(1, self.plan.states if self.voters > 1 else 0):
            if self.catalogue.is_live(state) and state != self.catalogue.active:
                score(self, state, label)
        state = self.catalogue.active
        cdef bint right = score(self, state, label)
        self.train(state, label)
        if state != NEW:
            note_label(self, stamp, right)
        if self.detector.observe(not right):
            begin_trial(self)
        return 0

    cdef int relieve(self) except -1:
        if self.splitter is not None:
            return Classic.relieve(self)
        return self.catalogue.discard_one(self.catalogue.active, False)


cdef inline Standing* standing(Recall learner, int state) noexcept:
    return <Standing*>learner.standings.f32(state)


cdef bint score(Recall learner, int state, int label) noexcept:
    """Test a model on the row in hand. Returns whether it was right."""
    cdef float[CLASS_ROOM] probabilities
    cdef Standing* record = standing(learner, state)
    cdef bint right = learner.grove.predict(state, probabilities) == label
    record.labels = min(max(record.labels, <float>0) + 1, SCORE_HORIZON)
    record.error += ((1 - probabilities[label]) * (1 - probabilities[label]) - record.error) / record.labels
    record.accuracy += (right - record.accuracy) / record.labels
    return right


cdef void judge(Recall learner, const Stamp* stamp, float* merits) noexcept:
    """How far each model's error is below a random guesser's, plus the history's probability for it in this context."""
    cdef float[MAX_STATES] usual
    cdef float guessing = 1 - <float>1 / max(2, learner.plan.classes)
    cdef int state
    learner.catalogue.transitions.between(stamp, stamp, usual)
    for state in range(learner.plan.states):
        merits[state] = -1e9
        if learner.catalogue.is_live(state) or state == NEW and learner.trial_left:
            merits[state] = 1 - standing(learner, state).error / (guessing * guessing)
            merits[state] += CONTEXT_WEIGHT * usual[state] if learner.plan.attributes else 0


cdef void note_label(Recall learner, const Stamp* stamp, bint right) noexcept:
    cdef Catalogue shelf = learner.catalogue
    cdef Record record = shelf.record(shelf.active)
    record.labels += 1
    record.last_row = learner.plan.rows
    record.accuracy += (right - record.accuracy) / min(record.labels, 256)
    record.episodes += shelf.active != shelf.settled
    if learner.plan.attributes:
        shelf.transitions.learn(<Stamp*>learner.last_stamp.data, shelf.settled, stamp, shelf.active)
        (<Stamp*>learner.last_stamp.data)[0] = stamp[0]
    shelf.settled = shelf.active


cdef void try_row(Recall learner, int label) noexcept:
    cdef int state
    for state in range(learner.plan.states):
        if state == NEW or learner.catalogue.is_live(state):
            score(learner, state, label)
    learner.train(NEW, label)
    learner.trial_labels += 1


cdef int begin_trial(Recall learner) except -1:
    cdef int place, rows = min(learner.detector.suspect, min(WARNING_ROWS, learner.ring.count))
    merge_equivalent(learner)
    learner.grove.clear(NEW)
    while not learner.grove.reserve(0, learner.plan.classes + 1) and learner.relieve():
        pass
    learner.standings.clear()
    learner.trial_left, learner.trial_labels = TRIAL_LABELS, 0
    for place in range(learner.ring.count - rows, learner.ring.count):
        learner.gaussians.take_up(learner.ring.codes_at(place))
        try_row(learner, learner.ring.label_at(place))
    return 0


cdef int end_trial(Recall learner, const Stamp* stamp) except -1:
    cdef Catalogue shelf = learner.catalogue
    cdef float[MAX_STATES] merits
    cdef int state, place, rows = min(TRIAL_LABELS, learner.ring.count)
    previous = shelf.record(shelf.active).id if shelf.active != NEW else None
    judge(learner, stamp, merits)
    for state in range(1, learner.plan.states):
        merits[state] = merits[state] if shelf.is_live(state) and fits(learner, state) else -1e9
    state = index_of_max(merits, learner.plan.states) if learner.most_concepts > 1 else NEW
    cdef float accuracy = standing(learner, state).accuracy
    evidence = {"previous": previous, "probability": round(accuracy, 3)}
    if state == NEW:
        if store_fresh(learner):
            shelf.record(shelf.active).labels, shelf.record(shelf.active).accuracy = learner.trial_labels, accuracy
            shelf.events.emit("concept_new", {"concept": shelf.last_id, **evidence})
        return 0
    if state != shelf.active:
        shelf.events.emit("concept_recalled", {"concept": shelf.record(state).id, **evidence, "by": "labels"})
    shelf.active = state
    learner.grove.clear(NEW)
    for place in range(learner.ring.count - rows, learner.ring.count):
        learner.gaussians.take_up(learner.ring.codes_at(place))
        score(learner, state, learner.ring.label_at(place))
        learner.train(state, learner.ring.label_at(place))
    cdef Record record = shelf.record(state)
    record.labels += rows
    return 0


cdef bint fits(Recall learner, int state) noexcept:
    """It did about as well in the trial as it used to, and as the fresh model."""
    cdef float usual = learner.catalogue.record(state).accuracy, now = standing(learner, state).accuracy
    cdef float slack = 2 * sqrtf(max(usual * (1 - usual), <float>0.02) / (2 * SCORE_HORIZON))
    return now >= usual - slack and now >= standing(learner, NEW).accuracy - slack / 2


cdef int store_fresh(Recall learner) except -1:
    """Make the fresh model the active concept. If pinned ones leave no room it stays in use unstored: returns False."""
    cdef Catalogue shelf = learner.catalogue
    cdef int affordable = learner.arena.capacity // 6 // (128 * learner.plan.attributes + 64)  # the history's share
    cdef int state = shelf.free_slot(min(learner.most_concepts, affordable))
    shelf.active = state
    if state == NEW:
        return False
    cdef Record record = shelf.record(state)
    record.id = shelf.last_id = shelf.last_id + 1
    record.labels = record.episodes = 0
    record.accuracy, record.last_row = 0, learner.plan.rows
    learner.grove.move(NEW, state)
    learner.standings.copy_row(NEW, state)
    learner.fit_budget()
    record.title.clear()
    return True


cdef int merge_equivalent(Recall learner) except -1:
    """Keep only the better taught of the outgoing concept and a stored one that agrees with it on the latest rows."""
    cdef Catalogue shelf = learner.catalogue
    cdef Record small, large
    cdef float agreement
    for state in shelf.live_states() if shelf.active != NEW and learner.ring.count >= 32 else ():
        (_, lesser), (_, greater) = sorted([(shelf.record(each).labels, each) for each in (state, shelf.active)])
        small, large = shelf.record(lesser), shelf.record(greater)
        if small is large or small.pinned or small.title.u8(0)[0] and large.title.u8(0)[0]:
            continue
        agreement = agreement_of(learner, lesser, greater)
        if agreement >= EQUAL_AGREEMENT:
            evidence = {"agreement": round(agreement, 3), "rows_compared": learner.ring.count}
            shelf.events.emit("concept_merged", {"concept": small.id, "into": large.id, **evidence})
            large.absorb_record(small)
            return shelf.remove(lesser, greater)
    return 0


cdef float agreement_of(Recall learner, int first, int second) noexcept:
    """0 once it is clear that they are not equivalent."""
    cdef float[CLASS_ROOM] probabilities
    cdef int place, differences = 0
    for place in range(learner.ring.count):
        learner.gaussians.take_up(learner.ring.codes_at(place))
        differences += learner.grove.predict(first, probabilities) != learner.grove.predict(second, probabilities)
        if differences > (1 - EQUAL_AGREEMENT) * learner.ring.count:
            return 0
    return 1 - <float>differences / learner.ring.count
