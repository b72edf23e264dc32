"""Draws candidate splits for a leaf, and keeps the one that gains most."""

from libc.math cimport sqrtf
from libc.stdint cimport int16_t, uint16_t
from libc.string cimport memcpy

from recurra.core.base.code cimport CODE_LIMIT, from_code, to_code
from recurra.core.base.numeric cimport LANES, random_below, random_bits


cdef enum:
    CANDIDATES = 2 * LANES  # splits that one pass over the rows scores
    SAMPLED_ROWS = 64  # of a class, to score a split

cdef struct Candidates:
    int[2] firsts  # column of each block
    int16_t[CANDIDATES] thresholds


cdef float choose_split(const Search* search, Exemplars source, Leaf* leaf) noexcept:
    """Returns how urgent the split is: 0 if the leaf should stay one."""
    cdef uint64_t* dice = search.dice
    cdef Candidates tried
    cdef Groups groups
    cdef int block, lane, columns = source.plan.columns, few = search.few_candidates
    find_groups(search.entries, leaf, &groups)
    for _ in range(search.passes):
        for block in range(2):
            tried.firsts[block] = draw_block(dice, columns, search.importances, block)
            draw_thresholds(search, source, &groups, tried.firsts[block], tried.thresholds + block * LANES)
        for lane in range(CANDIDATES if few and few < CANDIDATES else 0):
            tried.thresholds[lane] = tried.thresholds[lane] if random_below(dice, CANDIDATES) < few else CODE_LIMIT
        score_splits(search.entries, source, &groups, &tried, leaf)
        if few and leaf.gain:
            break
        few = few and CANDIDATES  # the few found nothing, so try all
    return leaf.gain


cdef inline int draw_block(uint64_t* dice, int columns, const float* importances, bint guided) noexcept:
    """The first of LANES columns around a random one or, if guided, around the most important of four."""
    cdef int rival, column = random_below(dice, columns)
    for _ in range(3 if guided else 0):
        rival = random_below(dice, columns)
        column = rival if importances[rival] > importances[column] else column
    return max(0, min(column - random_below(dice, LANES), columns - LANES))


cdef inline void draw_thresholds(
    const Search* search, Exemplars source, const Groups* groups, int first, int16_t* thresholds
) noexcept:
    cdef const uint32_t* entries = search.entries
    cdef uint64_t* dice = search.dice
    cdef int start = groups.bounds[0], size = groups.bounds[groups.count] - start
    cdef int one = start + random_below(dice, size), group = 0, lane
    for lane in range(1, groups.count):
        group += groups.bounds[lane] <= one
    cdef int own = groups.bounds[group + 1] - groups.bounds[group]
    cdef int other = start + random_below(dice, size - own)
    other += own if other >= groups.bounds[group] else 0

    cdef const int16_t* left = source.codes.i16(entries[one] >> 8) + first
    cdef const int16_t* right = source.codes.i16(entries[other] >> 8) + first
    cdef const float* means = search.means + first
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
    if search.few_candidates:  # nearer the middle of the gap, in the readings' own scale
        for lane in range(LANES):
            low, high = min(left[lane], right[lane]), max(left[lane], right[lane])
            if low < high:
                gap = (from_code(high) - from_code(low)) * (<float>0.25 + fractions[lane] / <float>131072)
                thresholds[lane] = min(high - 1, to_code(from_code(low) + gap))


cdef inline float entropy(float above, float below, float inverse_total) noexcept:
    """Of a division in two, times its total. A square root stands in for the logarithms, at a third of their cost."""
    cdef float product = max(above * below, <float>0)
    return <float>0.6 * sqrtf(product) + <float>1.57 * inverse_total * product


cdef inline void count_above(const int16_t* codes, const int16_t* thresholds, int16_t* counts) noexcept:
    cdef int lane
    for lane in range(LANES):
        counts[lane] += codes[lane] > thresholds[lane]


cdef void score_splits(
    const uint32_t* entries, Exemplars source, const Groups* groups, const Candidates* tried, Leaf* leaf
) noexcept:
    """Keep in `leaf` the best of these splits, by information gain."""
    cdef const int16_t* first = source.codes.i16(0) + tried.firsts[0]
    cdef const int16_t* second = source.codes.i16(0) + tried.firsts[1]
    cdef int16_t[LANES] first_counts, second_counts
    cdef int16_t[CANDIDATES] counts
    cdef float[CANDIDATES] above, gains
    cdef Py_ssize_t index, row, step, width = source.codes.columns
    cdef int group, lane, size, sampled
    cdef float scale, count, inverse, total = leaf.end - leaf.start
    for lane in range(CANDIDATES):
        above[lane] = gains[lane] = 0
    for group in range(groups.count):
        index, size = groups.bounds[group], groups.bounds[group + 1] - groups.bounds[group]
        step, sampled = 1 + size // SAMPLED_ROWS, 0
        for lane in range(LANES):
            first_counts[lane] = second_counts[lane] = 0
        while index < groups.bounds[group + 1]:
            row = (entries[index] >> 8) * width
            count_above(first + row, tried.thresholds, first_counts)
            count_above(second + row, tried.thresholds + LANES, second_counts)
            index += step
            sampled += 1
        memcpy(counts, first_counts, sizeof(first_counts))
        memcpy(counts + LANES, second_counts, sizeof(second_counts))
        scale, inverse = <float>size / <float>sampled, <float>1 / size
        for lane in range(CANDIDATES):
            count = <float>counts[lane] * scale
            above[lane] += count
            gains[lane] -= entropy(count, size - count, inverse)
    inverse = 1 / total
    for lane in range(CANDIDATES):
        gains[lane] += entropy(above[lane], total - above[lane], inverse)
        gains[lane] = gains[lane] if min(above[lane], total - above[lane]) > <float>0.5 else 0
    cdef int32_t best = 0
    for lane in range(CANDIDATES):
        best = max(best, priority(gains[lane], lane))
    lane = best & 255
    if gains[lane] > max(leaf.gain, <float>1e-3):  # less is rounding
        leaf.gain, leaf.threshold = gains[lane], tried.thresholds[lane]
        leaf.column = tried.firsts[lane // LANES] + lane % LANES
