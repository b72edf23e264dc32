# Names, categories, labels and ids are known by a 64-bit hash of their UTF-8 text.

from cpython.unicode cimport PyUnicode_AsUTF8AndSize
from libc.stdint cimport uint8_t, uint64_t

from recurra.core.base.numeric cimport scramble


cdef inline uint64_t hash_bytes(const char* text, Py_ssize_t size) noexcept nogil:
    """FNV-1a, scrambled. Never 0, which marks a free slot."""
    cdef uint64_t state = 0xCBF29CE484222325ULL
    cdef Py_ssize_t index
    for index in range(size):
        state = (state ^ <uint8_t>text[index]) * 0x100000001B3ULL
    return scramble(state) | 1


cdef inline uint64_t hash_text(object text) except 0:
    cdef Py_ssize_t size = 0
    cdef const char* start = PyUnicode_AsUTF8AndSize(text, &size)
    return hash_bytes(start, size)


cdef inline object folded(object text):
    """Trimmed and case-folded. Most sensor words are so already, and cost no new string."""
    cdef Py_ssize_t index, size = 0
    cdef const char* start = PyUnicode_AsUTF8AndSize(text, &size)
    for index in range(size):
        if not 32 < <uint8_t>start[index] < 128 or c"A" <= start[index] <= c"Z":
            return text.strip().casefold()
    return text
