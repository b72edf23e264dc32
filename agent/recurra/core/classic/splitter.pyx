"""The growth of a Hoeffding tree (Domingos and Hulten, 2000)."""

cimport cython
from libc.math cimport erfc, log, log2, sqrt
from libc.stdint cimport INT16_MIN, int16_t, uint32_t
from libc.stdlib cimport qsort
from libc.string cimport memcpy, memset

from recurra.core.base.arena cimport U32, Arena
from recurra.core.base.code cimport from_code
from recurra.core.classic.gaussians cimport Gaussians
from recurra.core.classic.grove cimport MAX_DEPTH, Node

cdef int THRESHOLDS = 10  # tried across a column's range, with Gaussian splits
cdef double LEAST_SIDE = 0.01  # of the rows


@cython.final
cdef class Splitter(Part):
    def __init__(self, Arena arena, Grove grove, Ring ring, dict options):
        super().__init__(arena, "splitter")
        self.plan, self.grove = grove.plan, grove
        self.ring = ring if options.get("splits") == "exhaustive" else None
        self.grace, self.delta, self.tie = options["grace"], options["delta"], options["tie"]
        self.places = self.scratch(U32)
        self.order = self.scratch(U32)

    cdef int declare(self) except -1:
        self.places.want(1, 0 if self.ring is None else self.ring.capacity)
        self.order.want(1, 0 if self.ring is None else self.ring.capacity)
        return 0

    cdef void learn(self, int root, int label) noexcept:
        """Learn the row in hand, which this tree has just predicted."""
        cdef int leaf = self.grove.find_leaf(root)
        self.grove.count(leaf, label)
        self.try_leaf(root, leaf, False)

    cdef void try_leaf(self, int root, int leaf, bint windowed) noexcept:
        cdef Grove grove = self.grove
        cdef Split best
        if grove.ledger(leaf).untried < self.grace or grove.node(leaf).inactive:
            return
        grove.ledger(leaf).untried = 0
        if grove.used + 2 > grove.capacity or grove.node(leaf).depth >= MAX_DEPTH:
            return
        self.find(root, leaf, &best)
        if best.column < 0 or best.gain - best.second_gain <= best.bound >= self.tie:
            return
        self.divide(leaf, &best, windowed)
        if not windowed:
            grove.deactivate(leaf)

    cdef void find(self, int root, int node, Split* best) noexcept:
        cdef Split trial
        cdef int column, side, rows = 0 if self.ring is None else gather_rows(self, root, node)
        cdef const Node* here = self.grove.node(node)
        best.column, best.gain, best.second_gain, best.present_gain = -1, 1e-9, 0, 0
        for column in range(self.plan.columns):
            trial.gain = 0
            if self.ring is None:
                try_gaussian(self, node, column, NULL, &trial)
            else:
                try_exhaustive(self, rows, column, &trial)
            best.second_gain = max(best.second_gain, min(best.gain, trial.gain))
            if trial.gain > best.gain:
                best.column, best.threshold, best.gain = column, trial.threshold, trial.gain
                for side in range(2):
                    memcpy(best.sides[side], trial.sides[side], self.plan.classes * sizeof(double))
        if here.children[0]:
            trial.gain = 0
            try_gaussian(self, node, here.column, &self.grove.ledger(node).threshold, &trial)
            best.present_gain = trial.gain
        cdef double seen = self.grove.total(node)
        if self.ring is not None and self.plan.labels - self.grove.ledger(node).since >= self.ring.count:
            seen = min(seen, rows)  # the older rows are gone
        best.bound = log2(max(2, self.plan.classes)) * sqrt(log(1 / self.delta) / (2 * max(seen, 1.0)))

    cdef void divide(self, int node, const Split* split, bint windowed) noexcept:
        # Counts that a child inherits could never be forgotten, so under a window they only break ties.
        cdef double inheritance = 1e-4 if windowed else 1
        cdef Node* here = self.grove.node(node)
        cdef int side, label
        here.column = split.column
        self.grove.ledger(node).threshold = split.threshold
        for side in range(2):
            here.children[side] = self.grove.sprout(here.depth + 1)
            for label in range(self.plan.classes):
                self.grove.class_counts.f64(here.children[side])[label] = inheritance * split.sides[side][label]
        here.missing_side = self.grove.total(here.children[1]) > self.grove.total(here.children[0])


cdef inline double plogp(double count) noexcept:
    return count * log2(count) if count > 0 else 0


cdef void offer(Split* best, double threshold, const double* below, const double* totals, int classes) noexcept:
    """Keep the split if its gain is the highest yet."""
    cdef double left = 0, rows = 0, entropy = 0
    cdef int label
    for label in range(classes):
        left += below[label]
        rows += totals[label]
        entropy -= plogp(below[label]) + plogp(totals[label] - below[label])
    if min(left, rows - left) <= LEAST_SIDE * rows:
        return
    cdef double gain = (best.entropy - entropy - plogp(left) - plogp(rows - left)) / rows
    if gain > best.gain:
        best.gain, best.threshold = gain, threshold
        for label in range(classes):
            best.sides[0][label], best.sides[1][label] = below[label], max(0.0, totals[label] - below[label])


cdef bint is_mixed(Split* best, const double* totals, int classes) noexcept:
    cdef double rows = 0, entropy = 0
    cdef int label
    for label in range(classes):
        rows += totals[label]
        entropy -= plogp(totals[label])
    best.entropy = entropy + plogp(rows)
    return best.entropy > 1e-9


cdef void try_gaussian(Splitter splitter, int node, int column, const double* only, Split* best) noexcept:
    """Try thresholds across the column's range, or `only` one."""
    cdef Gaussians pool = splitter.grove.gaussians
    cdef double[CLASS_ROOM] totals, below, means, gains, lows, highs
    cdef double low = 1e30, high = -1e30, threshold, variance
    cdef int label, row, step, classes = splitter.plan.classes
    for label in range(classes):
        row = splitter.grove.profiles.u16(node)[label] - 1
        totals[label] = pool.counts.f32(row)[column] if row >= 0 else 0
        means[label] = lows[label] = highs[label] = 0
        if totals[label] > 0:
            means[label], variance = pool.means.f32(row)[column], pool.variances.f32(row)[column]
            gains[label] = 1 / sqrt(2 * variance * totals[label] / max(totals[label] - 1, 1.0) + 1e-18)
            lows[label], highs[label] = pool.lows.f32(row)[column], pool.highs.f32(row)[column]
            low, high = min(low, lows[label]), max(high, highs[label])
    if high <= low or not is_mixed(best, totals, classes):
        return
    if pool.is_category(column):
        for label in range(classes):
            below[label] = totals[label] * max(0.0, min(1.0, 1 - means[label]))
        offer(best, 0.5, below, totals, classes)
        return
    for step in range(1 if only else THRESHOLDS):
        threshold = only[0] if only else low + (high - low) * (step + 1) / (THRESHOLDS + 1)
        for label in range(classes):
            if threshold >= highs[label] or threshold < lows[label]:
                below[label] = totals[label] * (threshold >= highs[label])
            else:
                below[label] = totals[label] * erfc((means[label] - threshold) * gains[label]) / 2
        offer(best, threshold, below, totals, classes)


cdef int gather_rows(Splitter splitter, int root, int leaf) noexcept:
    """List the ring's rows that the leaf has learned."""
    cdef Ring ring = splitter.ring
    cdef double age = splitter.plan.labels - splitter.grove.ledger(leaf).since + 1
    cdef int place, rows = 0
    for place in range(ring.count - <int>max(0.0, min(age, <double>ring.count)), ring.count):
        splitter.places.u32(0)[rows] = place
        rows += splitter.grove.route(root, ring.codes_at(place)) == leaf
    return rows


cdef int compare(const void* left, const void* right) noexcept nogil:
    return <int>(<const uint32_t*>left)[0] - <int>(<const uint32_t*>right)[0]


cdef void try_exhaustive(Splitter splitter, int rows, int column, Split* best) noexcept:
    """Try a threshold between each two neighbouring values."""
    cdef double[CLASS_ROOM] totals, below
    cdef uint32_t* order = splitter.order.u32(0)  # the code, then a byte for the class
    cdef int index, place, count = 0, classes = splitter.plan.classes
    cdef int16_t code
    memset(totals, 0, classes * sizeof(double))
    memset(below, 0, classes * sizeof(double))
    for index in range(rows):
        place = splitter.places.u32(0)[index]
        code = splitter.ring.codes_at(place)[column]
        if code != INT16_MIN:
            order[count] = (code - INT16_MIN) << 8 | splitter.ring.label_at(place)
            totals[splitter.ring.label_at(place)] += 1
            count += 1
    if not is_mixed(best, totals, classes):
        return
    qsort(order, count, sizeof(uint32_t), compare)
    for index in range(count - 1):
        below[order[index] & 255] += 1
        if order[index] >> 8 != order[index + 1] >> 8:
            offer(best, ((order[index] >> 8) + (order[index + 1] >> 8)) / 2.0 + INT16_MIN, below, totals, classes)
    if best.gain > 0:
        best.threshold = 0.5 if splitter.grove.gaussians.is_category(column) else from_code(best.threshold)
