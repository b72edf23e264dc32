"""Builds a forest's next tree from stored rows."""

cimport cython
from libc.math cimport sqrtf
from libc.stdint cimport int16_t, int32_t, uint8_t, uint16_t, uint32_t, uint64_t
from libc.string cimport memcpy

from recurra.core.base.arena cimport U32, Arena
from recurra.core.base.code cimport CODE_LIMIT, Recoding, from_code, to_code
from recurra.core.base.numeric cimport CLASS_ROOM, LANES, FloatBits, random_below, random_bits
from recurra.core.base.plan cimport MAX_LEAVES
from recurra.core.experts.forest cimport LEAF_BASE, MAX_LEAF_SIZE, SHARE_ONE, Node


cdef enum:
    BATCH = 4  # rows that are read before any is moved, since a load may wait for an earlier store's address
    MAX_DEPTH = 12
    WORK = 10_000  # for one row of the stream, in units of a stored row that is moved
    LEAST_SPLIT = 4  # rows
    NEWEST_ROWS = 128  # always among a tree's rows
    SAMPLED_ROWS = 64  # of a class, to score a split


@cython.final
cdef class Grower(Part):
    COUNTERS = ("owner", "tree", "rows", "count")

    def __init__(self, Arena arena, Plan plan, Scales scales):
        super().__init__(arena, "grower")
        self.plan = plan
        self.scales = scales
        self.owner = NOBODY
        self.entries = self.table("entries", U32)
        self.leaves = self.table("leaves", U32)
        self.priorities = self.table("priorities", U32)
        self.spare_entries = self.scratch(U32)

    cdef int declare(self) except -1:
        self.entries.want(max(self.plan.recent_rows, self.plan.concept_rows), 1)
        self.spare_entries.want(self.entries.wanted_rows, 1)
        self.leaves.want(max(self.plan.recent_leaves, self.plan.concept_leaves), sizeof(Leaf) // 4)
        self.priorities.want(self.leaves.wanted_rows, 1)
        return 0

    cdef int filled_rows(self, Table table) noexcept:
        return max(0, min(table.rows, self.rows if table is self.entries else self.count))

    cdef int vacate(self) except -1:
        self.count = self.rows = 0  # rows are about to move, so the tree in hand begins again
        return 0

    cdef void recode(self, const Recoding* change) noexcept:
        self.count = self.rows = 0  # its chosen splits are in the old codes

    cdef int check_tree(self, Forest forest, Exemplars source) except -1:
        """After a load: raise unless the tree in hand can go on in this forest."""
        cdef const Leaf* leaves = <const Leaf*>self.leaves.data
        cdef const uint32_t* entries = self.entries.u32(0)
        cdef int index, entry, reached = 0
        self.require(0 <= self.count <= min(forest.leaves, self.leaves.rows), "leaf count")
        self.require(not self.count or 0 <= self.tree < forest.trees and 0 <= self.rows <= self.entries.rows, "tree")
        for _, _, index in sorted([(leaves[index].start, leaves[index].end, index) for index in range(self.count)]):
            leaf = leaves[index]
            self.require(reached == leaf.start <= leaf.end <= self.rows, "leaf rows")
            self.require(0 <= leaf.node < 2 * self.count - 1 and 0 <= leaf.depth <= MAX_LEAVES, "leaf node")
            self.require(0 <= leaf.column < self.plan.width and -32768 <= leaf.threshold <= CODE_LIMIT, "split")
            self.require(0 <= leaf.gain < 1e9 and self.priorities.u32(index)[0] & 255 == <uint32_t>index, "gain")
            for entry in range(leaf.start, leaf.end):
                self.require(<int>(entries[entry] >> 8) < source.count, "row")
                self.require(<uint8_t>entries[entry] <= <uint8_t>entries[min(entry + 1, leaf.end - 1)], "order")
                self.require(<uint8_t>entries[entry] < self.plan.classes, "class")
            reached = leaf.end
        return 0

    cdef void regrow(self, Forest forest, Exemplars source, Growth growth, float* importances) noexcept:
        """Grow every stump of a forest that has just been rearranged, all at once."""
        while forest.stumps and source.count:
            self.advance(forest, forest.trees, source, growth, importances)

    cdef bint advance(self, Forest forest, int trees, Exemplars source, Growth growth, float* importances) noexcept:
        """Do one row's share of the work of replacing the oldest of the first `trees` trees. True once it is done."""
        cdef Leaf* leaves = <Leaf*>self.leaves.data
        cdef int32_t* priorities = <int32_t*>self.priorities.data
        cdef int best, size, work = WORK + 16 * self.plan.width + 200 * self.plan.classes
        cdef int32_t urgency
        self.growth = growth
        if not self.count:
            begin_tree(self, forest, trees, source, importances)
            work -= 2 * source.count
        while self.count < min(forest.leaves, self.leaves.rows):
            urgency = most_urgent(priorities, self.count)
            best = urgency & 255
            size = leaves[best].end - leaves[best].start
            if urgency == best:  # no gain is left
                break
            if work < 0:
                return False
            if leaves[best].gain:
                split_leaf(self, forest, source, best, importances)
                work -= size
            else:
                priorities[best] = priority(choose_split(self, source, leaves + best, importances), best)
                work -= passes(self) * (100 + 20 * min(size, self.plan.classes))
        finish_tree(self, forest, trees)
        return True

    cdef void score_splits(self, Exemplars source, const Groups* groups, const Candidates* tried, Leaf* leaf) noexcept:
        """Keep in `leaf` the best of these splits, by information gain."""
        cdef const uint32_t* entries = self.entries.u32(0)
        cdef const int16_t* first = source.codes.i16(0) + tried.firsts[0]
        cdef const int16_t* second = source.codes.i16(0) + tried.firsts[1]
        cdef int16_t[LANES] first_counts, second_counts
        cdef int16_t[CANDIDATES] counts
        cdef float[CANDIDATES] above, gains
        cdef Py_ssize_t index, row, step, width = source.codes.columns
        cdef int group, lane, size, sampled
        cdef float scale, count, inverse, total = leaf.end - leaf.start
        for lane in range(CANDIDATES):
            above[lane] = gains[lane] = 0
        for group in range(groups.count):
            index, size = groups.bounds[group], groups.bounds[group + 1] - groups.bounds[group]
            step, sampled = 1 + size // SAMPLED_ROWS, 0
            for lane in range(LANES):
                first_counts[lane] = second_counts[lane] = 0
            while index < groups.bounds[group + 1]:
                row = (entries[index] >> 8) * width
                count_above(first + row, tried.thresholds, first_counts)
                count_above(second + row, tried.thresholds + LANES, second_counts)
                index += step
                sampled += 1
            memcpy(counts, first_counts, sizeof(first_counts))
            memcpy(counts + LANES, second_counts, sizeof(second_counts))
            scale, inverse = <float>size / <float>sampled, <float>1 / size
            for lane in range(CANDIDATES):
                count = <float>counts[lane] * scale
                above[lane] += count
                gains[lane] -= entropy(count, size - count, inverse)
        inverse = 1 / total
        for lane in range(CANDIDATES):
            gains[lane] += entropy(above[lane], total - above[lane], inverse)
            gains[lane] = gains[lane] if min(above[lane], total - above[lane]) > <float>0.5 else 0
        cdef int32_t best = 0
        for lane in range(CANDIDATES):
            best = max(best, priority(gains[lane], lane))
        lane = best & 255
        if gains[lane] > max(leaf.gain, <float>1e-3):  # less is rounding
            leaf.gain, leaf.threshold = gains[lane], tried.thresholds[lane]
            leaf.column = tried.firsts[lane // LANES] + lane % LANES

    cdef int partition(self, Exemplars source, const Leaf* leaf) noexcept:
        """Split a leaf's entries, keeping their order. Returns where the second child's begin."""
        cdef uint32_t* entries = self.entries.u32(0) + leaf.start
        cdef uint32_t* second = self.spare_entries.u32(0)
        cdef const int16_t* codes = source.codes.i16(0) + leaf.column
        cdef size_t lane, start = 0, moved = 0, size = leaf.end - leaf.start, width = source.codes.columns
        cdef int threshold = leaf.threshold
        cdef uint32_t[BATCH] batch, greater
        while start < size:
            for lane in range(<size_t>BATCH):
                batch[lane] = entries[min(start + lane, size - 1)]
                greater[lane] = <uint32_t>(threshold - codes[(batch[lane] >> 8) * width]) >> 31
            for lane in range(<size_t>BATCH):
                if start + lane < size:
                    entries[start + lane - moved] = second[moved] = batch[lane]
                    moved += greater[lane]
            start += BATCH
        memcpy(entries + size - moved, second, moved * sizeof(uint32_t))
        return leaf.end - moved


cdef void begin_tree(Grower grower, Forest forest, int trees, Exemplars source, float* importances) noexcept:
    cdef int column
    for column in range(grower.plan.width):
        importances[column] = importances[column] * <float>0.9 if importances[column] > <float>1e-9 else 0
    grower.tree = forest.next_tree % trees
    forest.clear_tree(grower.tree)
    grower.rows, grower.count = sort_by_class(grower, source), 1
    open_leaf(grower, 0, Leaf(0, grower.rows, 0, 0, 0, 0, 0))


cdef void split_leaf(Grower grower, Forest forest, Exemplars source, int index, float* importances) noexcept:
    cdef Leaf parent = (<Leaf*>grower.leaves.data)[index]
    cdef int child = 2 * grower.count - 1, middle = grower.partition(source, &parent)
    importances[parent.column] += parent.gain / max(1, grower.rows)
    forest.tree(grower.tree)[parent.node] = Node(parent.column, parent.threshold, forest.link(grower.tree, child))
    open_leaf(grower, index, Leaf(parent.start, middle, child, parent.depth + 1, 0, 0, 0))
    open_leaf(grower, grower.count, Leaf(middle, parent.end, child + 1, parent.depth + 1, 0, 0, 0))
    grower.count += 1


cdef inline void open_leaf(Grower grower, int index, Leaf leaf) noexcept:
    """Its priority is a guess from its size, so that leaves which will never be split need not be searched."""
    (<Leaf*>grower.leaves.data)[index] = leaf
    grower.priorities.u32(index)[0] = priority(<float>0.05 * (leaf.end - leaf.start) * can_split(grower, &leaf), index)


cdef void finish_tree(Grower grower, Forest forest, int trees) noexcept:
    cdef const Leaf* leaves = <const Leaf*>grower.leaves.data
    cdef int index, tree = grower.tree
    for index in range(grower.count):
        forest.tree(tree)[leaves[index].node] = Node(0, LEAF_BASE - index, forest.link(tree, leaves[index].node))
        fill_leaf(grower, forest, tree * forest.leaves + index, leaves + index)
    forest.next_tree = (tree + 1) % trees
    forest.stumps = max(0, forest.stumps - 1)
    grower.count = grower.rows = 0


cdef inline int passes(Grower grower) noexcept:
    return max(1, <int>(<float>0.22 * sqrtf(grower.plan.columns) + <float>0.5)) + grower.growth.extra_passes


cdef inline int32_t priority(float gain, int index) noexcept:
    """Orders as the gains do, and carries an index in its last byte."""
    cdef FloatBits number
    number.value = gain
    return number.bits & ~255 | index


cdef inline bint can_split(Grower grower, const Leaf* leaf) noexcept:
    cdef const uint32_t* entries = grower.entries.u32(0)
    if leaf.end - leaf.start < LEAST_SPLIT or leaf.depth >= MAX_DEPTH or not grower.plan.columns:
        return False
    return <uint8_t>entries[leaf.start] != <uint8_t>entries[leaf.end - 1]


cdef inline int32_t most_urgent(const int32_t* priorities, int count) noexcept:
    cdef int index
    cdef int32_t top = 0
    for index in range(count):
        top = max(top, priorities[index])
    return top


cdef int sort_by_class(Grower grower, Exemplars source) noexcept:
    """Pick the tree's rows: the newest, and an even sample of the others that spares scarce classes."""
    cdef int[CLASS_ROOM] ends, newest
    cdef uint32_t* entries = grower.entries.u32(0)
    cdef int label, age, slot, start, count = 0, total = 0
    cdef uint32_t size, at, step  # `at` and `step` are in 65,536ths of a row
    cdef float share = min(<float>1, <float>grower.growth.rows / source.count)
    cdef uint32_t draw = <uint32_t>random_bits(&grower.plan.dice)
    for label in range(grower.plan.classes):
        ends[label], newest[label], total = total, 0, total + source.class_counts.u16(0)[label]
    for age in range(source.count):
        slot = source.slot_at(age)
        label = source.label_at(slot)
        newest[label] += age < NEWEST_ROWS
        entries[ends[label]] = slot << 8 | label
        ends[label] += 1
    if share == 1:
        return total
    for label in range(grower.plan.classes):
        size = source.class_counts.u16(0)[label]
        start, step = ends[label] - size, <uint32_t>(65536 / min(<float>1, max(share, <float>32 / (size + 1))))
        for age in range(newest[label]):
            entries[count + age] = entries[start + age]
        count += newest[label]
        at = (newest[label] << 16) + draw % step
        while at >> 16 < size:
            entries[count] = entries[start + (at >> 16)]
            count += 1
            at += step
    return count


cdef inline void find_groups(const uint32_t* entries, const Leaf* leaf, Groups* groups) noexcept:
    """By galloping and bisection, which suits both two large groups and a hundred small ones."""
    cdef Py_ssize_t last, span, start = leaf.start
    groups.count = 0
    while True:
        groups.bounds[groups.count] = last = start
        groups.count += 1
        if <uint8_t>entries[start] == <uint8_t>entries[leaf.end - 1]:
            break
        span = 2
        while start + span < leaf.end and <uint8_t>entries[start + span] == <uint8_t>entries[start]:
            span *= 8
        span = min(span, leaf.end - start)
        while span > 1:
            last += span >> 1 & -(<uint8_t>entries[last + (span >> 1)] == <uint8_t>entries[start])
            span -= span >> 1
        start = last + 1
    groups.bounds[groups.count] = leaf.end


cdef float choose_split(Grower grower, Exemplars source, Leaf* leaf, const float* importances) noexcept:
    """Returns how urgent the split is: 0 if the leaf should stay one."""
    cdef uint64_t* dice = &grower.plan.dice
    cdef Candidates tried
    cdef Groups groups
    cdef int block, lane, columns = grower.plan.columns, few = grower.growth.few_candidates
    if not can_split(grower, leaf):  # only in a forged state
        return 0
    find_groups(grower.entries.u32(0), leaf, &groups)
    for _ in range(passes(grower)):
        for block in range(2):
            tried.firsts[block] = draw_block(dice, columns, importances, block)
            draw_thresholds(grower, source, &groups, tried.firsts[block], tried.thresholds + block * LANES)
        for lane in range(CANDIDATES if few and few < CANDIDATES else 0):
            tried.thresholds[lane] = tried.thresholds[lane] if random_below(dice, CANDIDATES) < few else CODE_LIMIT
        grower.score_splits(source, &groups, &tried, leaf)
        if few and leaf.gain:
            break
        few = few and CANDIDATES  # the few found nothing, so try all
    return leaf.gain


cdef inline int draw_block(uint64_t* dice, int columns, const float* importances, bint guided) noexcept:
    """The first of LANES columns around a random one or, if guided, around the most important of four."""
    cdef int rival, column = random_below(dice, columns)
    for _ in range(3 if guided else 0):
        rival = random_below(dice, columns)
        column = rival if importances[rival] > importances[column] else column
    return max(0, min(column - random_below(dice, LANES), columns - LANES))


cdef inline void draw_thresholds(
    Grower grower, Exemplars source, const Groups* groups, int first, int16_t* thresholds
) noexcept:
    cdef const uint32_t* entries = grower.entries.u32(0)
    cdef uint64_t* dice = &grower.plan.dice
    cdef int start = groups.bounds[0], size = groups.bounds[groups.count] - start
    cdef int one = start + random_below(dice, size), group = 0, lane
    for lane in range(1, groups.count):
        group += groups.bounds[lane] <= one
    cdef int own = groups.bounds[group + 1] - groups.bounds[group]
    cdef int other = start + random_below(dice, size - own)
    other += own if other >= groups.bounds[group] else 0

    cdef const int16_t* left = source.codes.i16(entries[one] >> 8) + first
    cdef const int16_t* right = source.codes.i16(entries[other] >> 8) + first
    cdef const float* means = grower.scales.means() + first
    cdef uint64_t[2] bits = [random_bits(dice), random_bits(dice)]
    cdef uint16_t[LANES] fractions
    cdef int16_t low, high
    cdef float gap
    memcpy(fractions, bits, sizeof(bits))
    for lane in range(LANES):
        low, high = min(left[lane], right[lane]), max(left[lane], right[lane])
        # Where both rows agree, cut on the side of the mean: this suits flags and counts.
        low -= (low == high) & (low > <int16_t><int32_t>means[lane])
        thresholds[lane] = low + <int16_t>((<uint32_t><uint16_t>(high - low) * fractions[lane]) >> 16)
    if grower.growth.few_candidates:  # nearer the middle of the gap, in the readings' own scale
        for lane in range(LANES):
            low, high = min(left[lane], right[lane]), max(left[lane], right[lane])
            if low < high:
                gap = (from_code(high) - from_code(low)) * (<float>0.25 + fractions[lane] / <float>131072)
                thresholds[lane] = min(high - 1, to_code(from_code(low) + gap))


cdef inline float entropy(float above, float below, float inverse_total) noexcept:
    """Of a division in two, times its total. A square root stands in for the logarithms, at a third of their cost."""
    cdef float product = max(above * below, <float>0)
    return <float>0.6 * sqrtf(product) + <float>1.57 * inverse_total * product


cdef inline void count_above(const int16_t* codes, const int16_t* thresholds, int16_t* counts) noexcept:
    cdef int lane
    for lane in range(LANES):
        counts[lane] += codes[lane] > thresholds[lane]


cdef void fill_leaf(Grower grower, Forest forest, int index, const Leaf* leaf) noexcept:
    cdef const uint32_t* entries = grower.entries.u32(0)
    cdef uint16_t* shares = forest.shares.u16(index)
    cdef int group, size = leaf.end - leaf.start
    cdef float share = SHARE_ONE / (size + <float>0.3)
    cdef Groups groups
    forest.shares.clear_row(index)
    forest.sizes.u8(0)[index] = min(size, <int>MAX_LEAF_SIZE)
    if size:
        find_groups(entries, leaf, &groups)
        for group in range(groups.count):
            size = groups.bounds[group + 1] - groups.bounds[group]
            shares[<uint8_t>entries[groups.bounds[group]]] = <uint16_t>(share * size)
