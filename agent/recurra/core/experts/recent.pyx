"""Feeds the experts on the recent past, and gathers their votes."""

cimport cython

from recurra.core.base.arena cimport F32, Arena
from recurra.core.base.code cimport Recoding
from recurra.core.base.numeric cimport CLASS_ROOM
from recurra.core.experts.grower cimport NOBODY, RECENT, Growth


cdef enum:
    GROWTH_INTERVAL = 256  # labels between regrown trees
    FOCUS_INTERVAL = 1024

cdef float LINEAR_STEP = 0.25
cdef float LASTING_SHARE = 0.7  # of the ring
cdef Growth RECENT_GROWTH = Growth(rows=1024, extra_passes=0, few_candidates=0)


@cython.final
cdef class RecentExperts(Part):
    COUNTERS = ("grown_labels", "focused_labels")

    def __init__(self, Arena arena, Plan plan, Grower grower, Documents documents):
        super().__init__(arena, "recent")
        self.plan = plan
        self.grower = grower
        self.documents = documents
        self.importances = self.table("importances", F32)
        self.opinions = self.scratch(F32)
        self.ring = Exemplars(arena, "recent.ring", plan, LASTING_SHARE)
        self.linear = Linear(arena, "recent.linear", plan)
        self.forest = Forest(arena, "recent.forest", plan)
        self.focus = Focus(arena, plan, grower.scales)
        self.neighbours = Neighbours(arena, plan, self.focus, self.ring)
        self.discriminant = Discriminant(arena, plan, self.focus)
        self.linear.present = True

    def check_sizes(self):
        self.require(self.ring.capacity == self.plan.recent_rows and self.linear.present, "sizes")
        self.require(self.ring.count > 0 or not self.plan.classes, "ring")
        self.require(self.forest.trees == self.plan.recent_trees, "trees")
        self.require(self.forest.leaves == self.plan.recent_leaves, "leaves")

    cdef int declare(self) except -1:
        self.importances.want(1, self.plan.width)
        self.opinions.want(3, self.plan.class_room)
        return 0

    cdef void recode(self, const Recoding* change) noexcept:
        if change.erase:
            self.importances.f32(0)[change.column] = 0

    cdef void follow_plan(self) noexcept:
        self.ring.capacity = self.plan.recent_rows
        self.documents.vocabulary.slots = self.plan.word_slots
        self.forest.trees, self.forest.leaves = self.plan.recent_trees, self.plan.recent_leaves

    cdef void refit(self) noexcept:
        """Bring the forest and the search in line with changed sizes or codes."""
        if self.forest.reshaped:
            self.grower.regrow(self.forest, self.ring, RECENT_GROWTH, self.importances.f32(0))
            self.forest.reshaped = False
        refocus(self)

    cdef void grow(self, const Effort* effort) noexcept:
        cdef int trees = min(self.forest.trees, effort.trees)
        if self.grower.advance(self.forest, trees, self.ring, RECENT_GROWTH, self.importances.f32(0)):
            self.grower.owner = NOBODY

    cdef void vote(self, const int16_t* codes, const float* scores, const Effort* effort, float* votes) noexcept:
        """Fill `votes[class * experts + expert]`, which start at 0. They are not normalised."""
        cdef float[CLASS_ROOM] shares
        cdef int label, experts = self.plan.experts(), trees = min(self.forest.trees, effort.trees)
        examine(self, codes, scores, trees)
        self.forest.vote(self.leaves, trees, shares)
        for label in range(self.plan.classes):
            votes[label * experts + <int>LINEAR] = self.opinions.f32(0)[label]
            votes[label * experts + <int>FOREST] = shares[label]
        self.neighbours.vote_near(self.point, votes + <int>NEWEST_NEIGHBOURS, experts)
        for label in range(self.plan.classes):
            votes[label * experts + <int>FAR_NEIGHBOURS] = votes[label * experts + <int>NEAR_NEIGHBOURS]
        self.discriminant.vote(self.whitened, votes + <int>DISCRIMINANT, experts)
        if self.documents.bag.count and self.plan.word_slots:
            for label in range(self.plan.classes):
                votes[label * experts + <int>WORD_WEIGHTS] = self.opinions.f32(1)[label]
                votes[label * experts + <int>WORD_COUNTS] = self.opinions.f32(2)[label]

    cdef void learn(
        self, const int16_t* codes, const float* scores, int label, bint voted, bint surprised, const Effort* effort
    ) noexcept:
        """`voted` says that the last `vote` was on this row, and nothing has changed since."""
        cdef int trees = min(self.forest.trees, effort.trees)
        if not voted:
            examine(self, codes, scores, trees)
        if surprised or not effort.frugal:
            self.linear.learn(scores, self.opinions.f32(0), label, LINEAR_STEP)
            self.forest.learn(self.leaves, trees, label)
        if self.documents.bag.count:
            self.documents.vocabulary.learn(self.documents.bag, self.opinions.f32(1), label)
        self.discriminant.learn(self.whitened, label)
        self.neighbours.place(self.ring.add(codes, label, surprised), self.point)
        if self.ring.moved_to >= 0:
            self.neighbours.copy_row(self.ring.moved_to)

        # Upkeep is frequent while labels are few, when each one changes much and the work is small.
        cdef int64_t labels = self.plan.labels
        cdef int64_t interval = effort.patience * min(<int64_t>GROWTH_INTERVAL, 1 + labels // 20)
        if labels - self.grown_labels >= interval and self.grower.owner == NOBODY:
            self.grower.owner, self.grown_labels = RECENT, labels
            self.grow(effort)
        if labels - self.focused_labels >= min(effort.patience * FOCUS_INTERVAL, labels * (1 + 3 * effort.frugal) // 5):
            refocus(self)


cdef inline void examine(RecentExperts experts, const int16_t* codes, const float* scores, int trees) noexcept:
    """The work that a vote and a label have in common."""
    experts.linear.predict(scores, experts.opinions.f32(0))
    experts.forest.find_leaves(codes, experts.leaves, trees)
    experts.focus.project(codes, experts.point)
    experts.discriminant.whiten(experts.point, experts.whitened)
    if experts.documents.bag.count:
        experts.documents.vocabulary.vote(
            experts.documents.bag, experts.opinions.f32(1), experts.opinions.f32(2)
        )


cdef void refocus(RecentExperts experts) noexcept:
    experts.focus.choose(experts.importances.f32(0))
    experts.neighbours.reweigh(experts.importances.f32(0))
    experts.discriminant.refit(experts.ring)
    experts.focused_labels = experts.plan.labels
