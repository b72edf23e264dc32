"""Builds a forest's next tree from stored rows."""

cimport cython
from libc.math cimport sqrtf
from libc.stdint cimport int16_t, int32_t, uint8_t, uint16_t, uint32_t, uint64_t
from libc.string cimport memcpy

from recurra.core.base.arena cimport U32, Arena
from recurra.core.base.code cimport CODE_LIMIT, from_code, to_code
from recurra.core.base.numeric cimport CLASS_ROOM, LANES, FloatBits, random_below, random_bits
from recurra.core.base.plan cimport MAX_LEAVES
from recurra.core.experts.forest cimport LEAF_BASE, MAX_LEAF_SIZE, SHARE_ONE, Node


cdef enum:
    MAX_DEPTH = 12
    LEAST_SPLIT = 4  # rows
    NEWEST_ROWS = 128  # always among a tree's rows
    SAMPLED_ROWS = 64  # of a class, to score a split


@cython.final
cdef class Grower(Part):
    def __init__(self, Arena arena, Plan plan, Scales scales):
        super().__init__(arena, "grower")
        self.plan = plan
        self.scales = scales
        self.entries = self.scratch(U32)

    cdef int declare(self) except -1:
        self.entries.want(2, max(self.plan.recent_rows, self.plan.concept_rows))
        return 0

    cdef void regrow(self, Forest forest, int trees, Exemplars source, Growth growth, float* importances) noexcept:
        """Replace the oldest of the first `trees` trees, and add each split's gain to its column's importance."""
        cdef Leaf[MAX_LEAVES] leaves
        cdef int32_t[MAX_LEAVES] priorities
        cdef int tree = forest.next_tree % trees, count = 1, best, middle, column
        cdef Node* nodes = forest.tree(tree)
        cdef Leaf parent
        cdef int32_t urgency
        self.growth = growth
        forest.next_tree = (tree + 1) % trees
        forest.stumps = max(0, forest.stumps - 1)
        for column in range(self.plan.width):
            importances[column] = importances[column] * <float>0.9 if importances[column] > <float>1e-9 else 0

        cdef int rows = sort_by_class(self, source)
        leaves[0] = Leaf(0, rows, 0, 0, 0, 0, 0)
        priorities[0] = priority(promise(self, leaves), 0)
        while count < forest.leaves:
            urgency = most_urgent(priorities, count)
            best = urgency & 255
            if urgency == best:  # no gain is left
                break
            if not leaves[best].gain:
                priorities[best] = priority(choose_split(self, source, leaves + best, importances), best)
                continue
            parent = leaves[best]
            importances[parent.column] += parent.gain / rows
            middle = self.partition(source, &parent)
            nodes[parent.node] = Node(parent.column, parent.threshold, forest.link(tree, 2 * count - 1))
            leaves[best] = Leaf(parent.start, middle, 2 * count - 1, parent.depth + 1, 0, 0, 0)
            leaves[count] = Leaf(middle, parent.end, 2 * count, parent.depth + 1, 0, 0, 0)
            priorities[best] = priority(promise(self, leaves + best), best)
            priorities[count] = priority(promise(self, leaves + count), count)
            count += 1
        for best in range(count):
            nodes[leaves[best].node] = Node(0, LEAF_BASE - best, forest.link(tree, leaves[best].node))
            fill_leaf(self, forest, tree * forest.leaves + best, leaves + best)
        for best in range(2 * count - 1, 2 * forest.leaves):
            nodes[best] = Node(0, LEAF_BASE, forest.link(tree, best))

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
        cdef uint32_t* second = self.entries.u32(1)
        cdef const int16_t* codes = source.codes.i16(0) + leaf.column
        cdef size_t index = 0, moved = 0, size = leaf.end - leaf.start, width = source.codes.columns
        cdef int threshold = leaf.threshold
        cdef uint32_t entry
        while index < size:
            entries[index - moved] = second[moved] = entry = entries[index]
            moved += <uint32_t>(threshold - codes[(entry >> 8) * width]) >> 31
            index += 1
        memcpy(entries + size - moved, second, moved * sizeof(uint32_t))
        return leaf.end - moved


cdef inline int32_t priority(float gain, int index) noexcept:
    """Orders as the gains do, and carries an index in its last byte."""
    cdef FloatBits number
    number.value = gain
    return number.bits & ~255 | index


cdef inline float promise(Grower grower, const Leaf* leaf) noexcept:
    """A guess at the gain of a leaf's split, so that those which will never be split need not be searched."""
    cdef const uint32_t* entries = grower.entries.u32(0)
    cdef int size = leaf.end - leaf.start
    cdef bint pure = <uint8_t>entries[leaf.start] == <uint8_t>entries[leaf.end - 1]
    if pure or size < LEAST_SPLIT or leaf.depth >= MAX_DEPTH or not grower.plan.columns:
        return 0
    return size * <float>0.05


cdef inline int32_t most_urgent(const int32_t* priorities, int count) noexcept:
    cdef int index
    cdef int32_t top = 0
    for index in range(count):
        top = max(top, priorities[index])
    return top


cdef int sort_by_class(Grower grower, Exemplars source) noexcept:
    """Pick the tree's rows: the newest, and a sample of the others that spares scarce classes."""
    cdef int[CLASS_ROOM] offsets
    cdef uint32_t[CLASS_ROOM] odds
    cdef uint32_t* entries = grower.entries.u32(0)
    cdef uint32_t* picked = grower.entries.u32(1)
    cdef int label, age, slot, count = 0, total = 0
    cdef int newest = min(source.count, <int>NEWEST_ROWS)
    cdef float share = min(<float>1, <float>grower.growth.rows / source.count)
    cdef uint32_t draw = <uint32_t>random_bits(&grower.plan.dice)
    for label in range(grower.plan.classes):
        offsets[label] = 0
        odds[label] = <uint32_t>(65536 * max(share, <float>32 / (source.class_counts.u16(0)[label] + 1)))
    for age in range(source.count):
        slot = source.slot_at(age)
        label = source.label_at(slot)
        picked[count] = slot << 8 | label
        draw = draw * 1664525U + 1013904223U
        count += (draw >> 16 < odds[label]) | (age < newest)
    for age in range(count):
        offsets[picked[age] & 255] += 1
    for label in range(grower.plan.classes):
        offsets[label], total = total, total + offsets[label]
    for age in range(count):
        label = picked[age] & 255
        entries[offsets[label]] = picked[age]
        offsets[label] += 1
    return count


cdef inline void find_groups(const uint32_t* entries, const Leaf* leaf, Groups* groups) noexcept:
    """By bisection, without a branch on the data."""
    cdef Py_ssize_t last, span, start = leaf.start
    groups.count = 0
    while True:
        groups.bounds[groups.count] = last = start
        groups.count += 1
        if <uint8_t>entries[start] == <uint8_t>entries[leaf.end - 1]:
            break
        span = leaf.end - start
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
    find_groups(grower.entries.u32(0), leaf, &groups)
    for _ in range(max(1, <int>(<float>0.22 * sqrtf(columns) + <float>0.5)) + grower.growth.extra_passes):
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
    cdef int entry, size = leaf.end - leaf.start
    cdef uint16_t share = <uint16_t>(SHARE_ONE / (size + <float>0.3))
    forest.shares.clear_row(index)
    forest.sizes.u8(0)[index] = min(size, <int>MAX_LEAF_SIZE)
    for entry in range(leaf.start, leaf.end):
        shares[entries[entry] & 255] += share
