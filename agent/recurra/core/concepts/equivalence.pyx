"""Conceptual equivalence: finding two concepts that are the same, and merging them."""

from libc.math cimport sqrtf
from libc.stdint cimport int16_t

from recurra.core.base.numeric cimport index_of_max
from recurra.core.concepts.tracker cimport QUEUE, Tracker

cdef int COMPARED_ROWS = 128
cdef float EQUAL_AGREEMENT = 0.97
cdef float FIT_MARGIN = 0.03


cdef struct Comparison:
    int rows
    float agreement  # share of the rows on which both predict the same class
    float fit  # the other concept's mean probability of the true class


cdef int merge_equivalent(Repository repository, int state, float* scores, int trees) except -1:
    """Merge a concept with the first that is equivalent, if any is. `scores` is working space."""
    cdef Concept concept = repository.at(state), small, large
    cdef Comparison comparison
    cdef int other
    concept.compared_labels = concept.labels
    for other in range(1, repository.plan.states):
        if other == state or not repository.is_live(other):
            continue
        small_state, large_state = (state, other) if concept.labels < repository.at(other).labels else (other, state)
        small, large = repository.at(small_state), repository.at(large_state)
        if is_too_young(small) or not small.exemplars.count:
            continue
        if small.pinned or small.title.u8(0)[0] and large.title.u8(0)[0]:
            continue  # the user holds them apart
        if (
            agree_on_words(small, large, repository.tracker, scores, trees, &comparison)
            if repository.plan.word_slots
            else is_equivalent(small, large, scores, trees, &comparison)
        ):
            repository.events.emit(
                "concept_merged",
                {
                    "concept": small.id,
                    "into": large.id,
                    "agreement": round(comparison.agreement, 3),
                    "rows_compared": comparison.rows,
                },
            )
            absorb(small, large)
            repository.remove(small_state, large_state)
            return True
    return False


cdef bint is_equivalent(
    Concept small, Concept large, float* scores, int trees, Comparison* comparison
) noexcept:
    """They agree on the smaller one's rows, or the larger predicts those about as well as either does its own."""
    cdef int age, slot, classes = small.plan.classes, agreed = 0
    cdef int rows = min(small.exemplars.count, COMPARED_ROWS)
    cdef const int16_t* codes
    cdef const float* probabilities
    cdef float fit = 0, needed = max(small.fit, large.fit - FIT_MARGIN)
    for age in range(rows):
        slot = small.exemplars.slot_at(age * small.exemplars.count // rows)
        codes = small.exemplars.codes.i16(slot)
        small.scales.standardise(codes, scores)
        probabilities = large.predict(codes, scores, trees)
        fit += probabilities[small.exemplars.label_at(slot)]
        if age % 8 == 7 and fit / (age + 1) < needed - <float>0.7 / sqrtf(age + 1):
            return False  # clearly not: most pairs end here
    for age in range(rows):
        codes = small.exemplars.codes.i16(small.exemplars.slot_at(age * small.exemplars.count // rows))
        small.scales.standardise(codes, scores)
        agreed += (
            index_of_max(large.predict(codes, scores, trees), classes)
            == index_of_max(small.predict(codes, scores, trees), classes)
        )
    comparison[0] = Comparison(rows, <float>agreed / rows, fit / rows)
    return comparison.fit >= needed or comparison.agreement >= EQUAL_AGREEMENT


cdef bint agree_on_words(
    Concept small, Concept large, Tracker tracker, float* scores, int trees, Comparison* comparison
) noexcept:
    """A concept keeps no texts, so the queued rows serve. They are few: all must agree, on more than one class."""
    cdef int index, verdict, first = -1, classes = small.plan.classes
    cdef bint varied = False
    for index in range(tracker.queued):
        small.documents.take_up(tracker.handles.i64(index)[0])
        small.scales.standardise(tracker.codes.i16(index), scores)
        verdict = index_of_max(large.predict(tracker.codes.i16(index), scores, trees), classes)
        if verdict != index_of_max(small.predict(tracker.codes.i16(index), scores, trees), classes):
            return False
        first = verdict if first < 0 else first
        varied |= verdict != first
    comparison[0] = Comparison(tracker.queued, 1, 0)
    return varied and 2 * tracker.queued >= QUEUE


cdef void absorb(Concept small, Concept large) noexcept:
    cdef int age, slot, label
    for age in reversed(range(min(small.exemplars.count, large.exemplars.capacity // 2))):
        slot = small.exemplars.slot_at(age)
        large.exemplars.add(small.exemplars.codes.i16(slot), small.exemplars.label_at(slot), False)
    for label in range(small.plan.classes):
        large.class_labels.f32(0)[label] += small.class_labels.f32(0)[label]
    large.absorb_record(small)
