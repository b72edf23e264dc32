"""Writes a model's most useful concepts as the tables of a `Peer`, pruned to a size.

Trees are grown best split first, so the first nodes of a tree are its best smaller tree.
"""

from libc.math cimport floor, log2

from recurra.core.base.arena cimport Arena
from recurra.core.base.code cimport CODE_LIMIT, to_code
from recurra.core.base.plan cimport MAX_TREES, Plan
from recurra.core.concepts.concept cimport Concept
from recurra.core.concepts.repository cimport Repository
from recurra.core.experts.forest cimport LEAF_BASE, SHARE_ONE, Forest, Node
from recurra.core.experts.grower cimport Grower, Growth
from recurra.core.experts.linear cimport Linear
from recurra.core.reading.features cimport FeatureTable
from recurra.core.reading.scales cimport Scales
from recurra.core.sharing.peer cimport LEAF, LEVEL_SHIFT, MAX_MODELS, MAX_SUMMARY_FEATURES

cdef int OVERHEAD = 256  # bytes of envelope and keys
cdef int BYTES_A_MODEL = 2048  # the least that is worth a model


def pack(layout, *values):
    import struct  # here, since most agents never make a summary

    return struct.pack(layout, *values)


cdef class Source:
    """One model to be summarised."""

    cdef Forest forest
    cdef Linear linear
    cdef float linear_weight, forest_weight
    cdef float* importances
    cdef bytearray storage
    cdef bytes context


cdef dict summarise(MReC learner, ClassTable classes, int max_bytes, bint active_only):
    cdef Source source
    cdef FeatureTable features = learner.memory.context.features
    cdef int count = learner.plan.classes
    labels = b"".join([classes.texts.read_text(index) + b"\0" for index in range(count)])
    cdef int room = max_bytes - OVERHEAD - len(labels)
    sources = choose_sources(learner, active_only)[:max(1, min(<int>MAX_MODELS, room // (BYTES_A_MODEL + 16 * count)))]
    contexts = b"".join([source.context + b"\0" for source in sources])
    room -= len(contexts) + len(sources) * (4 * count + 12 + 32)
    if room < 64:
        raise ValueError(f"a summary of {count} classes does not fit in {max_bytes} bytes")

    columns, names = [], b""
    for column in ranked_columns(learner, sources)[:MAX_SUMMARY_FEATURES]:
        name = features.names.read_text(column) + b"\0"
        if len(names) + len(name) + (len(columns) + 1) * (16 + len(sources) * count) > room // 2:
            break
        columns.append(column)
        names += name
    room -= len(names) + len(columns) * (16 + len(sources) * count)
    frames = {column: rounded_frame(learner.scales, features, column) for column in columns}
    places = {column: place for place, column in enumerate(columns)}

    cdef int leaves = min(room, 4 * 65535) // (8 * max(1, len(sources)))
    cdef int trees = 16 if leaves >= 400 else 8 if leaves >= 128 else 4
    trees = min([trees] + [source.forest.trees for source in sources])
    nodes, roots, blends, weights, biases = [], [], [], [], []
    for source in sources:
        for age in range(trees):
            roots.append(len(nodes))
            tree = (source.forest.next_tree - 1 - age + source.forest.trees) % source.forest.trees
            write_node(source.forest, tree, 0, 2 * max(1, leaves // trees) - 1, learner.scales, places, frames, nodes)
        scale = write_linear(source.linear, learner.scales, frames, weights, biases)
        blends += [scale, min(source.linear_weight, 16), min(source.forest_weight, 16)]
    return {
        "features": len(columns),
        "classes": count,
        "models": len(sources),
        "trees": trees,
        "node_count": len(nodes),
        "name_bytes": len(names),
        "label_bytes": len(labels),
        "context_bytes": len(contexts),
        "names": names,
        "labels": labels,
        "contexts": contexts,
        "frames": b"".join([pack("<2d", *frame) for frame in frames.values()]),
        "blends": pack(f"<{len(blends)}f", *blends),
        "weights": pack(f"{len(weights)}b", *weights),
        "biases": pack(f"<{len(biases)}f", *biases),
        "roots": pack(f"<{len(roots)}H", *roots),
        "nodes": b"".join(nodes),
    }


cdef list choose_sources(MReC learner, bint active_only):
    """Concepts, the active and the most useful first. While they are young, the recent experts stand in for them."""
    cdef Repository repository = learner.repository
    cdef Concept concept
    cdef Source source
    sources = []
    ranking = [(state == repository.active, repository.utility(state), state) for state in repository.live_states()]
    for is_active, _, state in sorted(ranking, reverse=True):
        concept = repository.at(state)
        proven = concept.labels >= 400 or concept.episodes >= 3 and concept.labels >= 60
        if proven and (is_active or not active_only):
            source = Source()
            source.forest, source.linear = concept.forest, concept.linear
            source.importances = concept.importances.f32(0)
            source.linear_weight, source.forest_weight = concept.mixer.f32(0)[0], concept.mixer.f32(0)[1]
            source.context = learner.memory.context_marks(state)
            sources.append(source)
    if learner.plan.classes and (not sources or learner.plan.labels < 1000 and not active_only):
        sources.insert(0, overall_source(learner))
    return sources


cdef Source overall_source(MReC learner):
    """A forest grown afresh on the recent rows, in an arena of its own so that the model does not change.

    Its splits are far more random than the learner's: such trees fit their own device less, and others better.
    """
    cdef Arena arena = Arena(learner.arena.capacity + (1 << 20))
    cdef Plan plan = Plan(arena, 0, 0)
    for counter in "columns", "width", "classes", "class_room", "recent_rows":
        setattr(plan, counter, getattr(learner.plan, counter))
    plan.recent_leaves = max(64, learner.plan.recent_leaves)
    cdef Grower grower = Grower(arena, plan, learner.scales)
    cdef Growth growth = Growth(rows=1024, extra_passes=1, few_candidates=4 + learner.recent.ring.count // 100)
    cdef Source source = Source()
    source.forest = Forest(arena, "forest", plan)
    source.forest.trees, source.forest.leaves = MAX_TREES, plan.recent_leaves
    arena.rearrange()
    source.storage = bytearray(sizeof(float) * plan.width)
    source.importances = <float*><char*>source.storage
    grower.regrow(source.forest, learner.recent.ring, growth, source.importances)
    source.linear = learner.recent.linear
    source.linear_weight, source.forest_weight, source.context = 0.1, 0.8, b""
    return source


cdef list ranked_columns(MReC learner, list sources):
    """The columns that some tree has split on. A constant one never is: its frame would be a reading."""
    cdef Source source
    cdef int column
    ranking = []
    for column in range(learner.plan.columns):
        importance = sum([source.importances[column] for source in sources])
        if importance > 0:
            ranking.append((-importance, column))
    return [column for _, column in sorted(ranking)]


cdef tuple rounded_frame(Scales scales, FeatureTable features, int column):
    """Origin and unit, rounded so that neither is a reading."""
    if features.is_category.u8(0)[column]:
        return 0.0, 1.0
    cdef double unit = 2 ** (floor(2 * log2(max(scales.deviation(column), 1e-290))) / 2 + 1)
    cdef double origin = floor(scales.decode(column, scales.means()[column]) / unit * 4 + 0.5) * unit / 4
    return origin + unit / 64, unit  # so that a round reading, such as 0, is not on the edge of a level


cdef int code_in(Scales scales, int column, float code, tuple frame) except? -1:
    return to_code(<float>((scales.decode(column, code) - <double>frame[0]) / <double>frame[1]))


cdef int write_node(
    Forest forest, int tree, int index, int kept, Scales scales, dict places, dict frames, list nodes
) except -1:
    """Append a subtree in preorder. Splits whose children lie beyond the first `kept` nodes become leaves."""
    cdef Node node = forest.tree(tree)[index]
    cdef int child = forest.first_child(tree, index), start = len(nodes), level
    if child == index or child + 1 >= kept or node.column not in places or abs(node.threshold) >= CODE_LIMIT:
        counts = [0.0] * forest.plan.classes
        add_counts(forest, tree, index, counts)
        total = sum(counts) + 0.3
        ranking = sorted([(-count, label) for label, count in enumerate(counts)]) + [(0, 0)]
        shares = [round(-15 * count / total) for count, _ in ranking[:2]]
        nodes.append(pack("4B", LEAF, ranking[0][1], ranking[1][1], shares[0] << 4 | shares[1]))
        return 0
    nodes.append(None)
    write_node(forest, tree, child, kept, scales, places, frames, nodes)
    # The boundary between levels that lies nearest to the threshold.
    level = (code_in(scales, node.column, node.threshold + 0.5, frames[node.column]) + 16 >> LEVEL_SHIFT) - 1
    nodes[start] = pack("<BbH", places[node.column], max(-127, min(126, level)), len(nodes) - start)
    return write_node(forest, tree, child + 1, kept, scales, places, frames, nodes)


cdef int add_counts(Forest forest, int tree, int index, list counts) except -1:
    cdef int label, child = forest.first_child(tree, index)
    if child != index:
        add_counts(forest, tree, child, counts)
        return add_counts(forest, tree, child + 1, counts)
    cdef int leaf = tree * forest.leaves + LEAF_BASE - forest.tree(tree)[index].threshold
    for label in range(len(counts)):
        counts[label] += (forest.sizes.u8(0)[leaf] + 0.3) * forest.shares.u16(leaf)[label] / SHARE_ONE
    return 0


cdef double write_linear(Linear linear, Scales scales, dict frames, list weights, list biases) except -1:
    """Restate the weights for levels in place of standard scores, as bytes. Returns their scale."""
    cdef int label, column
    cdef float mean, deviation
    centres, spreads = [], []
    for column, frame in frames.items():
        mean, deviation = scales.means()[column], 1 / max(scales.precisions()[column], 1e-6)
        centres.append(code_in(scales, column, mean, frame) / 32.0 - 0.5)
        spread = code_in(scales, column, mean + deviation, frame) - code_in(scales, column, mean - deviation, frame)
        spreads.append(max(spread / 64.0, 1))
    slopes = [
        [linear.weights.f32(label)[column] / spread for column, spread in zip(frames, spreads)]
        for label in range(linear.plan.classes)
    ]
    scale = min(max([abs(slope) for row in slopes for slope in row] + [1e-9]) / 127, 16)
    for label, row in enumerate(slopes):
        weights += [max(-127, min(127, round(slope / scale))) for slope in row]
        biases.append(linear.biases.f32(0)[label] - sum([slope * centre for slope, centre in zip(row, centres)]))
    return scale
