cimport cython


@cython.final
cdef class SheddingQueue:
    cdef readonly list shed  # how many of each rank were given up
    cdef list lanes          # a deque of (arrival, size, item) for each rank
    cdef Py_ssize_t room     # negative only while a single item is larger than the whole capacity
    cdef Py_ssize_t length

    cdef Py_ssize_t count(self, Py_ssize_t rank) except -1
    cpdef bint has_room(self, Py_ssize_t size) noexcept
    cpdef bint put(self, item, Py_ssize_t size, Py_ssize_t rank) except -1
    cpdef pop(self)
    cdef long long first_arrival(self) except -1
    cdef oldest_lane(self)
    cdef remove(self, lane)
