"""Scores, selects and votes with words."""

cimport cython
from libc.math cimport fabsf, sqrtf
from libc.stdint cimport uint64_t
from libc.string cimport memcpy

from recurra.core.base.arena cimport F32, U8, U32, Arena
from recurra.core.base.numeric cimport CLASS_ROOM, quick_log, softmax


cdef enum Entry:
    SCORE
    SQUARED_ERRORS  # AdaGrad's sum
    HEADER


cdef enum Total:
    ROWS  # labelled, in each class
    WORDS
    BIASES
    TOTALS


cdef enum:
    REVIEW_LABELS = 8  # between settings of the threshold; more for a large table
    FADING_LABELS = 4096  # between halvings of the counts, so that words of the past make room
    SCORE_BINS = 256

cdef float STEP = 3
cdef float LEAST_ERROR = 0.005  # that is worth a step
cdef float SMOOTHING = 0.1  # of a word's count in a class


@cython.final
cdef class Vocabulary(Part):
    COUNTERS = ("slots", "threshold", "labels")

    def __init__(self, Arena arena, str name, Plan plan, bint spelled):
        super().__init__(arena, name)
        self.plan = plan
        self.spelled = spelled
        self.keys = self.table("keys", U32)
        self.entries = self.table("entries", F32)
        self.spellings = self.table("spellings", U8)
        self.totals = self.table("totals", F32)

    def check_sizes(self):
        self.require(0 <= self.slots <= 1 << 24 and self.slots % WAYS == 0 and self.labels >= 0, "sizes")

    cdef int declare(self) except -1:
        self.keys.want(self.slots, 1)
        self.entries.want(self.slots, <int>HEADER + 2 * self.plan.class_room)
        self.spellings.want(self.slots, SPELLING_BYTES if self.spelled else 0)
        self.totals.want(<int>TOTALS if self.slots else 0, self.plan.class_room)
        return 0

    cdef int vacate(self) except -1:
        if self.slots and self.keys.rows not in (0, self.slots):
            self.evacuated = (contents(self.keys), contents(self.entries), contents(self.spellings))
        return 0

    cdef int settle(self) except -1:
        if self.evacuated is not None:
            keys, entries, spellings = self.evacuated
            self.evacuated = None
            rehouse(self, keys, entries, spellings)
        return 0

    cdef void clear(self) noexcept:
        self.keys.clear()
        self.totals.clear()
        self.threshold = self.labels = 0

    cdef int find(self, uint32_t key) noexcept:
        """The word's slot, or -1."""
        return slot_of(self.keys.u32(0), self.slots // WAYS, key)

    cdef void vote(self, Bag bag, float* linear, float* bayes) noexcept:
        """Class probabilities from the weights and from the counts. It notes the words' slots in the bag."""
        cdef float[2 * CLASS_ROOM] sums, logs
        cdef int[MAX_WORDS] voting
        cdef const uint32_t* keys = self.keys.u32(0)
        cdef int* slots = bag.slots + self.spelled * bag.room
        cdef int index, block, slot, voters = 0, classes = self.plan.classes, buckets = self.slots // WAYS
        cdef float least = least_to_vote(self)
        for index in range(bag.count):
            slots[index] = voting[voters] = slot_of(keys, buckets, bag.keys[index])
            voters += slots[index] >= 0
        if least > 0:
            block, voters = voters, 0
            for index in range(block):
                slot = voting[voters] = voting[index]
                voters += self.entries.f32(slot)[<int>SCORE] >= least
        for block in range((classes + 1) // 2):
            add_up(self.entries, <int>HEADER + 4 * block, voting, voters, sums + 4 * block, logs + 4 * block)
        cdef float scale = 1 / sqrtf(voters + 5)
        for index in range(classes):
            linear[index] = self.totals.f32(BIASES)[index] + scale * sums[2 * index]
        softmax(linear, classes)
        # Words are not independent: a long text is only about as sure as the root of its length.
        scale = 1 / sqrtf(voters + 1)
        for index in range(classes):
            bayes[index] = quick_log(fabsf(self.totals.f32(ROWS)[index]) + <float>0.1) + logs[2 * index + 1]
            bayes[index] -= voters * quick_log(fabsf(self.totals.f32(WORDS)[index]) / SMOOTHING + 5000)
            bayes[index] *= scale
        softmax(bayes, classes)

    cdef void learn(self, Bag bag, const float* linear, int label) noexcept:
        """`linear` is from the `vote` that was last taken, which was on this bag."""
        cdef float[CLASS_ROOM] errors, rarities
        cdef const int* slots = bag.slots + self.spelled * bag.room
        cdef float* entry
        cdef int index, slot, other, classes = self.plan.classes
        cdef float step, rows = 0, scale = 1 / sqrtf(bag.count + 1), error = 1 - linear[label]
        self.totals.f32(ROWS)[label] += 1
        self.totals.f32(WORDS)[label] += bag.count
        for other in range(classes):
            rows += self.totals.f32(ROWS)[other]
            errors[other] = (other == label) - linear[other]
            self.totals.f32(BIASES)[other] += <float>0.05 * errors[other]
        for other in range(classes):
            rarities[other] = (rows + classes) / (self.totals.f32(ROWS)[other] + 1)
        for index in range(bag.count):
            slot = slots[index]
            if slot < 0 or self.keys.u32(0)[slot] != bag.keys[index]:  # another word of the bag may have taken it
                slot = claim_slot(self, bag.keys[index], self.threshold)
                if slot < 0:
                    continue
            entry = self.entries.f32(slot)
            entry[<int>HEADER + 2 * label + 1] += 1
            if error <= LEAST_ERROR and entry[<int>HEADER + 2 * label + 1] > 4 and self.labels % 4:
                continue  # one more row hardly moves the score of a common word
            rows = rescore(entry, rarities, classes)
            if error > LEAST_ERROR:
                entry[<int>SQUARED_ERRORS] = entry[<int>SQUARED_ERRORS] * <float>0.99 + error * error * scale * scale
                step = STEP * scale / sqrtf(fabsf(entry[<int>SQUARED_ERRORS]) + <float>1e-3)
                # A common word that says nothing of the class should learn little.
                step *= (entry[<int>SCORE] + 2) / (entry[<int>SCORE] + 2 + fabsf(rows) / 2)
                for other in range(classes):
                    entry[<int>HEADER + 2 * other] += step * errors[other]
        self.labels += 1
        if self.labels % FADING_LABELS == 0:
            fade(self)
        if self.labels % max(<int>REVIEW_LABELS, self.slots // 64) == 0:
            self.threshold = choose_threshold(self)

    cdef int evacuate_to(self, Vocabulary other) except -1:
        return rehouse(other, contents(self.keys), contents(self.entries), contents(self.spellings))

    cdef list best_keys(self, int count):
        cdef int slot
        cdef float score
        best = []
        for slot in range(self.slots):
            score = self.entries.f32(slot)[<int>SCORE]
            if self.keys.u32(slot)[0] and (len(best) < count or score > best[count - 1][0]):
                best = sorted([*best, (score, self.keys.u32(slot)[0])], reverse=True)[:count]
        return [key for _, key in best]

    cdef int selected(self) noexcept:
        """How many words vote."""
        cdef int slot, count = 0
        for slot in range(self.slots):
            count += self.keys.u32(slot)[0] != 0 and self.entries.f32(slot)[<int>SCORE] >= least_to_vote(self)
        return count


cdef inline int first_slot(Vocabulary vocabulary, uint32_t key) noexcept:
    return <int>((<uint64_t>key * (vocabulary.slots // WAYS)) >> 32) * WAYS


cdef inline int slot_of(const uint32_t* keys, int buckets, uint32_t key) noexcept:
    cdef int way, found = 0, first = <int>((<uint64_t>key * buckets) >> 32) * WAYS
    for way in range(WAYS):
        found |= (WAYS + way) & -(keys[first + way] == key)
    return first + found - WAYS if found else -1


cdef inline void add_up(Table entries, int offset, const int* slots, int count, float* sums, float* logs) noexcept:
    """For two classes: the sums of the weights, and of the counts' logarithms.

    Both are taken of weights and counts alike, since that vectorises. A product stands in for four logarithms.
    """
    cdef float[4] totals, products, logarithms
    cdef const float* cells
    cdef float gain = 1 / SMOOTHING
    cdef int start, index, lane
    for lane in range(4):
        totals[lane] = logarithms[lane] = 0
    for start in range(0, count, 4):
        for lane in range(4):
            products[lane] = 1
        for index in range(start, min(start + 4, count)):
            cells = entries.f32(slots[index]) + offset
            for lane in range(4):
                totals[lane] += cells[lane]
                products[lane] *= fabsf(cells[lane]) * gain + 1
        for lane in range(4):
            logarithms[lane] += quick_log(products[lane])
    memcpy(sums, totals, sizeof(totals))
    memcpy(logs, logarithms, sizeof(logarithms))


cdef inline float least_to_vote(Vocabulary vocabulary) noexcept:
    """The adaptive selector only guards memory: a word that it has room for may as well vote."""
    return 0 if vocabulary.plan.selector == ADAPTIVE else vocabulary.threshold


cdef inline float rescore(float* entry, const float* rarities, int classes) noexcept:
    """Chi-square of the word's classes against those of all rows, marked down for a rare word. Returns its count."""
    cdef int label
    cdef float count, total = 0, squares = 0
    for label in range(classes):
        count = entry[<int>HEADER + 2 * label + 1]
        total += count
        squares += count * count * rarities[label]
    entry[<int>SCORE] = max(<float>0, (squares - total * total) / (total + 4))
    return total


cdef int claim_slot(Vocabulary vocabulary, uint32_t key, float limit) noexcept:
    """A free slot in the word's bucket, or else that of its worst word if it scores below `limit`. Else -1."""
    cdef int slot, victim = -1, first = first_slot(vocabulary, key)
    for slot in range(first, first + WAYS):
        if not vocabulary.keys.u32(slot)[0]:
            victim = slot
            break
        if vocabulary.entries.f32(slot)[<int>SCORE] < limit:
            victim, limit = slot, vocabulary.entries.f32(slot)[<int>SCORE]
    if victim >= 0:
        vocabulary.keys.u32(victim)[0] = key
        vocabulary.entries.clear_row(victim)
        vocabulary.spellings.clear_row(victim)
    return victim


cdef float choose_threshold(Vocabulary vocabulary) noexcept:
    """Ranks come from a histogram of the scores, with 16 bins to each factor of e."""
    cdef int[SCORE_BINS] words
    cdef float[SCORE_BINS] lowest
    cdef int slot, index, used = 0
    cdef float score
    if vocabulary.plan.selector == FIXED:
        return vocabulary.plan.selector_limit
    for index in range(SCORE_BINS):
        words[index], lowest[index] = 0, 1e30
    for slot in range(vocabulary.slots):
        if vocabulary.keys.u32(slot)[0]:
            score = max(<float>0, vocabulary.entries.f32(slot)[<int>SCORE])
            index = max(0, min(SCORE_BINS - 1, <int>(16 * quick_log(20 * score + 1))))
            words[index] += 1
            lowest[index] = min(lowest[index], score)
            used += 1
    cdef float wanted = vocabulary.plan.selector_limit if vocabulary.plan.selector == BEST else 0.8 * vocabulary.slots
    if used <= wanted:
        return 0
    score = 1e9
    for index in reversed(range(SCORE_BINS)):
        wanted -= words[index]
        if wanted < 0 and score < 1e9:
            break
        score = min(score, lowest[index])
    return score


cdef void fade(Vocabulary vocabulary) noexcept:
    cdef int slot, label
    cdef float* entry
    for label in range(vocabulary.plan.classes):
        vocabulary.totals.f32(ROWS)[label] = halved(vocabulary.totals.f32(ROWS)[label])
        vocabulary.totals.f32(WORDS)[label] = halved(vocabulary.totals.f32(WORDS)[label])
    for slot in range(vocabulary.slots):
        entry = vocabulary.entries.f32(slot)
        entry[<int>SCORE] = halved(entry[<int>SCORE])
        for label in range(vocabulary.plan.classes):
            entry[<int>HEADER + 2 * label + 1] = halved(entry[<int>HEADER + 2 * label + 1])


cdef inline float halved(float count) noexcept:
    return count / 2 if count > <float>1e-3 else 0


cdef bytes contents(Table table):
    return table.data[:table.rows * table.stride]


cdef int rehouse(Vocabulary vocabulary, bytes keys, bytes entries, bytes spellings) except -1:
    """Put the old slots' words in the new buckets, where the better of two rivals stays."""
    cdef const uint32_t* old_keys = <const uint32_t*><const char*>keys
    cdef const char* entry
    cdef Py_ssize_t old, count = len(keys) // 4, stride = len(entries) // count
    cdef int slot
    vocabulary.keys.clear()
    for old in range(count):
        entry = <const char*>entries + old * stride
        slot = claim_slot(vocabulary, old_keys[old], (<const float*>entry)[<int>SCORE]) if old_keys[old] else -1
        if slot >= 0:
            memcpy(vocabulary.entries.u8(slot), entry, min(stride, vocabulary.entries.stride))
            if vocabulary.spelled:
                memcpy(vocabulary.spellings.u8(slot), <const char*>spellings + old * SPELLING_BYTES, SPELLING_BYTES)
    return 0
