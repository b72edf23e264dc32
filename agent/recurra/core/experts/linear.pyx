"""Softmax regression on standardised readings, by stochastic gradient descent."""

cimport cython
from libc.math cimport fabsf, sqrtf

from recurra.core.base.arena cimport F32, Arena
from recurra.core.base.code cimport Recoding
from recurra.core.base.numeric cimport dot, softmax


@cython.final
cdef class Linear(Part):
    COUNTERS = ("present",)

    def __init__(self, Arena arena, str name, Plan plan):
        super().__init__(arena, name)
        self.plan = plan
        self.weights = self.table("weights", F32)
        self.biases = self.table("biases", F32)

    cdef int declare(self) except -1:
        self.weights.want(self.plan.class_room if self.present else 0, self.plan.width)
        self.biases.want(self.present, self.plan.class_room)
        return 0

    cdef void recode(self, const Recoding* change) noexcept:
        cdef int label
        if change.erase:
            for label in range(self.weights.rows):
                self.weights.f32(label)[change.column] = 0

    cdef void clear(self) noexcept:
        self.weights.clear()
        self.biases.clear()

    cdef void predict(self, const float* scores, float* probabilities) noexcept:
        cdef int label
        for label in range(self.plan.classes):
            probabilities[label] = self.biases.f32(0)[label] + dot(self.weights.f32(label), scores, self.plan.width)
        softmax(probabilities, self.plan.classes)

    cdef void learn(self, const float* scores, const float* probabilities, int label, float step) noexcept:
        cdef int other, column, width = self.plan.width & ~7
        cdef float error
        cdef float* weights
        step /= sqrtf(self.plan.columns + 1)
        for other in range(self.plan.classes):
            error = (other == label) - probabilities[other]
            if fabsf(error) < <float>0.005:  # true of most classes on most rows, and not worth a pass
                continue
            error *= step
            self.biases.f32(0)[other] += error
            weights = self.weights.f32(other)
            for column in range(width):
                weights[column] += error * scores[column]
