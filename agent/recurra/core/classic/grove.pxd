# All the trees of a classic learner, in one pool of nodes. Naive Bayes is a tree that never splits.
#
# The first `roots` nodes are the learner's models, and always exist. Every other node in use has one parent, as its
# child or its rival, so 0 can mean "none". An active node keeps a profile for each class that it has seen; an inactive
# one keeps only class counts. Both pools grow on demand, between rows, up to their share of the budget.

cimport cython
from libc.stdint cimport int16_t, uint16_t

from recurra.core.base.arena cimport Part, Table
from recurra.core.base.plan cimport Plan
from recurra.core.classic.gaussians cimport Gaussians


cdef enum:
    MAX_DEPTH = 64


cdef enum LeafRule:
    MAJORITY
    BAYES
    ADAPTIVE  # whichever of the two has been right more often at this leaf


cdef struct Node:
    uint16_t used, inactive, depth
    uint16_t column
    uint16_t[2] children  # for values up to the threshold, and above it
    uint16_t missing_side
    uint16_t rival  # CVFDT's alternative to this subtree
    uint16_t bayes_choice  # in the last prediction here


cdef struct Ledger:
    double threshold
    double since  # the number of the first label in its profiles
    double untried  # labels since it last tried to split
    double bayes_lead  # right answers more than the majority class's
    double trial_labels, trial_lead  # of a rival, against the subtree that it would replace


@cython.final
cdef class Grove(Part):
    cdef Plan plan
    cdef Gaussians gaussians
    cdef Table nodes, ledgers
    cdef Table class_counts, profiles  # a row a node, a column a class
    cdef int roots
    cdef LeafRule leaf_rule
    cdef public int capacity, max_nodes, max_profiles
    cdef int used, first_free

    cdef int find_leaf(self, int node) noexcept
    cdef int route(self, int node, const int16_t* codes) noexcept
    cdef int predict(self, int root, float* probabilities) noexcept
    cdef void count(self, int node, int label) noexcept
    cdef void uncount(self, int node, int label) noexcept
    cdef double total(self, int node) noexcept
    cdef int sprout(self, int depth) noexcept
    cdef void deactivate(self, int node) noexcept
    cdef void prune(self, int node) noexcept
    cdef void clear(self, int node) noexcept
    cdef void fell(self, int node) noexcept
    cdef void move(self, int source, int target) noexcept
    cdef void add_usefulness(self, int node, float* usefulness) noexcept
    cdef int reserve(self, int nodes, int profiles) except -1
    cdef int ration(self) except -1
    cdef int shrink(self) except -1

    cdef inline Node* node(self, int node) noexcept:
        return <Node*>self.nodes.u16(node)

    cdef inline Ledger* ledger(self, int node) noexcept:
        return <Ledger*>self.ledgers.f64(node)

    cdef inline int next_node(self, int node) noexcept:
        """The child that the row in hand goes to; 0 at a leaf."""
        cdef const Node* here = <Node*>self.nodes.u16(node)
        if not self.gaussians.present.f32(0)[here.column]:
            return here.children[here.missing_side]
        return here.children[self.gaussians.values.f32(0)[here.column] > self.ledgers.f64(node)[0]]
