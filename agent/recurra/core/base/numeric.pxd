# Small arithmetic helpers. They avoid libm, so that they vectorise and give the same bits on every CPU.

from libc.stdint cimport int32_t, uint32_t, uint64_t


cdef enum:
    LANES = 8  # rows are padded to this many 16-bit codes: one SSE2 or NEON register
    MAX_CLASSES = 250
    CLASS_ROOM = 256  # length of a per-class array on the stack


cdef union FloatBits:
    float value
    int32_t bits


cdef union DoubleBits:
    double value
    uint64_t bits


cdef inline int round_up(int count, int multiple) noexcept nogil:
    return (count + multiple - 1) // multiple * multiple


cdef inline float clamp(float value, float low, float high) noexcept nogil:
    value = value if value > low else low
    return value if value < high else high


cdef inline float quick_log(float value) noexcept nogil:
    """Natural logarithm of a positive value, to within 0.001."""
    cdef FloatBits number
    number.value = value
    cdef int32_t exponent = (number.bits - 0x3F3504F3) >> 23  # leaves a mantissa around 1
    number.bits -= exponent * 0x800000
    cdef float excess = number.value - <float>1
    return <float>exponent * <float>0.69314718 + excess * (
        <float>1.0007 + excess * (<float>-0.5204 + excess * <float>0.3096)
    )


cdef inline float quick_exp(float value) noexcept nogil:
    """Exponential of a value that is at most 0, to within 0.02%. It never underflows into slow denormals."""
    cdef float power = clamp(value, -30, 0) * <float>1.44269504 + <float>127
    cdef int32_t whole = <int32_t>power
    cdef float part = power - <float>whole
    cdef FloatBits number
    number.bits = whole << 23
    return number.value * (<float>1 + part * (<float>0.6951 + part * (<float>0.2276 + part * <float>0.0773)))


cdef inline int index_of_max(const float* values, int count) noexcept nogil:
    cdef int index, best = 0
    cdef float top = values[0]
    for index in range(1, count):
        best = index if values[index] > top else best
        top = max(top, values[index])
    return best


cdef inline void normalise(float* values, int count) noexcept nogil:
    cdef int index
    cdef float total = 1e-30
    for index in range(count):
        total += values[index]
    total = <float>1 / total
    for index in range(count):
        values[index] *= total


cdef inline void softmax(float* scores, int count) noexcept nogil:
    cdef int index
    cdef float top = scores[0]
    for index in range(1, count):
        top = max(top, scores[index])
    for index in range(count):
        scores[index] = quick_exp(scores[index] - top)
    normalise(scores, count)


cdef inline float dot(const float* left, const float* right, int count) noexcept nogil:
    """`count` is a multiple of 4. Four running sums let the compiler vectorise without reordering additions."""
    cdef float[4] sums
    cdef int block, lane
    for lane in range(4):
        sums[lane] = 0
    for block in range(count >> 2):
        for lane in range(4):
            sums[lane] += left[4 * block + lane] * right[4 * block + lane]
    return (sums[0] + sums[2]) + (sums[1] + sums[3])


cdef inline uint64_t scramble(uint64_t value) noexcept nogil:
    """The output function of SplitMix64 (Steele, Lea and Flood, 2014)."""
    value = (value ^ (value >> 30)) * 0xBF58476D1CE4E5B9ULL
    value = (value ^ (value >> 27)) * 0x94D049BB133111EBULL
    return value ^ (value >> 31)


cdef inline uint64_t random_bits(uint64_t* state) noexcept nogil:
    state[0] += 0x9E3779B97F4A7C15ULL
    return scramble(state[0])


cdef inline int random_below(uint64_t* state, int limit) noexcept nogil:
    return <int>(((random_bits(state) >> 32) * <uint32_t>limit) >> 32)
