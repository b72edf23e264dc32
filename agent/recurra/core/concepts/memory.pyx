"""Predicts with the likely concepts, weighs each label's evidence, and trains the concept that it belongs to."""

cimport cython
from libc.math cimport sqrtf

from recurra.core.base.arena cimport F32, Arena
from recurra.core.base.numeric cimport clamp, index_of_max, normalise
from recurra.core.base.plan cimport MAX_STATES
from recurra.core.concepts.concept cimport Concept
from recurra.core.concepts.equivalence cimport LEAST_COMPARED, is_too_young, merge_equivalent
from recurra.core.concepts.tracker cimport ANCHOR, FILTER, QUEUE, SETTLED
from recurra.core.concepts.transitions cimport NEW


cdef enum:
    HINDSIGHT = 20  # labels that follow one before it trains a concept
    MAX_WAIT = 300  # rows that it waits for them
    FIRST_LABELS = 5
    FAMILIAR_LABELS = 8  # of a class in one concept, before the class counts as evidence
    YOUNG_LABELS = 20  # a concept with fewer is excused for a class that it hardly knows
    MAX_SCOUTING = 256
    FAINT_TREES = 4  # for a concept short of its full voice
    SCORING_TREES = 8  # for one that did not predict the row

cdef float LEAST_VOICE = 0.1  # the belief that a concept needs to predict
cdef float DORMANT = 0.05  # and to be scored on every label
cdef float FULL_VOICE = 0.25  # and to use all its trees, which bounds the work for a row
cdef float LABEL_NOISE = 0.02


@cython.final
cdef class ConceptMemory(Part):
    COUNTERS = ("scouting", "next_scouted")

    def __init__(self, Arena arena, Context context, Repository repository):
        super().__init__(arena, "memory")
        self.context = context
        self.repository = repository
        self.plan = repository.plan
        self.scales = repository.scales
        self.tracker = repository.tracker
        self.transitions = repository.transitions
        self.events = repository.events
        self.belief = self.table("belief", F32)
        self.recency = self.table("recency", F32)
        self.scores = self.scratch(F32)

    cdef int declare(self) except -1:
        self.belief.want(1, self.plan.states)
        self.recency.want(1, self.plan.states)
        self.scores.want(1, self.plan.width)
        return 0

    cdef int check(self) except -1:
        self.require(0 <= self.next_scouted < self.plan.states, "next_scouted")
        return 0

    cdef int settle(self) except -1:
        self.predicted = 0
        return 0

    cdef int predict(
        self, const int16_t* codes, const float* scores, const Stamp* stamp, const Effort* effort, float* votes
    ) except -1:
        cdef float* belief = self.belief.f32(0)
        cdef const float* probabilities
        cdef int state, label, trees, classes = self.plan.classes
        cdef float weight, rest = 1
        self.scouting = min(self.scouting + effort.scouting, <float>MAX_SCOUTING)
        self.tracker.expect(ANCHOR, stamp, belief, NULL)
        follow_leader(self, stamp)

        self.predicted = 0
        self.departure = 0
        for state in range(1, self.plan.states):
            self.departure += clamp(belief[state] - self.recency.f32(0)[state], 0, 1 - self.departure)
        for label in range(classes):
            votes[label] = 0
        for state in range(1, self.plan.states):
            if self.repository.is_live(state) and (
                state == self.repository.active if effort.active_only else belief[state] > LEAST_VOICE
            ):
                weight = 1 if effort.active_only else belief[state]
                trees = effort.trees if weight > FULL_VOICE else FAINT_TREES
                probabilities = self.repository.at(state).predict(codes, scores, trees)
                self.predicted |= 1U << state
                rest -= weight
                for label in range(classes):
                    votes[label] += weight * probabilities[label]
        for label in range(classes):
            votes[label] += max(rest, <float>0) / classes
        return 0

    cdef int learn(
        self, const int16_t* codes, const float* scores, const Stamp* stamp, int label, float weight,
        const Effort* effort
    ) except -1:
        cdef float[MAX_STATES] belief
        cdef int state
        self.tracker.expect(FILTER, stamp, belief, self.tracker.stayed.f32(self.tracker.queued))
        if is_familiar(self, label):  # a new class is not a new concept
            weigh_evidence(self, codes, scores, label, weight * sqrtf(weight), belief)
        normalise(belief, self.plan.states)
        for state in range(self.plan.states):
            self.recency.f32(0)[state] += <float>0.03 * (belief[state] + <float>1e-9 - self.recency.f32(0)[state])
        self.tracker.handles.i64(self.tracker.queued)[0] = self.repository.documents.handle
        self.tracker.push(stamp, belief, codes, label)
        self.predicted = 0
        if self.tracker.queued == QUEUE:
            settle_labels(self, QUEUE - HINDSIGHT, effort)
        elif not self.repository.last_id or self.plan.labels < FIRST_LABELS:  # there is nothing yet to tell apart
            settle_labels(self, self.tracker.queued, effort)
        return 0

    cdef int settle_overdue(self, const Effort* effort) except -1:
        """Train on the labels that have waited long enough for others to follow."""
        cdef int count = 0
        while count < self.tracker.queued and self.plan.rows - self.tracker.stamp(count).row > MAX_WAIT:
            count += 1
        if count:
            settle_labels(self, count, effort)
        return 0

    cdef bytes context_marks(self, int state):
        values = [self.transitions.usual_value(attribute, state) for attribute in range(self.plan.attributes)]
        return b"".join([self.context.write_mark(attribute, value) for attribute, value in enumerate(values)])


cdef int follow_leader(ConceptMemory memory, const Stamp* stamp) except -1:
    """Report another concept as in force once it is clearly the likeliest."""
    cdef Repository repository = memory.repository
    cdef const float* belief = memory.belief.f32(0)
    cdef int leader = index_of_max(belief, memory.plan.states)
    cdef bint by_labels = memory.tracker.beliefs.f32(ANCHOR)[leader] > 0.4
    cdef float margin = 5 if by_labels else 2  # labels are noisy, and would make it flap
    if not repository.is_live(leader) or belief[leader] < max(<float>0.4, margin * belief[repository.active]):
        return 0
    evidence = {
        "concept": repository.at(leader).id,
        "previous": repository.at(repository.active).id if repository.active != NEW else None,
        "probability": round(belief[leader], 3),
        "by": "labels" if by_labels else "context",
    }
    repository.active = leader
    return memory.events.emit("concept_recalled", evidence)


cdef bint is_familiar(ConceptMemory memory, int label) except -1:
    cdef int state
    for state in range(1, memory.plan.states):
        if memory.repository.is_live(state):
            if memory.repository.at(state).class_labels.f32(0)[label] >= FAMILIAR_LABELS:
                return True
    return False


cdef int weigh_evidence(
    ConceptMemory memory, const int16_t* codes, const float* scores, int label, float weight, float* belief
) except -1:
    """Multiply each state's belief by its likelihood of the label.

    Scoring every concept on every label would be most of the learner's work. But a dormant concept can only
    gain on a label that the likely ones got wrong, so it is scored on those, and only as effort allows.
    """
    cdef int state, states = memory.plan.states
    cdef float chance = <float>1 / max(2, memory.plan.classes), likely = 1e-9, expected = 0
    cdef uint32_t dormant = 0
    for state in range(1, states):
        if not memory.repository.is_live(state):
            belief[state] = 0
        elif belief[state] > DORMANT:
            likely += belief[state]
            belief[state] *= likelihood(memory, state, codes, scores, label, chance, weight)
            expected += belief[state]
        else:
            dormant |= 1U << state
    likely += belief[<int>NEW]
    belief[<int>NEW] *= chance
    expected = (expected + belief[<int>NEW]) / likely

    cdef bint surprised = expected < <float>0.6
    # Effort that would otherwise lapse goes to unsurprising labels too, but not with words: those cost far more.
    cdef float needed = 1 if surprised else MAX_SCOUTING + (1 if memory.plan.word_slots else -32)
    state = memory.next_scouted
    for _ in range(states):
        state = state + 1 if state + 1 < states else 0
        if not dormant >> state & 1:
            continue
        if memory.scouting >= needed:
            memory.scouting -= 1
            memory.next_scouted = state
            belief[state] *= likelihood(memory, state, codes, scores, label, chance, weight)
        else:
            belief[state] *= expected if surprised else expected * <float>0.8  # it would seldom have done as well
    return 0


cdef inline float likelihood(
    ConceptMemory memory, int state, const int16_t* codes, const float* scores, int label, float chance, float weight
) except -1:
    cdef Concept concept = memory.repository.at(state)
    if concept.class_labels.f32(0)[label] < 3 and concept.labels < YOUNG_LABELS:
        return chance
    if not memory.predicted >> state & 1:
        concept.predict(codes, scores, SCORING_TREES)
    return chance + (1 - LABEL_NOISE) * weight * (concept.probabilities.f32(0)[label] - chance)


cdef int settle_labels(ConceptMemory memory, int count, const Effort* effort) except -1:
    """Train each of the oldest queued labels into the concept that it most likely belongs to."""
    cdef Tracker tracker = memory.tracker
    cdef Repository repository = memory.repository
    cdef int[QUEUE] states
    cdef float[QUEUE] certainties
    cdef int index, state
    cdef Concept concept
    cdef int64_t in_hand = repository.documents.handle
    tracker.smooth(states, certainties)
    for index in range(count):
        if not repository.is_live(states[index]):
            state = repository.active
            if state == NEW or is_really_new(memory, certainties[index]):
                state = start_concept(memory, certainties[index])
                tracker.smooth(states, certainties)
            states[index] = state
        state = states[index]
        if state == NEW:
            continue
        concept = repository.at(state)
        if concept.exemplars.count == concept.exemplars.capacity < memory.plan.concept_rows:
            if concept.labels % 32 == 0:
                repository.fit_budget(state)
        memory.scales.standardise(tracker.codes.i16(index), memory.scores.f32(0))
        repository.documents.take_up(tracker.handles.i64(index)[0])
        concept.learn(tracker.codes.i16(index), memory.scores.f32(0), tracker.labels.u8(0)[index], effort)
        memory.transitions.learn(tracker.stamp(SETTLED), repository.settled, tracker.stamp(index), state)
        tracker.stamp(SETTLED)[0] = tracker.stamp(index)[0]
        concept.episodes += state != repository.settled
        repository.settled = state
    tracker.drop(count)
    memory.predicted = 0

    for state in range(1, memory.plan.states):
        if repository.is_live(state) and is_due_to_compare(repository.at(state), state == repository.settled, effort):
            if merge_equivalent(repository, state, memory.scores.f32(0), effort.trees):
                repository.fit_budget(repository.settled)
    repository.documents.take_up(in_hand)
    return 0


cdef inline bint is_due_to_compare(Concept concept, bint in_use, const Effort* effort) noexcept:
    cdef int64_t news = concept.labels - concept.compared_labels
    if in_use:
        return news >= min(max(<int64_t>LEAST_COMPARED, concept.compared_labels), 512 * effort.patience)
    if is_too_young(concept):
        return False
    return 4 * news > concept.compared_labels


cdef inline bint is_really_new(ConceptMemory memory, float certainty) noexcept:
    """A run of bad luck passes, while a new concept is still there at the newest label."""
    return certainty > 0.7 and memory.tracker.beliefs.f32(FILTER)[<int>NEW] > 0.8


cdef int start_concept(ConceptMemory memory, float certainty) except -1:
    """"Something new" has won a label. Returns the state that takes it."""
    cdef Repository repository = memory.repository
    previous = repository.at(repository.active).id if repository.active != NEW else None
    cdef int state = repository.create()
    if state == NEW:
        return repository.active
    memory.tracker.hand_over(NEW, state)
    memory.recency.f32(0)[state] = 1
    repository.active = state
    if repository.last_id > 1:
        evidence = {"concept": repository.last_id, "previous": previous, "probability": round(certainty, 3)}
        memory.events.emit("concept_new", evidence)
    return state
