"""A forest's nodes and leaves: finding a row's leaves, voting, and counting labels."""

cimport cython
from libc.stdint cimport int32_t, uint8_t, uint32_t

from recurra.core.base.arena cimport I16, U8, U16, Arena
from recurra.core.base.code cimport CODE_LIMIT, Recoding, recoded
from recurra.core.base.numeric cimport round_up
from recurra.core.base.plan cimport MAX_LEAVES, MAX_TREES


cdef uint16_t[256] STEPS  # by a leaf's size: makes a share equal count / (size + 0.3)
for size in range(256):
    STEPS[size] = int(SHARE_ONE / (size + 1.3))


@cython.final
cdef class Forest(Part):
    COUNTERS = ("trees", "leaves", "next_tree", "stumps")

    def __init__(self, Arena arena, str name, Plan plan):
        super().__init__(arena, name)
        self.plan = plan
        self.nodes = self.table("nodes", I16)
        self.shares = self.table("shares", U16)
        self.sizes = self.table("sizes", U8)

    def check_sizes(self):
        self.require(0 <= self.trees <= MAX_TREES and 0 <= self.leaves <= MAX_LEAVES, "size")
        self.require(0 <= self.next_tree < max(1, self.trees) and 0 <= self.stumps <= self.trees, "counters")

    cdef int declare(self) except -1:
        self.nodes.want(self.trees, NODE_CELLS * 2 * self.leaves)
        self.shares.want(self.trees * self.leaves, round_up(self.plan.class_room, 4))
        self.sizes.want(self.trees, self.leaves)
        return 0

    cdef int vacate(self) except -1:
        self.reshaped = self.sizes.rows != self.trees or self.sizes.columns != self.leaves
        return 0

    cdef int settle(self) except -1:
        if self.reshaped:
            self.clear()
        return 0

    cdef int check(self) except -1:
        cdef Node node
        cdef int tree, index, child
        self.reshaped = False
        for tree in range(self.trees):
            for index in range(2 * self.leaves):
                node = self.tree(tree)[index]
                child = self.first_child(tree, index)
                if node.child % NODE_CELLS or not 0 <= node.column < self.plan.width or not (
                    node.threshold > LEAF_BASE - self.leaves and child == index
                    or node.threshold <= CODE_LIMIT and index < child < 2 * self.leaves - 1
                ):
                    self.require(False, "node")
        return 0

    cdef void clear(self) noexcept:
        cdef int tree
        for tree in range(self.trees):
            self.clear_tree(tree)
        self.shares.clear()
        self.sizes.clear()
        self.next_tree = 0
        self.stumps = self.trees

    cdef void clear_tree(self, int tree) noexcept:
        """Every node then stands for the tree's first leaf, which is empty."""
        cdef Node* nodes = self.tree(tree)
        cdef int index
        for index in range(2 * self.leaves):
            nodes[index] = Node(0, LEAF_BASE, self.link(tree, index))
        self.shares.clear_row(tree * self.leaves)
        self.sizes.u8(tree)[0] = 0

    cdef void recode(self, const Recoding* change) noexcept:
        cdef Node* node = self.tree(0)
        cdef Node* end = self.tree(self.nodes.rows)
        while node < end:
            if node.column == change.column and node.threshold <= CODE_LIMIT:
                if change.erase:  # always go the way that a typical row went
                    node.threshold = CODE_LIMIT if node.threshold >= 0 else -CODE_LIMIT - 1
                    node.column = 0
                elif -CODE_LIMIT <= node.threshold < CODE_LIMIT:
                    node.threshold = recoded(change, node.threshold)
            node += 1

    cdef void find_leaves(self, const int16_t* codes, uint16_t* leaves, int trees) noexcept:
        """`trees` is a multiple of 4."""
        cdef int first
        for first in range(0, trees - 7, 8):
            descend(self, codes, leaves, first, 8)
        if trees & 4:
            descend(self, codes, leaves, trees - 4, 4)

    cdef void vote(self, const uint16_t* leaves, int trees, float* votes) noexcept:
        """Sum the leaves' shares: a vote for each class, padded to a multiple of 4."""
        cdef int32_t[4] sums
        cdef const uint16_t* shares
        cdef int block, tree, lane
        for block in range(self.shares.columns >> 2):
            for lane in range(4):
                sums[lane] = 0
            for tree in range(trees):
                shares = self.shares.u16(leaves[tree]) + 4 * block
                for lane in range(4):
                    sums[lane] += shares[lane]
            for lane in range(4):
                votes[4 * block + lane] = <float>sums[lane] * (<float>1 / SHARE_ONE)

    cdef void learn(self, const uint16_t* leaves, int trees, int label) noexcept:
        cdef uint16_t step, keep
        cdef uint16_t* shares
        cdef uint8_t* size
        cdef int tree, block, lane, blocks = self.shares.columns >> 2
        for tree in range(trees):
            size = self.sizes.u8(0) + leaves[tree]
            step = STEPS[size[0]]
            size[0] += size[0] < MAX_LEAF_SIZE
            shares, keep = self.shares.u16(leaves[tree]), SHARE_ONE - step
            for block in range(blocks):
                for lane in range(4):
                    shares[4 * block + lane] = (<uint32_t>shares[4 * block + lane] * keep) >> 16
            shares[label] += step


cdef inline void descend(Forest forest, const int16_t* codes, uint16_t* leaves, int first, int count) noexcept:
    """Step `count` trees down side by side, so that their loads overlap. The last step shows if all have arrived."""
    cdef size_t[8] at
    cdef const int16_t* cells = forest.nodes.i16(0)
    cdef size_t reached, moved = 1
    cdef int tree
    for tree in range(count):
        at[tree] = step_down(cells, forest.link(first + tree, 0), codes)
    while moved:
        moved = 0
        for _ in range(2):
            for tree in range(count):
                at[tree] = step_down(cells, at[tree], codes)
        for tree in range(count):
            reached = step_down(cells, at[tree], codes)
            moved += reached - at[tree]
            at[tree] = reached
    for tree in range(count):
        leaves[first + tree] = (first + tree) * forest.leaves + LEAF_BASE - (<const Node*>(cells + at[tree])).threshold


cdef inline size_t step_down(const int16_t* cells, size_t at, const int16_t* codes) noexcept:
    """The two top bits of a negative difference are 3: the cells of one node."""
    cdef const Node* node = <const Node*>(cells + at)
    return node.child + (<uint32_t>(node.threshold - codes[<uint16_t>node.column]) >> 30)
