"""Mixes the peers' pooled votes with the local answer."""

cimport cython
from libc.math cimport sqrtf
from libc.stdint cimport int32_t, uint8_t
from libc.stdlib cimport llabs

from recurra.core.base.arena cimport F32, I64, U8, Arena
from recurra.core.base.numeric cimport CLASS_ROOM, MAX_CLASSES, normalise, quick_exp
from recurra.core.experts.exemplars cimport Exemplars
from recurra.core.experts.mixer cimport mixer_learn, mixer_predict, mixer_reset, vote_evidence
from recurra.core.reading.labels cimport label_key, parse_label
from recurra.core.sharing.peer cimport MAX_MODELS, UNUSED_CLASS, Peer


cdef enum Adviser:
    LOCAL
    REGIONAL
    ECHOED  # the regional pool with the echo
    TRACKING
    ADVISERS


cdef enum:
    MAX_FOREIGN_CLASSES = 64
    ECHOES = 32

cdef float[4] FIRST_WEIGHTS = [1, 0.1, 0.8, 0.1]
cdef float PLASTICITY = 0.05
cdef float MATURE_LABELS = 200  # at which the local answer has half its say, beside good peers
cdef float ECHO_WIDTH = 1100  # squared distance between two votes


@cython.final
cdef class Community(Part):
    COUNTERS = ("echoes_outdated",)

    def __init__(self, Arena arena, MReC learner, ClassTable class_table):
        super().__init__(arena, "community")
        self.plan = learner.plan
        self.learner = learner
        self.class_table = class_table
        self.labels = []
        self.titles = self.table("titles", U8)
        self.echo_votes = self.table("echo_votes", U8)
        self.echo_rows = self.table("echo_rows", I64)
        self.mixer = self.table("mixer", F32)
        self.evidence = self.scratch(F32)
        self.probabilities = self.scratch(F32)
        self.pools = Pools(arena, learner)

    cdef int declare(self) except -1:
        cdef int present = self.pools.slots > 0, classes = present * (self.plan.class_room + MAX_FOREIGN_CLASSES)
        self.titles.want(self.pools.slots, 64)
        self.echo_votes.want(ECHOES, classes)
        self.echo_rows.want(present, ECHOES)
        self.mixer.want(present * (<int>ADVISERS + 1), ADVISERS)
        self.evidence.want(classes, ADVISERS)
        self.probabilities.want(1, classes)
        return 0

    cdef int settle(self) except -1:
        return 0 if self.seating else self.bind()

    cdef void start_mixer(self) noexcept:
        mixer_reset(self.mixer.f32(0), ADVISERS, FIRST_WEIGHTS, PLASTICITY)

    cdef int bind(self) except -1:
        """Match every peer's features, classes and contexts to the local ones as they are now."""
        cdef Peer peer
        cdef int slot, model, index, most = min(<int>MAX_CLASSES, self.plan.classes + MAX_FOREIGN_CLASSES)
        self.labels = list(self.class_table.labels)
        places = dict(self.class_table.by_key)
        self.active = False
        for slot, peer in enumerate(self.pools.peers):
            self.active |= peer.models > 0
            peer.bind(self.learner.memory.context.features)
            for index, text in enumerate(peer.texts(peer.labels)):
                label = parse_label(text)
                if label_key(label) not in places and len(places) < most:
                    places[label_key(label)] = len(self.labels)
                    self.labels.append(label)
                peer.class_map.u8(0)[index] = places.get(label_key(label), UNUSED_CLASS)
            for model, text in enumerate(peer.texts(peer.contexts)):
                self.learner.memory.context.read_marks(text, self.pools.marks.u64(slot * MAX_MODELS + model))
        return 0

    cdef int predict(self, const int16_t* codes, const Stamp* stamp, const float* local) except -1:
        """Fill in `probabilities`. `local` is the learner's answer, or NULL."""
        cdef uint8_t[CLASS_ROOM] signature
        return consult(self, codes, stamp, local, -1, signature)

    cdef int learn(self, const int16_t* codes, const Stamp* stamp, const float* local, int label) except -1:
        """Call it just before the learner takes the label."""
        cdef uint8_t[CLASS_ROOM] signature
        cdef int index, classes = len(self.labels)
        self.pools.review_grid()
        consult(self, codes, stamp, local, label, signature)
        mixer_learn(
            self.mixer.f32(0), ADVISERS, self.evidence.f32(0), self.probabilities.f32(0), classes, label,
            self.learner.rhythm.weight(), PLASTICITY
        )
        self.echo_rows.i64(0)[self.plan.labels % ECHOES] = stamp.row
        for index in range(classes):
            self.echo_votes.u8(self.plan.labels % ECHOES)[index] = signature[index]
        return 0


cdef inline void sign(const float* votes, int classes, uint8_t* signature) noexcept:
    cdef int index
    for index in range(classes):
        signature[index] = <uint8_t><int32_t>(255 * sqrtf(votes[index]))


cdef inline int echo_count(Community community) noexcept:
    return min(<int>ECHOES, community.learner.recent.ring.count, community.plan.labels)


cdef int refresh_echoes(Community community, const Stamp* stamp) except -1:
    cdef float[CLASS_ROOM] regional, tracking
    cdef Exemplars ring = community.learner.recent.ring
    cdef int age, classes = len(community.labels)
    for age in range(echo_count(community)):
        community.pools.vote(ring.codes.i16(ring.slot_at(age)), NULL, False, stamp, classes, -1, regional, tracking)
        sign(regional, classes, community.echo_votes.u8((community.plan.labels - 1 - age) % ECHOES))
    community.echoes_outdated = False
    return 0


cdef void add_echoes(
    Community community, const uint8_t* signature, int classes, const Stamp* stamp, float* votes
) noexcept:
    """Each label counts by how like this row's vote its own was, and more if it is recent."""
    cdef Exemplars ring = community.learner.recent.ring
    cdef const uint8_t* earlier
    cdef int age, entry, index, distance
    cdef float rows, loudness
    for age in range(echo_count(community)):
        entry = (community.plan.labels - 1 - age) % ECHOES
        earlier, distance = community.echo_votes.u8(entry), 0
        for index in range(classes):
            distance += (signature[index] - earlier[index]) * (signature[index] - earlier[index])
        rows = llabs(stamp.row - community.echo_rows.i64(0)[entry])
        loudness = quick_exp(-distance / ECHO_WIDTH) * (<float>0.5 + 3 * quick_exp(-rows / 15))
        votes[ring.label_at(ring.slot_at(age))] += loudness
    normalise(votes, classes)


cdef int consult(
    Community community, const int16_t* codes, const Stamp* stamp, const float* local, int label, uint8_t* signature
) except -1:
    cdef float[CLASS_ROOM] regional, tracking
    cdef float* evidence = community.evidence.f32(0)
    cdef int index, classes = len(community.labels), known = community.plan.classes if local else 0
    cdef bint same_row = label >= 0 and stamp.row == community.learner.predicted_row and not community.echoes_outdated
    same_row &= not community.learner.effort.active_only  # then the peers may not have been asked
    if community.echoes_outdated:
        refresh_echoes(community, stamp)
    cdef const double* readings = community.learner.memory.context.features.readings.f64(0) if label < 0 else NULL
    cdef float standing = community.pools.vote(codes, readings, same_row, stamp, classes, label, regional, tracking)
    # A learner with few labels is sure of itself only because it knows few classes.
    cdef float own, maturity = community.plan.labels / (community.plan.labels + MATURE_LABELS * standing * standing + 1)
    for index in range(classes):
        own = local[index] if index < known else 0
        evidence[index * <int>ADVISERS + <int>LOCAL] = maturity * vote_evidence(50 * own)
        evidence[index * <int>ADVISERS + <int>REGIONAL] = standing * vote_evidence(50 * regional[index])
        evidence[index * <int>ADVISERS + <int>TRACKING] = vote_evidence(50 * tracking[index])
    sign(regional, classes, signature)
    add_echoes(community, signature, classes, stamp, regional)
    for index in range(classes):
        evidence[index * <int>ADVISERS + <int>ECHOED] = standing * vote_evidence(50 * regional[index])
    mixer_predict(community.mixer.f32(0), ADVISERS, evidence, classes, community.probabilities.f32(0))
    return 0
