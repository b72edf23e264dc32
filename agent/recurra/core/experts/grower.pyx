"""Builds a forest's next tree from stored rows."""

cimport cython
from libc.math cimport sqrtf
from libc.stdint cimport int16_t, int32_t, uint8_t, uint16_t, uint32_t
from libc.string cimport memcpy

from recurra.core.base.arena cimport U32, Arena
from recurra.core.base.code cimport CODE_LIMIT, Recoding
from recurra.core.base.numeric cimport CLASS_ROOM, random_bits
from recurra.core.base.plan cimport MAX_LEAVES
from recurra.core.experts.forest cimport LEAF_BASE, MAX_LEAF_SIZE, SHARE_ONE, Node
from recurra.core.experts.splits cimport Groups, Search, choose_split, find_groups, priority


cdef enum:
    BATCH = 4  # rows that are read before any is moved, since a load may wait for an earlier store's address
    MAX_DEPTH = 12
    WORK = 10_000  # for one row of the stream, in units of a stored row that is moved
    LEAST_SPLIT = 4  # rows
    NEWEST_ROWS = 128  # always among a tree's rows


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
        cdef float gain
        cdef Search search = Search(
            self.entries.u32(0), &self.plan.dice, self.scales.means(), importances,
            max(1, <int>(<float>0.22 * sqrtf(self.plan.columns) + <float>0.5)) + growth.extra_passes,
            growth.few_candidates
        )
        if not self.count:
            begin_tree(self, forest, trees, source, growth.rows, importances)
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
                gain = choose_split(&search, source, leaves + best) if can_split(self, leaves + best) else 0
                priorities[best] = priority(gain, best)
                work -= search.passes * (100 + 20 * min(size, self.plan.classes))
        finish_tree(self, forest, trees)
        return True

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


cdef void begin_tree(Grower grower, Forest forest, int trees, Exemplars source, int rows, float* importances) noexcept:
    cdef int column
    for column in range(grower.plan.width):
        importances[column] = importances[column] * <float>0.9 if importances[column] > <float>1e-9 else 0
    grower.tree = forest.next_tree % trees
    forest.clear_tree(grower.tree)
    grower.rows, grower.count = sort_by_class(grower, source, rows), 1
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


cdef int sort_by_class(Grower grower, Exemplars source, int wanted) noexcept:
    """Pick the tree's rows: the newest, and an even sample of the others that spares scarce classes."""
    cdef int[CLASS_ROOM] ends, newest
    cdef uint32_t* entries = grower.entries.u32(0)
    cdef int label, age, slot, start, count = 0, total = 0
    cdef uint32_t size, at, step  # `at` and `step` are in 65,536ths of a row
    cdef float share = min(<float>1, <float>wanted / source.count)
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
