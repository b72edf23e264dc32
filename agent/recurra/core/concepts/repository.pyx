"""Creating, sizing and discarding concepts."""

cimport cython

from recurra.core.base.arena cimport Arena
from recurra.core.base.events cimport Events
from recurra.core.base.plan cimport Plan
from recurra.core.concepts.catalogue cimport MAX_CONCEPTS, Record
from recurra.core.concepts.transitions cimport NEW


cdef enum:
    LEAST_ROWS = 32  # that an idle concept keeps


@cython.final
cdef class Repository(Catalogue):
    def __init__(self, Arena arena, Grower grower, Documents documents, Tracker tracker, Events events):
        super().__init__(arena, tracker.transitions, events)
        self.scales = grower.scales
        self.documents = documents
        self.grower = grower
        self.tracker = tracker

    cdef Record new_record(self, str name):
        return Concept(self.arena, name, len(self.slots), self.grower, self.documents)

    cdef int64_t concept_bytes(self) except -1:
        cdef Concept concept
        cdef int64_t total = 0
        for concept in self.slots[1:]:
            total += concept.wanted_bytes() + concept.linear.wanted_bytes() + concept.vocabulary.wanted_bytes()
            total += concept.forest.wanted_bytes() + concept.exemplars.wanted_bytes()
        return total

    cdef int64_t spare_bytes(self) except? -1:
        """What another part may take without a concept being discarded."""
        cdef int64_t rows = 0
        for state in self.live_states():
            rows += self.at(state).exemplars.capacity - min(<int>LEAST_ROWS, self.plan.concept_rows)
        rows -= self.plan.concept_rows // 2
        return self.arena.limit - self.arena.wanted_bytes() + rows * (2 * self.plan.width + 2) - 32 * self.plan.states

    cdef int create(self) except -1:
        """Returns the new concept's state, or NEW if pinned concepts leave no room."""
        cdef int state = claim_slot(self, self.last_id + 1, 0)
        self.last_id += state != NEW
        return state

    cdef int reopen(self, Concept earlier) except -1:
        """Make an empty concept with the id and the record of one from another copy of the model."""
        cdef int state = claim_slot(self, earlier.id, earlier.exemplars.count)
        if state != NEW:
            for counter in Concept.COUNTERS:
                setattr(self.at(state), counter, getattr(earlier, counter))
            self.last_id = max(self.last_id, earlier.id)
        return state

    cdef int remove(self, int state, int heir) except -1:
        """Free a slot. Its probability and its place in the context history go to `heir`."""
        self.at(state).close()
        self.tracker.hand_over(state, heir)
        return Catalogue.remove(self, state, heir)

    cdef int fit_budget(self, int favoured) except -1:
        """Size every concept to suit the plan, and rearrange the arena."""
        cdef Concept concept
        cdef int64_t spare, extra, row_bytes = 2 * self.plan.width + 2
        for state in self.live_states():
            size_forest(self.at(state), self.plan)
            self.at(state).vocabulary.slots = self.plan.concept_word_slots
            self.at(state).exemplars.capacity = min(<int>LEAST_ROWS, self.plan.concept_rows)
        reserve = (self.plan.concept_rows // 2) * row_bytes  # so that the concept in use can go on learning
        while self.arena.wanted_bytes() + reserve > self.arena.limit and self.discard_one(favoured, False):
            pass
        if favoured != NEW and not self.at(favoured).labels and self.arena.wanted_bytes() > self.arena.limit:
            self.remove(favoured, NEW)
        while self.arena.wanted_bytes() > self.arena.capacity and self.discard_one(NEW, True):
            pass

        spare = self.arena.limit - self.arena.wanted_bytes()
        recency = [(state == favoured, self.at(state).last_row, state) for state in self.live_states()]
        for _, _, state in sorted(recency, reverse=True):
            concept = self.at(state)
            extra = wanted_rows(concept, self.plan) - concept.exemplars.capacity
            extra = max(0, min(extra, (spare - 32) // row_bytes))  # two tables may each gain padding
            concept.exemplars.capacity += extra
            spare -= extra * row_bytes + 32
        self.arena.rearrange()
        for state in self.live_states():
            if self.at(state).forest.reshaped:
                self.at(state).grow_stumps()
        return 0


cdef int claim_slot(Repository repository, int64_t id, int rows) except -1:
    cdef int slot = repository.free_slot(MAX_CONCEPTS)
    if slot == NEW:
        return NEW
    repository.at(slot).open(id, rows)
    repository.fit_budget(slot)
    if not repository.at(slot).id:
        return NEW
    repository.at(slot).start()
    return slot


cdef int wanted_rows(Concept concept, Plan plan) noexcept:
    cdef int rows = 64
    while rows <= max(concept.exemplars.count, concept.expected_rows):
        rows *= 2
    return min(rows, plan.concept_rows)


cdef void size_forest(Concept concept, Plan plan) noexcept:
    """A new size costs the trees, so only a large change of plan brings one."""
    cdef int size = concept.forest.trees * concept.forest.leaves, planned = plan.concept_trees * plan.concept_leaves
    if 2 * size > 3 * planned or 2 * size <= planned:
        concept.forest.trees, concept.forest.leaves = plan.concept_trees, plan.concept_leaves
