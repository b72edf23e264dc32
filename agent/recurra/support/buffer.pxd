# Bytes that are appended piece by piece, with no Python object for a piece. Its owner starts it zeroed.

from cpython.mem cimport PyMem_Free, PyMem_Realloc
from libc.stdint cimport uint8_t


cdef struct Buffer:
    uint8_t* data
    Py_ssize_t size
    Py_ssize_t room


cdef inline uint8_t* claim(Buffer* buffer, Py_ssize_t size) except NULL:
    """The next `size` bytes, for the caller to fill."""
    if buffer.size + size >= buffer.room:
        grow(buffer, 4 * (buffer.size + size + 256))  # pages that are never written take no memory
    buffer.size += size
    return buffer.data + buffer.size - size


cdef inline int grow(Buffer* buffer, Py_ssize_t room) except -1:
    cdef void* data = PyMem_Realloc(buffer.data, room)
    if data == NULL:
        raise MemoryError
    buffer.data, buffer.room = <uint8_t*>data, room
    return 0


cdef inline bytes contents(const Buffer* buffer):
    return buffer.data[:buffer.size] if buffer.size else b""


cdef inline void release(Buffer* buffer) noexcept:
    PyMem_Free(buffer.data)
