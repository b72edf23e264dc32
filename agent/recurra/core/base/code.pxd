# A reading is stored as a 16-bit code: linear within one unit of its feature's origin, then 1,024 steps
# for each doubling. The bulk of the readings keeps its shape, and an outlier keeps its order without
# crowding them. The curve is the bit pattern of the float 1 + |z|.

from libc.math cimport fabsf
from libc.stdint cimport int16_t, int32_t

from recurra.core.base.numeric cimport FloatBits


cdef enum:
    CODE_UNIT = 1024
    CODE_LIMIT = 30 * CODE_UNIT


cdef struct Recoding:
    # A column's change of origin and unit: new z = old z * gain + shift.
    int column
    bint erase  # the column goes to another feature: forget all about it
    double gain
    double shift


cdef inline int32_t to_code(float z) noexcept nogil:
    cdef FloatBits number
    number.value = fabsf(z) + <float>1
    cdef int32_t size = min((number.bits - 0x3F800000 + 0x1000) >> 13, <int32_t>CODE_LIMIT)
    return -size if z < 0 else size


cdef inline float from_code(float code) noexcept nogil:
    cdef FloatBits number
    number.bits = 0x3F800000 + <int32_t>(min(fabsf(code), <float>CODE_LIMIT) * <float>8192)
    return <float>1 - number.value if code < 0 else number.value - <float>1


cdef inline int16_t recoded(const Recoding* change, int16_t code) noexcept nogil:
    return 0 if change.erase else to_code(<float>(from_code(code) * change.gain + change.shift))
