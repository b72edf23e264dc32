"""Naive Bayes and the Hoeffding tree, and the division of the budget for all classic learners."""

from libc.stdint cimport int64_t, uint8_t

from recurra.core.base.arena cimport F32
from recurra.core.base.events cimport Events
from recurra.core.base.numeric cimport CLASS_ROOM
from recurra.core.classic.grove cimport ADAPTIVE, BAYES, MAJORITY, Ledger, Node
from recurra.core.concepts.transitions cimport NEW
from recurra.core.reading.features cimport FeatureTable
from recurra.core.reading.scales cimport Scales

LEAF_RULES = {"majority": MAJORITY, "nb": BAYES, "adaptive": ADAPTIVE}
cdef int EXHAUSTIVE_ROWS = 16384
cdef int REVIEW_LABELS = 4096  # between looks at which leaves deserve profiles, while they are scarce
cdef int MOST_PLACES = 65534  # a link has 16 bits


cdef class Classic(Learner):
    def __init__(self, FeatureTable features, Scales scales, Events events, dict options, int roots=1):
        arena = features.arena
        super().__init__(arena, "classic", scales)
        self.column_scores = self.scratch(F32)
        self.gaussians = Gaussians(arena, self.plan, features, scales)
        self.grove = Grove(arena, self.gaussians, roots, LEAF_RULES[options.get("leaves", "nb")])
        self.ring = Ring(arena, self.plan)
        self.splitter = Splitter(arena, self.grove, self.ring, options) if "grace" in options else None
        self.wanted_ring = EXHAUSTIVE_ROWS if options.get("splits") == "exhaustive" else 0
        self.spare_profiles = 1

    cdef int declare(self) except -1:
        self.column_scores.want(1, self.plan.width)
        return Learner.declare(self)

    cdef int fit_budget(self) except -1:
        cdef Grove grove = self.grove
        cdef int64_t node_bytes = sizeof(Node) + sizeof(Ledger) + 10 * self.plan.class_room
        cdef int64_t ring_bytes = 2 * self.plan.width + 9, profile_bytes = 20 * self.plan.width + 1
        cdef int64_t waiting_bytes = 2 * self.plan.width + 4 * self.plan.attributes + 17
        self.plan.divide_budget(0)
        cdef int64_t spare = self.arena.capacity - self.arena.wanted_bytes() - 512  # for the tables' padding
        spare += (grove.capacity - grove.roots) * node_bytes + self.gaussians.capacity * profile_bytes
        spare += self.ring.capacity * (ring_bytes - 8) + (self.splitter.wanted_bytes() if self.splitter else 0)
        spare += self.plan.waiting_rows * waiting_bytes
        spare = max(0, spare)
        self.plan.divide_budget(spare)
        spare = max(0, spare - self.plan.waiting_rows * waiting_bytes)

        cdef int rows = min(self.wanted_ring, spare // 3 // ring_bytes)
        while self.ring.count > rows:
            self.drop_oldest()
        self.ring.capacity = rows
        spare -= rows * ring_bytes
        cdef int64_t nodes = 0 if self.splitter is None else min(spare // 5 // node_bytes, MOST_PLACES - grove.roots)
        grove.max_nodes = grove.roots + nodes
        grove.max_profiles = min((spare - nodes * node_bytes) // profile_bytes, MOST_PLACES)
        while self.splitter is None and self.gaussians.used > grove.max_profiles and self.relieve():
            pass
        grove.shrink()
        return self.arena.rearrange()

    cdef int predict(self, const int16_t* codes, const Stamp* stamp, uint8_t* stored) except -1:
        self.gaussians.take_up(codes)
        self.vote(stamp, self.probabilities.f32(0))
        self.predicted_row = stamp.row
        return False

    cdef int learn(self, const Stamp* stamp, int label, float expected) except -1:
        cdef float[CLASS_ROOM] probabilities
        if not self.grove.reserve(0 if self.splitter is None else 8, self.spare_profiles):
            self.relieve()
            self.predicted_row = -1
        elif self.plan.labels % REVIEW_LABELS == 0 and self.gaussians.capacity == self.grove.max_profiles:
            if self.splitter is not None:
                self.grove.ration()
                self.predicted_row = -1
        if stamp.row != self.predicted_row:
            self.gaussians.take_up(self.row_codes.i16(0))
            self.vote(stamp, probabilities)
        self.predicted_row = -1
        self.plan.labels += 1
        return self.teach(stamp, label)

    cdef const float* usefulness(self, int state) noexcept:
        cdef int root
        self.column_scores.clear()
        for root in range(self.grove.roots):
            if state == NEW or state == root:
                self.grove.add_usefulness(root, self.column_scores.f32(0))
        return self.column_scores.f32(0)

    cdef int vote(self, const Stamp* stamp, float* probabilities) except -1:
        return self.grove.predict(0, probabilities)

    cdef int teach(self, const Stamp* stamp, int label) except -1:
        self.ring.push(self.row_codes.i16(0), label)
        self.train(0, label)
        return 0

    cdef int relieve(self) except -1:
        if self.splitter is not None and self.gaussians.used > self.grove.max_profiles * 7 // 8:
            self.grove.ration()
        return False

    cdef int drop_oldest(self) except -1:
        self.ring.drop()
        return 0

    cdef void train(self, int root, int label) noexcept:
        """Teach one model the row in hand, which it has just predicted."""
        if self.splitter is None:
            self.grove.node(root).inactive = False
            self.grove.count(root, label)
        else:
            self.splitter.learn(root, label)
