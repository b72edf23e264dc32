"""A concept's own model."""

cimport cython
from libc.math cimport sqrtf

from recurra.core.base.arena cimport F32, Arena
from recurra.core.base.code cimport Recoding
from recurra.core.base.numeric cimport CLASS_ROOM, index_of_max
from recurra.core.base.plan cimport MAX_EXEMPLARS, MAX_TREES
from recurra.core.experts.exemplars cimport is_surprise
from recurra.core.experts.grower cimport NOBODY, Growth
from recurra.core.experts.mixer cimport mixer_learn, mixer_predict, mixer_reset, vote_evidence


cdef enum:
    INPUTS = 4  # of its mixer: the linear model, the forest, and the words' two votes
    GROWTH_LABELS = 384  # between regrown trees
    GROWTH_ROWS = 128  # when labels are scarce

cdef float[INPUTS] FIRST_WEIGHTS = [0.4, 0.35, 0.6, 0.3]
cdef float PLASTICITY = 0.04
cdef float VOTE_FLOOR = 0.02
cdef float LASTING_SHARE = 0.5  # of its rows
cdef Growth GROWTH = Growth(rows=MAX_EXEMPLARS, extra_passes=1, few_candidates=0)  # its trees last, so take care


cdef struct Opinion:
    uint16_t[MAX_TREES] leaves
    float[CLASS_ROOM] linear, words
    float[CLASS_ROOM * INPUTS] evidence


@cython.final
cdef class Concept(Record):
    COUNTERS = (*Record.COUNTERS, "grown_row", "grown_labels", "compared_labels", "fit")

    def __init__(self, Arena arena, str name, int slot, Grower grower, Documents documents):
        super().__init__(arena, name)
        self.slot = slot
        self.plan = plan = grower.plan
        self.scales = grower.scales
        self.grower = grower
        self.documents = documents
        self.mixer = self.table("mixer", F32)
        self.importances = self.table("importances", F32)
        self.class_labels = self.table("class_labels", F32)
        self.probabilities = self.scratch(F32)
        self.linear = Linear(arena, f"{name}.linear", plan)
        self.vocabulary = Vocabulary(arena, f"{name}.vocabulary", plan, False)
        self.forest = Forest(arena, f"{name}.forest", plan)
        self.exemplars = Exemplars(arena, f"{name}.exemplars", plan, LASTING_SHARE)

    def check_sizes(self):
        Record.check_sizes(self)
        self.require(self.linear.present == (self.id != 0), "linear model")
        if self.id:
            self.require(self.forest.trees in (4, 8, 12, 16) and self.forest.leaves >= 2, "forest")
            self.require(2 <= self.exemplars.capacity <= self.plan.concept_rows, "capacity")

    cdef int declare(self) except -1:
        cdef int present = self.id != 0
        self.mixer.want(present, (INPUTS + 1) * INPUTS)
        self.importances.want(present, self.plan.width)
        self.class_labels.want(present, self.plan.class_room)
        self.probabilities.want(present, self.plan.class_room)
        Record.declare(self)
        self.title.wanted_rows = present
        return 0

    cdef void recode(self, const Recoding* change) noexcept:
        if change.erase and self.importances.rows:
            self.importances.f32(0)[change.column] = 0

    cdef void open(self, int64_t id, int expected_rows) noexcept:
        """Claim the slot. A rearrangement follows, then `start`."""
        self.id, self.expected_rows = id, expected_rows
        self.labels = self.episodes = self.grown_labels = self.compared_labels = 0
        self.last_row = self.grown_row = self.plan.rows
        self.fit = self.accuracy = 0
        self.linear.present = True

    cdef void start(self) noexcept:
        self.expected_rows = 0
        self.linear.clear()
        self.forest.clear()
        self.vocabulary.clear()
        self.importances.clear()
        self.class_labels.clear()
        self.title.clear()
        mixer_reset(self.mixer.f32(0), INPUTS, FIRST_WEIGHTS, PLASTICITY)

    cdef void close(self) noexcept:
        if self.grower.owner == self.slot:
            self.grower.owner, self.grower.count, self.grower.rows = NOBODY, 0, 0
        self.linear.present = False
        self.exemplars.clear()
        self.exemplars.capacity = self.forest.trees = self.forest.leaves = 0
        self.forest.next_tree = self.forest.stumps = self.vocabulary.slots = 0

    cdef const float* predict(self, const int16_t* codes, const float* scores, int trees) noexcept:
        cdef Opinion opinion
        form_opinion(self, codes, scores, min(self.forest.trees, trees), &opinion)
        return self.probabilities.f32(0)

    cdef void learn(self, const int16_t* codes, const float* scores, int label, const Effort* effort) noexcept:
        cdef Opinion opinion
        cdef const float* probabilities = self.probabilities.f32(0)
        cdef int classes = self.plan.classes, trees = min(self.forest.trees, effort.trees)
        form_opinion(self, codes, scores, trees, &opinion)
        self.labels += 1
        self.class_labels.f32(0)[label] += 1
        cdef float rate = max(<float>2 / (self.labels + 1), <float>1 / 256)
        self.fit += rate * (probabilities[label] - self.fit)
        self.accuracy += rate * ((index_of_max(probabilities, classes) == label) - self.accuracy)

        cdef float step = <float>0.9 / sqrtf(1 + <float>self.labels / 20)
        mixer_learn(self.mixer.f32(0), INPUTS, opinion.evidence, probabilities, classes, label, 1, PLASTICITY)
        self.linear.learn(scores, opinion.linear, label, step)
        self.forest.learn(opinion.leaves, trees, label)
        if self.vocabulary.slots and self.documents.bag.count and opinion.words[label] < <float>0.99:
            self.vocabulary.learn(self.documents.bag, opinion.words, label)
        self.exemplars.add(codes, label, is_surprise(probabilities[label]))
        self.last_row = self.plan.rows

        if self.grower.owner == NOBODY and is_due_to_grow(self, label, effort):
            self.grower.owner, self.grown_row, self.grown_labels = self.slot, self.plan.rows, self.labels
            self.grow(effort)

    cdef void grow(self, const Effort* effort) noexcept:
        cdef int trees = min(self.forest.trees, effort.trees)
        if self.grower.advance(self.forest, trees, self.exemplars, GROWTH, self.importances.f32(0)):
            self.grower.owner = NOBODY

    cdef void grow_stumps(self) noexcept:
        self.grower.regrow(self.forest, self.exemplars, GROWTH, self.importances.f32(0))


cdef bint is_due_to_grow(Concept concept, int label, const Effort* effort) noexcept:
    cdef int64_t news = concept.labels - concept.grown_labels, rows = concept.plan.rows - concept.grown_row
    if 2 * concept.exemplars.count < min(concept.labels, concept.plan.concept_rows):
        return False  # its rows were cut back while it was idle, and its trees know more than they do
    if concept.class_labels.f32(0)[label] <= 8 and concept.class_labels.f32(0)[label] * 8 < concept.labels:
        return news >= effort.patience  # no tree has a place for this class yet
    if 2 * news < rows and rows >= effort.patience * GROWTH_ROWS:  # labels are scarce, so each is worth more work
        return 256 * news >= concept.labels
    return news >= effort.patience * min(<int64_t>GROWTH_LABELS, 1 + concept.labels // 20)


cdef inline void form_opinion(
    Concept concept, const int16_t* codes, const float* scores, int trees, Opinion* opinion
) noexcept:
    cdef float[CLASS_ROOM] votes
    cdef int label, index, classes = concept.plan.classes
    cdef float total = 1e-9, gain = 1 / VOTE_FLOOR
    concept.linear.predict(scores, opinion.linear)
    concept.forest.find_leaves(codes, opinion.leaves, trees)
    concept.forest.vote(opinion.leaves, trees, votes)
    for label in range(classes):
        total += votes[label]
    total = 1 / total
    for label in range(classes):
        opinion.evidence[INPUTS * label] = opinion.linear[label]
        opinion.evidence[INPUTS * label + 1] = votes[label] * total
        opinion.evidence[INPUTS * label + 2] = opinion.evidence[INPUTS * label + 3] = 0
    if concept.vocabulary.slots and concept.documents.bag.count:
        concept.vocabulary.vote(concept.documents.bag, opinion.words, votes)
        for label in range(classes):
            opinion.evidence[INPUTS * label + 2] = opinion.words[label]
            opinion.evidence[INPUTS * label + 3] = votes[label]
    for index in range(INPUTS * classes):
        opinion.evidence[index] = vote_evidence(opinion.evidence[index] * gain)
    mixer_predict(concept.mixer.f32(0), INPUTS, opinion.evidence, classes, concept.probabilities.f32(0))
