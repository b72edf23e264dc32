"""Checks, binds and runs the models of a summary."""

cimport cython
from libc.math cimport NAN
from libc.stdint cimport int32_t

from recurra.core.base.arena cimport F32, F64, U8, U16, Arena
from recurra.core.base.code cimport to_code
from recurra.core.base.numeric cimport CLASS_ROOM, MAX_CLASSES, softmax
from recurra.core.base.plan cimport MAX_TREES
from recurra.core.base.text cimport hash_bytes
from recurra.core.experts.mixer cimport vote_evidence
from recurra.core.reading.features cimport column_key
from recurra.core.reading.labels cimport label_key, parse_label
from recurra.core.reading.values cimport CATEGORY, NUMBER, Value

cdef enum:
    SIDE_BY_SIDE = 8  # trees that step down together, without a branch


@cython.final
cdef class Peer(Part):
    COUNTERS = ("features", "classes", "models", "trees", "node_count", "name_bytes", "label_bytes", "context_bytes")

    def __init__(self, Arena arena, str name):
        super().__init__(arena, name)
        self.names = self.table("names", U8)
        self.labels = self.table("labels", U8)
        self.contexts = self.table("contexts", U8)
        self.frames = self.table("frames", F64)
        self.blends = self.table("blends", F32)
        self.weights = self.table("weights", U8)
        self.biases = self.table("biases", F32)
        self.roots = self.table("roots", U16)
        self.nodes = self.table("nodes", U8)
        self.answers = self.scratch(F32)
        self.columns = self.scratch(U16)
        self.class_map = self.scratch(U8)

    def check_sizes(self):
        self.require(0 <= self.models <= MAX_MODELS and 0 <= self.trees <= MAX_TREES, "number of models or trees")
        self.require(0 <= self.features <= MAX_SUMMARY_FEATURES, "number of features")
        self.require((self.models > 0) <= self.classes <= MAX_CLASSES, "number of classes")
        for size in self.node_count, self.name_bytes, self.label_bytes, self.context_bytes:
            self.require(0 <= size <= 65535, "size")

    cdef int declare(self) except -1:
        self.names.want(1, self.name_bytes)
        self.labels.want(1, self.label_bytes)
        self.contexts.want(1, self.context_bytes)
        self.frames.want(self.features, 2)
        self.blends.want(self.models, BLEND_FIELDS)
        self.weights.want(self.models * self.classes, self.features)
        self.biases.want(self.models, self.classes)
        self.roots.want(self.models, self.trees)
        self.nodes.want(self.node_count, sizeof(Split))
        self.answers.want(self.models, self.classes)
        self.columns.want(1, self.features)
        self.class_map.want(1, self.classes)
        return 0

    cdef int check(self) except -1:
        cdef int index
        cdef const Split* split
        cdef const Tip* tip
        self.require(len(self.texts(self.names)) == self.features, "names")
        self.require(len(self.texts(self.contexts)) == self.models, "contexts")
        keys = {label_key(parse_label(text)) for text in self.texts(self.labels)}
        self.require(len(keys) == len(self.texts(self.labels)) == self.classes and None not in keys, "labels")
        for index in range(self.features):
            self.require(self.frames.f64(index)[1] > 0, "unit")
        for index in range(self.models * <int>BLEND_FIELDS):
            self.require(0 <= self.blends.f32(0)[index] <= 16, "weight")
        for index in range(self.models * self.trees):
            self.require(self.roots.u16(0)[index] < self.node_count, "root")
        for index in reversed(range(self.node_count)):
            split, tip = <const Split*>self.nodes.u8(index), <const Tip*>self.nodes.u8(index)
            if split.feature == LEAF:
                self.require(tip.best < self.classes and tip.runner_up < self.classes, "leaf")
            else:  # children come later, so there is no cycle
                self.require(split.feature < self.features and 1 < split.skip < self.node_count - index, "tree")
        return 0

    cdef list texts(self, Table table):
        pieces = table.data[:table.stride].split(b"\0")
        pieces.pop()
        return pieces

    cdef int bind(self, FeatureTable local) except -1:
        cdef Value value
        cdef bytes field, category
        for index, name in enumerate(self.texts(self.names)):
            field, mark, category = name.partition(b"\xff")
            value.kind = CATEGORY if mark else NUMBER
            value.category = hash_bytes(category, len(category))
            self.columns.u16(0)[<int>index] = 1 + local.find(column_key(hash_bytes(field, len(field)), &value))
        return 0

    cdef void read(self, const int16_t* codes, const double* readings, Scales scales, int8_t* levels) noexcept:
        """A local row, in the sender's frames. Its `readings` are more exact than its codes; a stored row has none."""
        cdef int index, column
        cdef const double* frame
        cdef double value
        for index in range(self.features):
            column, frame = self.columns.u16(0)[index] - 1, self.frames.f64(index)
            if column < 0:
                levels[index] = 0
                continue
            value = readings[column] if readings else NAN
            value = value if value == value else scales.decode(column, codes[column])
            levels[index] = to_level((value - frame[0]) / frame[1])

    cdef void predict(self, int model, const int8_t* levels, float* probabilities) noexcept:
        """Over the summary's own classes."""
        cdef float[CLASS_ROOM] votes
        cdef const float* blend = self.blends.f32(model)
        cdef const int8_t* weights
        cdef int label, index
        cdef int32_t total
        for label in range(self.classes):
            weights, total = <const int8_t*>self.weights.u8(model * self.classes + label), 0
            for index in range(self.features if blend[<int>LINEAR_WEIGHT] > 0 else 0):
                total += <int16_t>weights[index] * <int16_t>levels[index]
            probabilities[label] = self.biases.f32(model)[label] + blend[<int>LINEAR_SCALE] * total
            votes[label] = 0
        softmax(probabilities, self.classes)
        cdef float gain = 50 / (vote_trees(self, model, levels, votes) + <float>1e-6)
        for label in range(self.classes):
            probabilities[label] = (
                blend[<int>LINEAR_WEIGHT] * vote_evidence(50 * probabilities[label])
                + blend[<int>FOREST_WEIGHT] * vote_evidence(gain * votes[label])
            )
        softmax(probabilities, self.classes)


cdef inline int8_t to_level(double z) noexcept:
    return max(-127, min(127, to_code(<float>z) >> LEVEL_SHIFT))


cdef inline float vote_trees(Peer peer, int model, const int8_t* levels, float* votes) noexcept:
    """Returns the sum of the votes."""
    cdef const Split* nodes[SIDE_BY_SIDE]
    cdef const Split* node
    cdef const Tip* tip
    cdef int tree, inner, step, unfinished, first = 0, total = 0
    while first < peer.trees:
        for tree in range(SIDE_BY_SIDE):
            nodes[tree] = <const Split*>peer.nodes.u8(peer.roots.u16(model)[min(first + tree, peer.trees - 1)])
        unfinished = True
        while unfinished:
            unfinished = False
            for tree in range(SIDE_BY_SIDE):
                node = nodes[tree]
                inner = -(node.feature != LEAF)
                step = 1 + (node.skip - 1 & -(levels[node.feature & inner] > node.threshold))
                nodes[tree] += step & inner
                unfinished |= inner
        for tree in range(min(<int>SIDE_BY_SIDE, peer.trees - first)):
            tip = <const Tip*>nodes[tree]
            votes[tip.best] += tip.shares >> 4
            votes[tip.runner_up] += tip.shares & 15
            total += (tip.shares >> 4) + (tip.shares & 15)
        first += SIDE_BY_SIDE
    return total
