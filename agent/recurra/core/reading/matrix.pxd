cimport cython


@cython.final
cdef class Matrix:
    cdef Py_buffer view
    cdef char kind  # the struct module's letter for its cells
    cdef Py_ssize_t rows
    cdef list names
    cdef bytearray row  # one row, as doubles

    cdef const double* numbers(self, Py_ssize_t index) noexcept
    cdef dict as_dict(self, Py_ssize_t index)
