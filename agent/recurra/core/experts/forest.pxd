# Storage and use of a forest of small trees. `Grower` builds them.
#
# A tree is a flat array of nodes; a node's two children are neighbours and come after it. A leaf is its
# own child, with a threshold that no code exceeds, so all trees step down together without a branch.
# A leaf holds each class's share of its labels, in 65,535ths.

cimport cython
from libc.stdint cimport int16_t, uint16_t

from recurra.core.base.arena cimport Part, Table
from recurra.core.base.plan cimport Plan


cdef enum:
    LEAF_BASE = 32767  # a leaf's threshold is this less its number
    SHARE_ONE = 65535
    MAX_LEAF_SIZE = 128  # past this a leaf forgets, and so keeps adapting
    NODE_CELLS = 3


cdef struct Node:
    int16_t column
    int16_t threshold  # a greater code goes to the second child
    uint16_t child  # where the first child is, in cells from the start of the forest


@cython.final
cdef class Forest(Part):
    cdef Plan plan
    cdef Table nodes  # a row a tree
    cdef Table shares  # a row a leaf
    cdef Table sizes  # labels in each leaf
    cdef public int trees, leaves  # the owner sets them, before a rearrangement
    cdef public int next_tree  # to be regrown
    cdef public int stumps  # trees not grown since the forest was cleared
    cdef bint reshaped

    cdef void clear(self) noexcept
    cdef void clear_tree(self, int tree) noexcept
    cdef void find_leaves(self, const int16_t* codes, uint16_t* leaves, int trees) noexcept
    cdef void vote(self, const uint16_t* leaves, int trees, float* votes) noexcept
    cdef void learn(self, const uint16_t* leaves, int trees, int label) noexcept

    cdef inline Node* tree(self, int index) noexcept:
        return <Node*>self.nodes.i16(index)

    cdef inline uint16_t link(self, int tree, int index) noexcept:
        return tree * self.nodes.columns + index * NODE_CELLS

    cdef inline int first_child(self, int tree, int index) noexcept:
        return self.tree(tree)[index].child // NODE_CELLS - tree * 2 * self.leaves
