"""Dynamic Weighted Majority (Kolter and Maloof, 2007), over Naive Bayes experts."""

cimport cython

from recurra.core.base.arena cimport F32, Table
from recurra.core.base.numeric cimport CLASS_ROOM, index_of_max, normalise
from recurra.core.classic.base cimport Classic
from recurra.core.reading.context cimport Stamp


cdef enum:
    MAX_EXPERTS = 16


@cython.final
cdef class DWM(Classic):
    cdef Table weights  # 0 for a free place
    cdef int period
    cdef float beta, theta
    cdef int[MAX_EXPERTS] choices  # in the last vote

    def __init__(self, features, scales, events, dict options):
        super().__init__(features, scales, events, options, MAX_EXPERTS)
        self.period, self.beta, self.theta = options["period"], options["beta"], options["theta"]
        self.weights = self.table("weights", F32)

    cdef int declare(self) except -1:
        self.weights.want(1, MAX_EXPERTS)
        return Classic.declare(self)

    cdef int check(self) except -1:
        return self.require(all([0 <= self.weights.f32(0)[expert] <= 1 for expert in range(MAX_EXPERTS)]), "weights")

    cdef int settle(self) except -1:
        self.spare_profiles = max(1, count_experts(self))
        if not count_experts(self):
            self.weights.f32(0)[0] = 1
        return Classic.settle(self)

    cdef int vote(self, const Stamp* stamp, float* probabilities) except -1:
        cdef int expert
        for expert in range(MAX_EXPERTS):
            if self.weights.f32(0)[expert]:
                self.choices[expert] = self.grove.predict(expert, probabilities)
        return tally(self, probabilities)

    cdef int teach(self, const Stamp* stamp, int label) except -1:
        cdef int expert
        if self.plan.labels % self.period == 0:
            review(self, label)
        for expert in range(MAX_EXPERTS):
            if self.weights.f32(0)[expert]:
                self.train(expert, label)
        return 0

    cdef int relieve(self) except -1:
        if count_experts(self) < 2:
            return False
        dismiss(self, weakest(self))
        return True


cdef int tally(DWM learner, float* probabilities) noexcept:
    cdef int index
    for index in range(learner.plan.classes):
        probabilities[index] = 1e-9
    for index in range(MAX_EXPERTS):
        if learner.weights.f32(0)[index]:
            probabilities[learner.choices[index]] += learner.weights.f32(0)[index]
    normalise(probabilities, learner.plan.classes)
    return index_of_max(probabilities, learner.plan.classes)


cdef void review(DWM learner, int label) noexcept:
    """Weaken the experts that were wrong, dismiss the weak, and add one if the whole was wrong."""
    cdef float[CLASS_ROOM] probabilities
    cdef float* weights = learner.weights.f32(0)
    cdef int expert
    for expert in range(MAX_EXPERTS):
        weights[expert] *= 1 if learner.choices[expert] == label else learner.beta
    cdef bint wrong = tally(learner, probabilities) != label
    cdef float top = weights[index_of_max(weights, MAX_EXPERTS)]
    for expert in range(MAX_EXPERTS):
        if weights[expert]:
            weights[expert] /= top
            if weights[expert] < learner.theta:
                dismiss(learner, expert)
    if wrong:
        if count_experts(learner) == MAX_EXPERTS:
            dismiss(learner, weakest(learner))
        expert = 0
        while weights[expert]:
            expert += 1
        weights[expert] = 1
    learner.spare_profiles = count_experts(learner)


cdef int count_experts(DWM learner) noexcept:
    cdef int expert, count = 0
    for expert in range(MAX_EXPERTS):
        count += learner.weights.f32(0)[expert] != 0
    return count


cdef int weakest(DWM learner) noexcept:
    cdef const float* weights = learner.weights.f32(0)
    cdef int expert, found = index_of_max(weights, MAX_EXPERTS)
    for expert in range(MAX_EXPERTS):
        found = expert if 0 < weights[expert] <= weights[found] else found
    return found


cdef void dismiss(DWM learner, int expert) noexcept:
    learner.weights.f32(0)[expert] = 0
    learner.grove.clear(expert)
    learner.spare_profiles = count_experts(learner)
