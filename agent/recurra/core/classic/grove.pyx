"""The storage of trees, prediction at their leaves, and their share of the budget."""

cimport cython
from libc.math cimport fabsf
from libc.stdint cimport INT16_MIN

from recurra.core.base.arena cimport F64, U16, Arena
from recurra.core.base.code cimport Recoding
from recurra.core.base.numeric cimport index_of_max, normalise, quick_log, softmax
from recurra.core.classic.gaussians cimport rescaled


@cython.final
cdef class Grove(Part):
    COUNTERS = ("capacity", "max_nodes", "max_profiles")

    def __init__(self, Arena arena, Gaussians gaussians, int roots, LeafRule leaf_rule):
        super().__init__(arena, "grove")
        self.plan, self.gaussians, self.leaf_rule = gaussians.plan, gaussians, leaf_rule
        self.capacity = self.roots = roots
        self.nodes = self.table("nodes", U16)
        self.ledgers = self.table("ledgers", F64)
        self.class_counts = self.table("class_counts", F64)
        self.profiles = self.table("profiles", U16)

    def check_sizes(self):
        self.require(self.roots <= self.capacity <= self.max_nodes < 65535, "capacity")
        self.require(self.gaussians.capacity <= self.max_profiles < 65535, "profiles")

    cdef int declare(self) except -1:
        self.nodes.want(self.capacity, sizeof(Node) // 2)
        self.ledgers.want(self.capacity, sizeof(Ledger) // 8)
        self.class_counts.want(self.capacity, self.plan.class_room)
        self.profiles.want(self.capacity, self.plan.class_room)
        return 0

    cdef int check(self) except -1:
        cdef Node* here
        cdef int node, label
        reached, profiles = set(), set()
        pending = [(node, 0) for node in range(self.roots)]
        while pending:
            node, least_depth = pending.pop()
            self.require(node < self.capacity and node not in reached, "link")
            reached.add(node)
            here = self.node(node)
            self.require(least_depth <= here.depth <= MAX_DEPTH and (node >= self.roots or not here.depth), "depth")
            self.require(here.column < self.plan.width and here.missing_side < 2, "split")
            self.require((here.children[0] == 0) == (here.children[1] == 0), "children")
            pending += [(link, here.depth + 1) for link in (here.children[0], here.children[1], here.rival) if link]
        for node in range(self.capacity):
            self.require(self.node(node).used == (node in reached), "node")
            for label in range(self.plan.class_room):
                self.require(0 <= self.class_counts.f64(node)[label] < 1e18, "count")
                profile = self.profiles.u16(node)[label]
                if profile:
                    self.require(node in reached and label < self.plan.classes, "profile")
                    self.require(profile <= self.gaussians.capacity and profile not in profiles, "profile")
                    profiles.add(profile)
        return 0

    cdef int settle(self) except -1:
        cdef int node, label
        self.gaussians.taken.clear()
        self.used = self.first_free = self.gaussians.used = self.gaussians.first_free = 0
        for node in range(self.capacity):
            self.node(node).used |= node < self.roots
            if not self.node(node).used:  # `check` follows only the links of nodes in use
                self.node(node).children[0] = self.node(node).children[1] = self.node(node).rival = 0
            self.used += self.node(node).used
            for label in range(self.plan.class_room):
                if self.profiles.u16(node)[label]:
                    self.gaussians.taken.u8(0)[self.profiles.u16(node)[label] - 1] = True
                    self.gaussians.used += 1
        return 0

    cdef void recode(self, const Recoding* change) noexcept:
        cdef int node
        for node in range(self.nodes.rows):
            if not self.node(node).children[0] or self.node(node).column != change.column:
                continue
            if change.erase:
                self.prune(node)
            elif not self.gaussians.is_category(change.column):
                self.ledger(node).threshold = rescaled(self.ledger(node).threshold, change.gain, change.shift)

    cdef int find_leaf(self, int node) noexcept:
        while self.node(node).children[0]:
            node = self.next_node(node)
        return node

    cdef int route(self, int node, const int16_t* codes) noexcept:
        """`find_leaf`, for a row that is not in hand."""
        cdef const Node* here = self.node(node)
        while here.children[0]:
            if codes[here.column] == INT16_MIN:
                node = here.children[here.missing_side]
            else:
                node = here.children[self.gaussians.value_of(codes, here.column) > self.ledger(node).threshold]
            here = self.node(node)
        return node

    cdef int predict(self, int root, float* probabilities) noexcept:
        """For the row in hand. Returns the likeliest class."""
        cdef int label, classes = self.plan.classes, leaf = self.find_leaf(root)
        cdef const double* counts = self.class_counts.f64(leaf)
        cdef const uint16_t* profiles = self.profiles.u16(leaf)
        cdef bint informed = False
        for label in range(classes if self.leaf_rule != MAJORITY else 0):
            probabilities[label] = -1e30
            if profiles[label] and counts[label] > 0:
                informed = True
                probabilities[label] = quick_log(<float>counts[label] + <float>1e-6)
                probabilities[label] += self.gaussians.log_likelihood(profiles[label], counts[label])
        if informed:
            self.node(leaf).bayes_choice = label = index_of_max(probabilities, classes)
            if self.leaf_rule == BAYES or self.ledger(leaf).bayes_lead >= 0:
                softmax(probabilities, classes)
                return label
        for label in range(classes):
            probabilities[label] = counts[label] + 1e-3
        normalise(probabilities, classes)
        label = index_of_max(probabilities, classes)
        if not informed:
            self.node(leaf).bayes_choice = label
        return label

    cdef void count(self, int node, int label) noexcept:
        """Add the row in hand to a node. At a leaf this follows `predict` for the same row."""
        cdef double* counts = self.class_counts.f64(node)
        cdef uint16_t* profile = self.profiles.u16(node) + label
        cdef int other, majority = 0
        if self.leaf_rule == ADAPTIVE and not self.node(node).children[0]:
            for other in range(1, self.plan.classes):
                majority = other if counts[other] > counts[majority] else majority
            self.ledger(node).bayes_lead += (self.node(node).bayes_choice == label) - (majority == label)
        counts[label] += 1
        self.ledger(node).untried += 1
        if not self.node(node).inactive:
            if not profile[0]:
                profile[0] = self.gaussians.claim()
            if profile[0]:
                self.gaussians.add(profile[0])

    cdef void uncount(self, int node, int label) noexcept:
        self.class_counts.f64(node)[label] = max(0.0, self.class_counts.f64(node)[label] - 1)
        if self.profiles.u16(node)[label]:
            self.gaussians.subtract(self.profiles.u16(node)[label])

    cdef double total(self, int node) noexcept:
        cdef int label
        cdef double total = 0
        for label in range(self.plan.classes):
            total += self.class_counts.f64(node)[label]
        return total

    cdef int sprout(self, int depth) noexcept:
        """A new leaf. The caller has seen that a node is free."""
        while self.node(self.first_free).used:
            self.first_free += 1
        self.used += 1
        self.clear(self.first_free)
        self.node(self.first_free).depth = depth
        return self.first_free

    cdef void deactivate(self, int node) noexcept:
        cdef int label
        for label in range(self.profiles.columns):
            if self.profiles.u16(node)[label]:
                self.gaussians.release(self.profiles.u16(node)[label])
        self.profiles.clear_row(node)
        self.node(node).inactive = True

    cdef void prune(self, int node) noexcept:
        """Make it a leaf again."""
        cdef Node* here = self.node(node)
        if here.children[0]:
            self.fell(here.children[0])
            self.fell(here.children[1])
        if here.rival:
            self.fell(here.rival)
        here.children[0] = here.children[1] = here.rival = here.column = 0

    cdef void clear(self, int node) noexcept:
        """Make it a leaf that has seen nothing."""
        self.prune(node)
        self.deactivate(node)
        self.nodes.clear_row(node)
        self.ledgers.clear_row(node)
        self.class_counts.clear_row(node)
        self.node(node).used = True
        self.ledger(node).since = self.plan.labels + 1

    cdef void fell(self, int node) noexcept:
        """Free a subtree. The caller removes the link to it."""
        self.clear(node)
        if node >= self.roots:
            self.node(node).used = False
            self.used -= 1
            self.first_free = min(self.first_free, node)

    cdef void move(self, int source, int target) noexcept:
        """Put a subtree, to which nothing links, in the place of another."""
        cdef Table table
        cdef int depth = self.node(target).depth
        self.clear(target)
        for table in self.tables:
            table.copy_row(source, target)
            table.clear_row(source)
        set_depth(self, target, depth)
        self.fell(source)

    cdef void add_usefulness(self, int node, float* usefulness) noexcept:
        """A split counts by its rows; a column at a root that has not split, by how far apart its classes lie."""
        cdef const Node* here = self.node(node)
        cdef int label, column, profile, first = 0
        cdef Gaussians pool = self.gaussians
        if here.children[0]:
            usefulness[here.column] += self.total(node)
            self.add_usefulness(here.children[0], usefulness)
            self.add_usefulness(here.children[1], usefulness)
            return
        for label in range(self.plan.classes if node < self.roots else 0):
            profile = self.profiles.u16(node)[label]
            first = first or profile
            for column in range(self.plan.columns if profile else 0):
                usefulness[column] += fabsf(pool.means.f32(profile - 1)[column] - pool.means.f32(first - 1)[column])

    cdef int reserve(self, int nodes, int profiles) except -1:
        """Grow the pools until so many are free, if their shares allow. Returns whether the profiles are."""
        cdef Gaussians pool = self.gaussians
        cdef bint more_nodes = self.used + nodes > self.capacity < self.max_nodes
        cdef bint more_profiles = pool.used + profiles > pool.capacity < self.max_profiles
        if more_nodes:
            self.capacity = min(self.max_nodes, (self.used + nodes) * 3 // 2)
        if more_profiles:
            pool.capacity = min(self.max_profiles, (pool.used + profiles) * 3 // 2)
        if more_nodes or more_profiles:
            self.arena.rearrange()
        return pool.used + profiles <= pool.capacity

    cdef int ration(self) except -1:
        """Keep profiles at the most promising nodes only: those that get the most rows wrong."""
        cdef int node, label, needed, room = self.max_profiles - (self.max_profiles + 7) // 8
        cdef double most
        ranking = []
        for node in range(self.nodes.rows):
            if self.node(node).used and (not self.node(node).children[0] or not self.node(node).inactive):
                most = needed = 0
                for label in range(self.plan.classes):
                    most = max(most, self.class_counts.f64(node)[label])
                    needed += self.class_counts.f64(node)[label] > 0 or self.profiles.u16(node)[label] != 0
                ranking.append((most - self.total(node), node, needed))
        for _, node, needed in sorted(ranking):
            if needed > room:
                self.deactivate(node)
                continue
            room -= needed
            if self.node(node).inactive:
                self.node(node).inactive = False
                self.ledger(node).since = self.plan.labels + 1
                self.ledger(node).untried = 0
        return 0

    cdef int shrink(self) except -1:
        """Come down to the pools' limits, ahead of a rearrangement. The newest splits go first."""
        cdef Gaussians pool = self.gaussians
        cdef Node* here
        cdef int node, label
        for node in range(self.nodes.rows):
            here = self.node(node)
            if max(here.children[0], here.children[1], here.rival) >= self.max_nodes:
                self.prune(node)
        if pool.used > self.max_profiles:
            self.ration()
        for node in range(self.nodes.rows):
            for label in range(self.profiles.columns):
                if self.profiles.u16(node)[label] > self.max_profiles:
                    self.profiles.u16(node)[label] = pool.move_down(self.profiles.u16(node)[label])
        self.capacity = min(self.capacity, self.max_nodes)
        pool.capacity = min(pool.capacity, self.max_profiles)
        return 0


cdef void set_depth(Grove grove, int node, int depth) noexcept:
    cdef Node* here = grove.node(node)
    here.depth = depth
    if here.children[0]:
        set_depth(grove, here.children[0], depth + 1)
        set_depth(grove, here.children[1], depth + 1)
    if here.rival:
        set_depth(grove, here.rival, depth + 1)
