"""Weights the peers' models by how they do on local labels."""

cimport cython
from libc.stdint cimport int8_t, uint64_t
from libc.stdlib cimport llabs
from libc.string cimport memset

from recurra.core.base.arena cimport F32, U16, U32, U64, Arena
from recurra.core.base.numeric cimport CLASS_ROOM, index_of_max, normalise, quick_exp
from recurra.core.base.plan cimport MAX_CONTEXT
from recurra.core.experts.exemplars cimport Exemplars
from recurra.core.reading.context cimport FULL_CHANGE, VALUES
from recurra.core.sharing.peer cimport MAX_SUMMARY_FEATURES, UNUSED_CLASS


cdef enum:
    ROWS = 128  # MAX_PEERS * MAX_MODELS
    RESCORED_LABELS = 200  # stored labels on which a newcomer is tried

cdef float SWITCH_RATE = 0.002  # a row
cdef float CONTEXT_APPEAL = 8  # how much likelier a switch is to a model that knows the context
cdef float LABEL_NOISE = 0.1


cdef struct Weights:
    float[ROWS] skills  # in the regional pool
    float[ROWS] beliefs  # in the tracking pool
    float unmatched


@cython.final
cdef class Pools(Part):
    COUNTERS = ("slots", "granularity", "gridded_labels", "unmatched")

    def __init__(self, Arena arena, MReC learner):
        super().__init__(arena, "pools")
        self.plan = learner.plan
        self.learner = learner
        self.peers = []
        self.granularity = 2
        self.unmatched = 1
        self.records = self.table("records", F32)
        self.grid = self.table("grid", U16)
        self.last_stamp = self.table("last_stamp", U32)
        self.marks = self.scratch(U64)

    def check_sizes(self):
        self.require(self.slots == len(self.peers) and 0 <= self.granularity <= MAX_GRID_FEATURES, "sizes")

    cdef int declare(self) except -1:
        self.records.want(self.slots * MAX_MODELS, sizeof(Record) // sizeof(float))
        self.marks.want(self.slots * MAX_MODELS, self.plan.attributes)
        self.grid.want(1, MAX_GRID_FEATURES)
        self.last_stamp.want(1, sizeof(Stamp) // 4)
        return 0

    cdef int check(self) except -1:
        return self.require(0 <= (<Stamp*>self.last_stamp.data).row <= self.plan.rows, "row")

    cdef int settle(self) except -1:
        for index in range(MAX_GRID_FEATURES):
            self.grid.u16(0)[index] = min(<int>self.grid.u16(0)[index], self.plan.width - 1)
        return 0

    cdef int open_slots(self, int slots) except -1:
        self.require(0 <= slots <= MAX_PEERS, "slots")
        while len(self.peers) < slots:
            self.peers.append(Peer(self.arena, f"peer{len(self.peers)}"))
        self.slots = len(self.peers)
        return 0

    cdef int rescore(self, Peer peer, Record* records) except -1:
        """Count a peer's hits afresh, on the newest stored labels."""
        cdef int8_t[MAX_SUMMARY_FEATURES] levels
        cdef float[CLASS_ROOM] probabilities
        cdef Exemplars ring = self.learner.recent.ring
        cdef int age, slot, model, region
        cdef float belief
        for model in range(peer.models):
            belief = records[model].belief
            memset(records + model, 0, sizeof(Record))
            records[model].belief = belief
        for age in reversed(range(min(ring.count, <int>RESCORED_LABELS))):
            slot = ring.slot_at(age)
            region = region_of(self, ring.codes.i16(slot))
            peer.read(ring.codes.i16(slot), NULL, self.learner.scales, levels)
            for model in range(peer.models):
                peer.predict(model, levels, probabilities)
                count_hit(records + model, region, peer, probabilities, ring.label_at(slot))
        return 0

    cdef float vote(
        self, const int16_t* codes, const double* readings, bint same_row, const Stamp* stamp, int classes, int label,
        float* regional, float* tracking
    ) except -1:
        """Fill in both pools' probabilities; with a label (not -1), then update the records.

        `same_row` says that the last vote was on these codes, and nothing has changed since.
        Returns the standing of the regional pool: 0 if no model beats a guess there, and nearly 1 if some do.
        """
        cdef Weights weights
        cdef int8_t[MAX_SUMMARY_FEATURES] levels
        cdef float[CLASS_ROOM] voters
        cdef float* probabilities
        cdef int slot, model, row, index, place, region = region_of(self, codes)
        cdef float chance = <float>1 / max(2, classes), skill = 0, say, likelihood
        cdef bint has_read
        cdef Peer peer
        weigh_models(self, region, stamp, chance, &weights)
        for index in range(classes):
            regional[index] = voters[index] = 0
            tracking[index] = weights.unmatched * chance
        for slot in range(self.slots):
            peer = <Peer>self.peers[slot]
            peer.answered, has_read = peer.answered * same_row, False
            for model in range(peer.models):
                row = slot * MAX_MODELS + model
                if label < 0 and weights.skills[row] == 0 and weights.beliefs[row] < <float>0.01:
                    continue
                probabilities = peer.answers.f32(model)
                if not peer.answered >> model & 1:
                    if not has_read:
                        peer.read(codes, readings, self.learner.scales, levels)
                    peer.predict(model, levels, probabilities)
                    peer.answered, has_read = peer.answered | 1 << model, True
                skill = max(skill, weights.skills[row])
                say = weights.skills[row] * peer.classes  # a choice among few classes says little
                likelihood = LABEL_NOISE * chance
                for index in range(peer.classes):
                    place = peer.class_map.u8(0)[index]
                    if place != UNUSED_CLASS:
                        voters[place] += say
                        regional[place] += say * probabilities[index]
                        tracking[place] += weights.beliefs[row] * probabilities[index]
                        likelihood += (1 - LABEL_NOISE) * probabilities[index] * (place == label)
                if label >= 0:
                    count_hit(self.record(slot, model), region, peer, probabilities, label)
                    weights.beliefs[row] *= likelihood
        if label >= 0:
            weights.unmatched *= chance
            keep_beliefs(self, &weights)
            (<Stamp*>self.last_stamp.data)[0] = stamp[0]

        say = voters[index_of_max(voters, classes)] / 10 + <float>1e-9
        for index in range(classes):  # a class does not lose because some peers have never met it
            regional[index] /= voters[index] + say
        normalise(regional, classes)
        return skill / (skill + <float>0.03)

    cdef int review_grid(self) except -1:
        """Now and then, move the grid to the features that are now the most useful."""
        cdef int index, column, slot
        cdef bint changed = False
        if self.plan.labels - self.gridded_labels < min(512, max(8, self.gridded_labels)):
            return 0
        self.gridded_labels = self.plan.labels
        for index in range(self.granularity):
            column = self.learner.recent.focus.columns.u16(0)[index]
            changed |= self.grid.u16(0)[index] != column
            self.grid.u16(0)[index] = column
        for slot in range(self.slots if changed else 0):
            self.rescore(self.peers[slot], self.record(slot, 0))
        return 0


cdef float accuracy(const Record* record) noexcept:
    """Every model starts as right on 60% of 20 labels: the first few real ones come in runs, and prove little."""
    return (record.right + <float>0.6 * 20) / (record.total + 20)


cdef inline int region_of(Pools pools, const int16_t* codes) noexcept:
    cdef int index, column, region = 0
    for index in range(pools.granularity):
        column = pools.grid.u16(0)[index]
        region = 2 * region + (codes[column] > pools.learner.scales.means()[column])
    return region


cdef void count_hit(Record* record, int region, Peer peer, const float* probabilities, int label) noexcept:
    cdef float hit = <float>1e-9 + (peer.class_map.u8(0)[index_of_max(probabilities, peer.classes)] == label)
    record.right = record.right * <float>0.98 + hit
    record.total = record.total * <float>0.98 + 1
    record.region_right[region] = record.region_right[region] * <float>0.95 + hit
    record.region_total[region] = record.region_total[region] * <float>0.95 + 1


cdef int weigh_models(Pools pools, int region, const Stamp* stamp, float chance, Weights* weights) except -1:
    cdef uint64_t[MAX_CONTEXT] marks
    cdef const Record* record
    cdef int slot, model, row, attribute
    cdef float skill, best = 0, appeal = 1, stay = chance_to_stay(pools, stamp)
    pools.learner.memory.context.marks_of(stamp, marks)
    for row in range(pools.records.rows):
        weights.skills[row] = weights.beliefs[row] = 0
    for slot in range(pools.slots):
        for model in range((<Peer>pools.peers[slot]).models):
            row, record = slot * MAX_MODELS + model, pools.record(slot, model)
            # A region with few labels falls back on the model's overall accuracy.
            skill = (record.region_right[region] + 10 * accuracy(record)) / (record.region_total[region] + 10)
            skill = max(skill - chance, <float>0)
            weights.skills[row] = skill * skill
            best = max(best, weights.skills[row])
            weights.beliefs[row] = 1
            for attribute in range(pools.plan.attributes):
                if marks[attribute] and marks[attribute] == pools.marks.u64(row)[attribute]:
                    weights.beliefs[row] *= CONTEXT_APPEAL
            appeal += weights.beliefs[row]
    appeal = (<float>1.0001 - stay) / appeal
    for row in range(pools.records.rows):
        weights.skills[row] = weights.skills[row] if 4 * weights.skills[row] >= best else 0
        weights.beliefs[row] = stay * (<Record*>pools.records.f32(row)).belief + appeal * weights.beliefs[row]
    weights.unmatched = stay * pools.unmatched + appeal
    return 0


cdef float chance_to_stay(Pools pools, const Stamp* stamp) noexcept:
    cdef const Stamp* last = <const Stamp*>pools.last_stamp.data
    cdef float stay = quick_exp(-SWITCH_RATE * llabs(stamp.row - last.row)) if pools.plan.labels else 0
    cdef int attribute
    for attribute in range(pools.plan.attributes):
        if llabs(<int64_t>stamp.attributes[attribute] - last.attributes[attribute]) >= VALUES * FULL_CHANGE // 2:
            stay /= 5
    return stay


cdef void keep_beliefs(Pools pools, const Weights* weights) noexcept:
    cdef int row
    cdef float total = weights.unmatched
    for row in range(pools.records.rows):
        total += weights.beliefs[row]
    for row in range(pools.records.rows):
        (<Record*>pools.records.f32(row)).belief = weights.beliefs[row] / total
    pools.unmatched = weights.unmatched / total
