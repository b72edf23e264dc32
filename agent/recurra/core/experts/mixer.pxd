# Mixes experts in the log domain: a class's score is the sum of weight x evidence, and softmax follows.
# The weights are shared by all classes, never negative, and take an online Newton step on the log-likelihood.
#
# A mixer is (experts + 1) x experts floats: the weights, then the inverse Hessian. Evidence has a row of
# `experts` floats for each class. `experts` is a constant multiple of 4, so these loops unroll and vectorise.

from libc.string cimport memcpy, memset

from recurra.core.base.numeric cimport dot, quick_log, softmax


cdef enum:
    MOST_EXPERTS = 16


cdef inline float vote_evidence(float floors) noexcept nogil:
    """Takes a probability over a floor, which limits the harm of a confident mistake. No vote gives 0."""
    return quick_log(floors + <float>1)


cdef inline void reset_inverse(float* inverse, int experts, float plasticity) noexcept nogil:
    cdef int expert
    memset(inverse, 0, experts * experts * sizeof(float))
    for expert in range(experts):
        inverse[expert * (experts + 1)] = plasticity


cdef inline void mixer_reset(float* mixer, int experts, const float* weights, float plasticity) noexcept nogil:
    memcpy(mixer, weights, experts * sizeof(float))
    reset_inverse(mixer + experts, experts, plasticity)


cdef inline void mixer_predict(
    const float* mixer, int experts, const float* evidence, int classes, float* probabilities
) noexcept nogil:
    cdef int label
    for label in range(classes):
        probabilities[label] = dot(mixer, evidence + label * experts, experts)
    softmax(probabilities, classes)


cdef inline void mixer_learn(
    float* mixer, int experts, const float* evidence, const float* probabilities, int classes, int label,
    float strength, float plasticity
) noexcept nogil:
    """`probabilities` are the mixer's present ones for this evidence. `strength` is 1 for a sure label."""
    cdef float[MOST_EXPERTS] gradient, direction
    cdef float* inverse = mixer + experts
    cdef int other, row, expert
    cdef float factor
    for expert in range(experts):
        gradient[expert] = evidence[label * experts + expert]
        direction[expert] = 0
    for other in range(classes):
        factor = probabilities[other]
        for expert in range(experts):
            gradient[expert] -= factor * evidence[other * experts + expert]
    for expert in range(experts):
        gradient[expert] *= strength
    if dot(gradient, gradient, experts) < <float>1e-4:  # nothing to learn from a sure, right answer
        return
    for row in range(experts):
        factor = gradient[row]
        for expert in range(experts):
            direction[expert] += factor * inverse[row * experts + expert]
    cdef float damping = dot(gradient, direction, experts)
    if not damping >= 0:  # rounding has cost the matrix its definiteness
        reset_inverse(inverse, experts, plasticity)
        return
    damping = 1 / (1 + damping)
    for expert in range(experts):
        mixer[expert] = max(mixer[expert] + damping * direction[expert], <float>0)
    for row in range(experts):
        factor = direction[row]
        for expert in range(experts):
            inverse[row * experts + expert] -= factor * direction[expert] * damping
    for expert in range(experts):  # so that it never stops adapting
        inverse[expert * (experts + 1)] += <float>1e-5 if inverse[expert * (experts + 1)] < plasticity else 0
