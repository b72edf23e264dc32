"""Mixes the experts into one prediction, and hands each label to all of them."""

cimport cython
from libc.math cimport sqrtf
from libc.stdint cimport int16_t, int32_t
from libc.string cimport memcpy, memset

from recurra.core.base.arena cimport F32, Arena
from recurra.core.base.events cimport Events
from recurra.core.base.numeric cimport CLASS_ROOM, normalise, quick_log
from recurra.core.base.plan cimport EXPERTS, PLAIN_EXPERTS, Plan
from recurra.core.concepts.tracker cimport FILTER, Tracker
from recurra.core.concepts.transitions cimport NEW, Transitions
from recurra.core.experts.documents cimport Documents
from recurra.core.experts.exemplars cimport is_surprise
from recurra.core.experts.grower cimport NOBODY, RECENT, Grower
from recurra.core.experts.mixer cimport mixer_learn, mixer_predict, mixer_reset, vote_evidence
from recurra.core.experts.neighbours cimport NEAR_ROWS
from recurra.core.experts.recent cimport CONCEPTS, DISCRIMINANT, FAR_NEIGHBOURS, FOREST, LAST_LABEL, NEWEST_NEIGHBOURS
from recurra.core.reading.context cimport Context
from recurra.core.reading.scales cimport Scales


cdef enum:
    EVIDENCE_STEPS = 48  # stored steps for one unit of evidence
    FRUGAL_REST = 15  # rows after a label before a frugal learner shows the concepts another

# In the order of `Expert`. Until labels say otherwise, the discriminant leads: it needs the fewest.
cdef float[EXPERTS] FIRST_WEIGHTS = [0.15, 0.15, 0.05, 0.05, 0.1, 0.2, 0, 0.5, 0.7, 0.5, 0, 0]
cdef float PLASTICITY = 0.05
cdef float VOTE_FLOOR = 0.03
cdef float WIDEST_SWING = 7  # in log-odds, when an expert of weight 1 changes its mind: twice log(1 / VOTE_FLOOR)


@cython.final
cdef class MReC(Learner):
    COUNTERS = ("planned_states",)

    def __init__(self, Arena arena, Plan plan, Scales scales, Context context, Documents documents, Events events):
        super().__init__(arena, "mrec", scales)
        self.mixer = self.table("mixer", F32)
        self.scores = self.scratch(F32)
        self.evidence = self.scratch(F32)
        self.rhythm = Rhythm(arena, plan)
        grower = Grower(arena, plan, scales)
        self.recent = RecentExperts(arena, plan, grower, documents)
        tracker = Tracker(arena, plan, Transitions(arena, plan))
        self.catalogue = self.repository = Repository(arena, grower, documents, tracker, events)
        self.memory = ConceptMemory(arena, context, self.repository)

    cdef int declare(self) except -1:
        self.mixer.want(self.plan.experts() + 1, self.plan.experts())
        self.scores.want(1, self.plan.width)
        self.evidence.want(self.plan.class_room, self.plan.experts())
        return Learner.declare(self)

    cdef int vacate(self) except -1:
        self.weights_kept = self.mixer.columns
        return 0

    cdef int check(self) except -1:
        cdef Grower grower = self.recent.grower
        self.weights_kept = self.mixer.columns
        if grower.owner == NOBODY:
            return grower.require(not grower.count, "owner")
        if grower.owner == RECENT:
            return grower.check_tree(self.recent.forest, self.recent.ring)
        grower.require(grower.owner in self.repository.live_states(), "owner")
        return grower.check_tree(self.repository.at(grower.owner).forest, self.repository.at(grower.owner).exemplars)

    cdef int settle(self) except -1:
        cdef float[EXPERTS] weights = FIRST_WEIGHTS
        if self.weights_kept != self.mixer.columns:
            memcpy(weights, self.mixer.data, min(self.weights_kept, self.mixer.columns) * sizeof(float))
            mixer_reset(self.mixer.f32(0), self.mixer.columns, weights, PLASTICITY)
        return Learner.settle(self)

    cdef const float* usefulness(self, int state) noexcept:
        return (self.recent.importances if state == NEW else self.repository.at(state).importances).f32(0)

    cdef float belief_in(self, int state) noexcept:
        return self.memory.belief.f32(0)[state]

    cdef int fit_budget(self) except -1:
        """Rearrange the arena after a change of features, classes, concepts or budget."""
        self.plan.divide_budget(0)  # the least sizes, which show what the fixed tables take
        self.recent.follow_plan()
        cdef int64_t elastic = self.repository.concept_bytes() + self.recent.ring.wanted_bytes()
        self.plan.divide_budget(self.arena.capacity - self.arena.wanted_bytes() + elastic)
        self.recent.follow_plan()
        self.repository.fit_budget(self.repository.active)
        self.recent.refit()
        self.planned_states = self.plan.states
        return 0

    cdef int predict(self, const int16_t* codes, const Stamp* stamp, uint8_t* stored) except -1:
        """Fill in `probabilities`. Returns whether the experts were asked, and their evidence stored."""
        cdef float* evidence = self.evidence.f32(0)
        cdef int index, classes = self.plan.classes, experts = self.plan.experts()
        self.predicted_row = -1
        grow_tree(self)
        self.scales.standardise(codes, self.scores.f32(0))
        self.memory.predict(codes, self.scores.f32(0), stamp, &self.effort, self.probabilities.f32(0))
        if self.effort.active_only and self.repository.active != NEW:
            return False

        memset(evidence, 0, classes * experts * sizeof(float))
        for index in range(classes):
            evidence[index * experts + <int>CONCEPTS] = self.probabilities.f32(0)[index]
        self.recent.vote(codes, self.scores.f32(0), &self.effort, evidence)
        if experts == PLAIN_EXPERTS:
            store_evidence(self, PLAIN_EXPERTS, stamp.row, stored)
        else:
            store_evidence(self, EXPERTS, stamp.row, stored)
        mix(self, stored, self.probabilities.f32(0))
        if not self.effort.frugal and self.recent.ring.count > NEAR_ROWS and is_close_call(self):
            ask_far_neighbours(self, stored)
            mix(self, stored, self.probabilities.f32(0))
        self.predicted_row = stamp.row
        return True

    cdef void recall(self, const uint8_t* stored, int classes, float* probabilities) noexcept:
        """The answer for a waiting row, which was predicted when there were `classes`."""
        cdef int label
        mix(self, stored, probabilities)
        for label in range(classes, self.plan.classes):
            probabilities[label] = 0
        normalise(probabilities, classes)

    cdef float learn_mixer(self, const uint8_t* stored, int64_t row, int label) noexcept:
        """Returns the probability that the label had."""
        cdef float[CLASS_ROOM] recomputed
        cdef float* probabilities = self.probabilities.f32(0)
        if row != self.predicted_row:
            probabilities = recomputed
            mix(self, stored, probabilities)
        self.rhythm.note_outcome(probabilities[label] < 0.5)
        if self.effort.frugal and probabilities[label] > 0.95:
            return probabilities[label]
        # A label that no expert saw coming may be a slip, and says little about which of them is best.
        cdef float credible = probabilities[label] / (probabilities[label] + <float>0.1 / self.plan.classes)
        step_mixer(self, probabilities, label, credible * self.rhythm.weight())
        return probabilities[label]

    cdef float learn_silence(self, const uint8_t* stored, int predicted, float diligence) noexcept:
        """A prediction was not corrected. Returns the chance that it was right."""
        cdef float[CLASS_ROOM] probabilities
        mix(self, stored, probabilities)
        cdef float right = probabilities[predicted] / (1 - diligence * (1 - probabilities[predicted]))
        step_mixer(self, probabilities, predicted, diligence * right)  # the gradient of log P(no correction)
        self.predicted_row = -1
        return right

    cdef int learn(self, const Stamp* stamp, int label, float expected) except -1:
        """Learn the row in `row_codes`, whose label had the probability `expected`."""
        cdef bint predicted = stamp.row == self.predicted_row
        cdef int64_t rested = stamp.row - self.memory.tracker.stamp(FILTER).row
        if not predicted:
            grow_tree(self)
            take_up_row(self)
        self.predicted_row = -1
        self.plan.labels += 1
        self.rhythm.note_learned(stamp.row, label)
        if not (self.effort.frugal and 0 < rested <= FRUGAL_REST) or self.rhythm.is_troubled():
            teach_concepts(self, stamp, label, self.rhythm.weight())
        self.recent.learn(
            self.row_codes.i16(0), self.scores.f32(0), label, predicted, is_surprise(expected), &self.effort
        )
        if self.plan.states != self.planned_states:
            self.fit_budget()
        return 0

    cdef int confirm(self, const Stamp* stamp, int label) except -1:
        """Teach the concepts an uncorrected prediction. The recent experts do better on corrections alone."""
        take_up_row(self)
        return teach_concepts(self, stamp, label, 1)


cdef inline void grow_tree(MReC learner) noexcept:
    if learner.recent.grower.owner == RECENT:
        learner.recent.grow(&learner.effort)
    elif learner.recent.grower.owner != NOBODY:
        learner.repository.at(learner.recent.grower.owner).grow(&learner.effort)


cdef inline void take_up_row(MReC learner) noexcept:
    learner.scales.standardise(learner.row_codes.i16(0), learner.scores.f32(0))
    learner.memory.predicted = 0


cdef inline int teach_concepts(MReC learner, const Stamp* stamp, int label, float weight) except -1:
    return learner.memory.learn(learner.row_codes.i16(0), learner.scores.f32(0), stamp, label, weight, &learner.effort)


cdef inline bint is_close_call(MReC learner) noexcept:
    """Whether the far neighbours could turn the answer. Their search costs as much as all the rest of a prediction."""
    cdef const float* probabilities = learner.probabilities.f32(0)
    cdef float top = 0, second = 1e-9
    cdef int label
    for label in range(learner.plan.classes):
        second = max(second, min(top, probabilities[label]))
        top = max(top, probabilities[label])
    return quick_log(top / second) < <float>0.5 + WIDEST_SWING * learner.mixer.f32(0)[<int>FAR_NEIGHBOURS]


cdef void ask_far_neighbours(MReC learner, uint8_t* stored) noexcept:
    cdef float[CLASS_ROOM] votes
    cdef int label, classes = learner.plan.classes
    cdef float bearing = EVIDENCE_STEPS * (1 - learner.memory.departure)
    memset(votes, 0, classes * sizeof(float))
    learner.recent.neighbours.vote_far(learner.recent.point, votes)
    normalise(votes, classes)
    for label in range(classes):
        stored[label * learner.plan.experts() + <int>FAR_NEIGHBOURS] = in_steps(votes[label] / VOTE_FLOOR, bearing)


cdef inline uint8_t in_steps(float floors, float bearing) noexcept:
    return <uint8_t><int32_t>(vote_evidence(floors) * bearing + <float>0.5)


# `experts` is a constant at every call below, so that the loops unroll.

cdef inline void store_evidence(MReC learner, int experts, int64_t row, uint8_t* stored) noexcept:
    """Turn the votes in `evidence` into log-odds, each scaled by how far it bears on this row."""
    cdef float[EXPERTS] gains, bearings
    cdef const float* votes = learner.evidence.f32(0)
    cdef int label, expert, classes = learner.plan.classes
    cdef float departure = learner.memory.departure, freshness = learner.rhythm.freshness(row)
    # When the filter believes that the concept has changed since the latest labels, the recent past is void.
    for expert in range(experts):
        gains[expert] = 1e-9
        bearings[expert] = EVIDENCE_STEPS * (1 - departure)
    if not learner.plan.columns and learner.plan.word_slots:  # these would all repeat the class prior
        bearings[<int>FOREST] = bearings[<int>DISCRIMINANT] = 0
    bearings[<int>CONCEPTS] = EVIDENCE_STEPS
    for expert in range(<int>NEWEST_NEIGHBOURS, <int>FAR_NEIGHBOURS):
        bearings[expert] *= freshness

    for label in range(classes):
        for expert in range(experts):
            gains[expert] += votes[label * experts + expert]
    for expert in range(experts):
        gains[expert] = 1 / (gains[expert] * VOTE_FLOOR)
    for label in range(classes):
        for expert in range(experts):
            stored[label * experts + expert] = in_steps(
                votes[label * experts + expert] * gains[expert], bearings[expert]
            )
    cdef float age = max(0, row - learner.rhythm.last_row)
    stored[learner.rhythm.last_label * experts + <int>LAST_LABEL] = <uint8_t><int32_t>(
        3 / sqrtf(1 + age / 10) * freshness * bearings[<int>LAST_LABEL]
    )


cdef void mix(MReC learner, const uint8_t* stored, float* probabilities) noexcept:
    cdef float* evidence = learner.evidence.f32(0)
    cdef int index, classes = learner.plan.classes
    for index in range(classes * learner.plan.experts()):
        evidence[index] = <float>stored[index] * (<float>1 / EVIDENCE_STEPS)
    if learner.plan.experts() == PLAIN_EXPERTS:
        mixer_predict(learner.mixer.f32(0), PLAIN_EXPERTS, evidence, classes, probabilities)
    else:
        mixer_predict(learner.mixer.f32(0), EXPERTS, evidence, classes, probabilities)


cdef void step_mixer(MReC learner, const float* probabilities, int label, float strength) noexcept:
    cdef float* mixer = learner.mixer.f32(0)
    cdef const float* evidence = learner.evidence.f32(0)
    if learner.plan.experts() == PLAIN_EXPERTS:
        mixer_learn(mixer, PLAIN_EXPERTS, evidence, probabilities, learner.plan.classes, label, strength, PLASTICITY)
    else:
        mixer_learn(mixer, EXPERTS, evidence, probabilities, learner.plan.classes, label, strength, PLASTICITY)
