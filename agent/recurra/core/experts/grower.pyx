"""Builds a forest's next tree from stored rows."""

cimport cython
from libc.math cimport sqrtf
from libc.stdint cimport int16_t, int32_t, uint8_t, uint16_t, uint32_t, uint64_t
from libc.string cimport memcpy

from recurra.core.base.arena cimport U32, Arena
from recurra.core.base.code cimport CODE_LIMIT, from_code, to_code
from recurra.core.base.numeric cimport CLASS_ROOM, LANES, FloatBits, index_of_max, quick_log, random_below, random_bits
from recurra.core.base.plan cimport MAX_LEAVES
from recurra.core.experts.forest cimport LEAF_BASE, MAX_LEAF_SIZE, SHARE_ONE, Node


cdef enum:
    MAX_DEPTH = 16
    NEWEST_ROWS = 128  # always among a tree's rows
    SAMPLED_ROWS = 64  # of a class, to score a split


cdef struct Leaf:
    int start, end  # its entries
    int node, depth
    int column, threshold  # its best split
    float gain


cdef struct Groups:
    # A leaf's entries by class: group g is bounds[g] to bounds[g + 1].
    int count
    int[CLASS_ROOM + 1] bounds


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
        self.growth = growth
        forest.next_tree = (tree + 1) % trees
        forest.stumps = max(0, forest.stumps - 1)
        for column in range(self.plan.width):
            importances[column] = importances[column] * <float>0.9 if importances[column] > <float>1e-9 else 0

        cdef int rows = sort_by_class(self, source)
        leaves[0] = Leaf(0, rows, 0, 0, 0, 0, 0)
        priorities[0] = priority(choose_split(self, source, leaves, importances), 0)
        while count < forest.leaves:
            best = most_urgent(priorities, count)
            if leaves[best].gain <= 0:
                break
            parent = leaves[best]
            importances[parent.column] += parent.gain / rows
            middle = partition(self, source, &parent)
            nodes[parent.node] = Node(parent.column, parent.threshold, forest.link(tree, 2 * count - 1))
            leaves[best] = Leaf(parent.start, middle, 2 * count - 1, parent.depth + 1, 0, 0, 0)
            leaves[count] = Leaf(middle, parent.end, 2 * count, parent.depth + 1, 0, 0, 0)
            priorities[best] = priority(choose_split(self, source, leaves + best, importances), best)
            priorities[count] = priority(choose_split(self, source, leaves + count, importances), count)
            count += 1

        for best in range(count):
            nodes[leaves[best].node] = Node(0, LEAF_BASE - best, forest.link(tree, leaves[best].node))
            fill_leaf(self, forest, tree * forest.leaves + best, leaves + best)
        for best in range(2 * count - 1, 2 * forest.leaves):
            nodes[best] = Node(0, LEAF_BASE, forest.link(tree, best))
        if forest.tracks == 2:
            for best in reversed(range(min(source.count, <int>NEWEST_ROWS))):
                middle = source.slot_at(best)
                forest.refresh_leaf(self.entries.u32(1)[middle], source.label_at(middle))


cdef inline int32_t priority(float gain, int leaf) noexcept:
    """Orders as the gains do, and carries the leaf in its last byte."""
    cdef FloatBits number
    number.value = gain
    return number.bits & ~255 | leaf


cdef inline int most_urgent(const int32_t* priorities, int count) noexcept:
    cdef int index
    cdef int32_t top = 0
    for index in range(count):
        top = max(top, priorities[index])
    return top & 255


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
    cdef int index, count = 1
    groups.bounds[0] = leaf.start
    for index in range(leaf.start + 1, leaf.end):
        groups.bounds[count] = index
        count += <uint8_t>entries[index] != <uint8_t>entries[index - 1]
    groups.bounds[count] = leaf.end
    groups.count = count


cdef float choose_split(Grower grower, Exemplars source, Leaf* leaf, const float* importances) noexcept:
    """Returns how urgent the split is: 0 if the leaf should stay one."""
    cdef const uint32_t* entries = grower.entries.u32(0)
    cdef uint64_t* dice = &grower.plan.dice
    cdef int16_t[LANES] thresholds
    cdef Groups groups
    cdef int block, lane, first, columns = grower.plan.columns, few = grower.growth.few_candidates
    if leaf.end - leaf.start < 2 or leaf.depth >= MAX_DEPTH or not columns:
        return 0
    if <uint8_t>entries[leaf.start] == <uint8_t>entries[leaf.end - 1]:
        return 0
    find_groups(entries, leaf, &groups)
    cdef int blocks = max(2, <int>(<float>0.44 * sqrtf(columns) + <float>0.5)) + grower.growth.extra_blocks
    for block in range(blocks):
        if 0 < few <= block * LANES and leaf.gain > 0:
            break
        first = draw_block(dice, columns, importances, block & 1)
        draw_thresholds(grower, source, &groups, first, thresholds)
        if 0 < few < LANES and not block:
            for lane in range(LANES):
                thresholds[lane] = thresholds[lane] if random_below(dice, LANES) < few else CODE_LIMIT
        score_splits(entries, source, &groups, first, thresholds, leaf)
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


cdef inline float times_log(float count) noexcept:
    return count * quick_log(count + <float>1e-6)


cdef inline void score_splits(
    const uint32_t* entries, Exemplars source, const Groups* groups, int first, const int16_t* thresholds, Leaf* leaf
) noexcept:
    """Keep in `leaf` the best of LANES splits, by entropy."""
    cdef const int16_t* codes = source.codes.i16(0) + first
    cdef const int16_t* row
    cdef Py_ssize_t width = source.codes.columns
    cdef int16_t[LANES] counts
    cdef float[LANES] above, gains
    cdef int group, index, lane, size, step, sampled
    cdef float scale, count, before = 0, total = leaf.end - leaf.start
    for lane in range(LANES):
        above[lane] = gains[lane] = 0
    for group in range(groups.count):
        size = groups.bounds[group + 1] - groups.bounds[group]
        step = 1 + size // SAMPLED_ROWS
        sampled = 0
        for lane in range(LANES):
            counts[lane] = 0
        index = groups.bounds[group]
        while index < groups.bounds[group + 1]:
            row = codes + (entries[index] >> 8) * width
            for lane in range(LANES):
                counts[lane] += row[lane] > thresholds[lane]
            index += step
            sampled += 1
        scale = <float>size / <float>sampled
        before += times_log(size)
        for lane in range(LANES):
            count = <float>counts[lane] * scale
            above[lane] += count
            gains[lane] += times_log(count) + times_log(max(size - count, <float>0))
    before -= times_log(total)
    for lane in range(LANES):
        gains[lane] -= times_log(above[lane]) + times_log(max(total - above[lane], <float>0)) + before
    for lane in range(LANES):
        gains[lane] = gains[lane] if min(above[lane], total - above[lane]) > <float>0.5 else 0
    lane = index_of_max(gains, LANES)
    if gains[lane] > leaf.gain:
        leaf.gain, leaf.column, leaf.threshold = gains[lane], first + lane, thresholds[lane]


cdef int partition(Grower grower, Exemplars source, const Leaf* leaf) noexcept:
    """Split a leaf's entries, keeping their order. Returns where the second child's begin."""
    cdef uint32_t* entries = grower.entries.u32(0)
    cdef uint32_t* second = grower.entries.u32(1)
    cdef const int16_t* codes = source.codes.i16(0) + leaf.column
    cdef Py_ssize_t index, width = source.codes.columns, middle = leaf.start, moved = 0, greater
    cdef int threshold = leaf.threshold
    cdef uint32_t entry
    for index in range(<Py_ssize_t>leaf.start, <Py_ssize_t>leaf.end):
        entry = entries[index]
        greater = codes[(entry >> 8) * width] > threshold
        entries[middle] = second[moved] = entry
        moved += greater
        middle += 1 - greater
    memcpy(entries + middle, second, moved * sizeof(uint32_t))
    return middle


cdef void fill_leaf(Grower grower, Forest forest, int index, const Leaf* leaf) noexcept:
    cdef const uint32_t* entries = grower.entries.u32(0)
    cdef uint32_t* leaf_of_slot = grower.entries.u32(1)
    cdef uint16_t* shares = forest.shares.u16(index)
    cdef int entry, size = leaf.end - leaf.start, tracks = forest.tracks
    cdef uint16_t share = <uint16_t>(SHARE_ONE / (size + <float>0.3))
    forest.shares.clear_row(index)
    forest.sizes.u8(0)[index] = min(size, <int>MAX_LEAF_SIZE)
    for entry in range(leaf.start, leaf.end):
        shares[(entries[entry] & 255) * tracks] += share
        leaf_of_slot[entries[entry] >> 8] = index
    if tracks == 2:
        for entry in range(grower.plan.classes):
            shares[2 * entry + 1] = shares[2 * entry]
