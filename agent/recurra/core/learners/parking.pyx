"""Setting idle concepts aside while memory is short, and taking them back from an earlier copy of the model."""

from libc.stdint cimport int16_t, uint64_t
from libc.string cimport memcpy

from recurra.core.base.code cimport Recoding
from recurra.core.concepts.concept cimport Concept
from recurra.core.concepts.repository cimport Repository
from recurra.core.concepts.transitions cimport NEW


cdef list idle_ids(MReC learner):
    """All concepts but the active and the pinned."""
    cdef Repository repository = learner.repository
    states = [state for state in repository.live_states() if state != repository.active]
    return [repository.at(state).id for state in states if not repository.at(state).pinned]


cdef int park(MReC learner) except -1:
    """Remove the idle concepts, and hold the arena near its new size."""
    cdef Repository repository = learner.repository
    for id in idle_ids(learner):
        repository.remove(repository.state_of(id), NEW)
    repository.spared_id = repository.last_id  # or a concept that is not parked could be lost to a passing shortage
    learner.arena.limit = min(learner.arena.capacity, learner.arena.wanted_bytes() + learner.arena.capacity // 16)
    return repository.fit_budget(repository.active)


cdef int unpark(MReC learner, MReC earlier, list ids) except -1:
    cdef Repository repository = learner.repository, source = earlier.repository
    cdef int state, row
    learner.arena.limit = learner.arena.capacity
    repository.spared_id = 0
    present = [repository.at(state).id for state in repository.live_states()]
    for old_state in source.live_states():
        if source.at(old_state).id not in ids or source.at(old_state).id in present:
            continue
        state = repository.reopen(source.at(old_state))
        if state == NEW:
            continue
        copy_concept(learner, repository.at(state), earlier, source.at(old_state))
        if learner.memory.context.names == earlier.memory.context.names:
            for row in range(source.transitions.episodes.rows):
                repository.transitions.episodes.f32(row)[state] = source.transitions.episodes.f32(row)[<int>old_state]
    return repository.fit_budget(repository.active)


cdef int copy_concept(MReC learner, Concept concept, MReC earlier, Concept source) except -1:
    """Columns keep their places, but one may have been rescaled or given to another feature since."""
    cdef int age, slot, column
    cdef Recoding change
    cdef int16_t* codes = learner.row_codes.i16(0)
    cdef bint same_trees = concept.forest.trees == source.forest.trees and concept.forest.leaves == source.forest.leaves
    cdef bint same_columns = source.plan.width <= concept.plan.width
    concept.copy_tables(source)
    concept.linear.copy_tables(source.linear)
    if source.vocabulary.slots and concept.vocabulary.slots:
        concept.vocabulary.copy_tables(source.vocabulary)
        source.vocabulary.evacuate_to(concept.vocabulary)
    if same_trees and same_columns:
        concept.forest.copy_tables(source.forest)
        concept.forest.stumps = source.forest.stumps
    learner.row_codes.clear()
    for age in reversed(range(source.exemplars.count)):
        slot = source.exemplars.slot_at(age)
        memcpy(codes, source.exemplars.codes.i16(slot), 2 * min(source.plan.width, concept.plan.width))
        concept.exemplars.add(codes, source.exemplars.label_at(slot), False)

    for column in range(min(learner.plan.columns, earlier.plan.columns)):
        change = learner.scales.change_from(earlier.scales, column)
        change.erase = key_of(learner, column) != key_of(earlier, column)
        if change.erase or change.gain != 1 or change.shift != 0:
            concept.recode(&change)
            concept.linear.recode(&change)
            concept.forest.recode(&change)
            concept.exemplars.recode(&change)
    if not (same_trees and same_columns):
        concept.grow_stumps()
    return 0


cdef inline uint64_t key_of(MReC learner, int column) noexcept:
    return learner.memory.context.features.keys.u64(0)[column]
