from recurra.core.concepts.concept cimport Concept
from recurra.core.concepts.repository cimport Repository


cdef enum:
    LEAST_COMPARED = 32  # labels


cdef inline bint is_too_young(Concept concept) noexcept:
    """To be judged. One that has lain idle for long will not grow, and is judged as it is."""
    return concept.labels < LEAST_COMPARED and concept.plan.rows - concept.last_row < 2000


cdef int merge_equivalent(Repository repository, int state, float* scores, int trees) except -1
