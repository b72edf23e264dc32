"""Reads the rows of any 2-D buffer of numbers, without NumPy."""

cimport cython
from cpython.buffer cimport PyBUF_RECORDS_RO, PyBuffer_Release, PyObject_CheckBuffer, PyObject_GetBuffer
from libc.stdint cimport int64_t, uint64_t
from libc.string cimport memcpy

from sys import intern


cdef union Cell:
    double f64
    float f32
    int64_t i64
    uint64_t u64


@cython.final
cdef class Matrix:
    def __init__(self, source):
        if not PyObject_CheckBuffer(source):
            raise TypeError(f"X must be a 2-D buffer of numbers, such as a NumPy array, not a {type(source).__name__}")
        PyObject_GetBuffer(source, &self.view, PyBUF_RECORDS_RO)
        kind = (<bytes>self.view.format).lstrip(b"@=<")
        if self.view.ndim != 2:
            raise ValueError(f"X must have 2 dimensions, not {self.view.ndim}")
        if len(kind) != 1 or kind not in b"dfbhilqn?BHILQN":
            raise ValueError(f"X holds cells of format {kind.decode()!r}; convert it to float32 or float64")
        self.kind = kind[0]
        self.rows = self.view.shape[0]
        self.names = [intern(str(column)) for column in range(self.view.shape[1])]
        self.row = bytearray(sizeof(double) * self.view.shape[1])

    def __dealloc__(self):
        PyBuffer_Release(&self.view)

    cdef const double* numbers(self, Py_ssize_t index) noexcept:
        cdef double* numbers = <double*><char*>self.row
        cdef const char* source = <const char*>self.view.buf + index * self.view.strides[0]
        cdef Py_ssize_t column, stride = self.view.strides[1]
        cdef int padding = 64 - 8 * self.view.itemsize
        cdef Cell cell
        for column in range(self.view.shape[1]):
            if self.kind == c"d":
                memcpy(numbers + column, source + column * stride, sizeof(double))
            elif self.kind == c"f":
                memcpy(&cell, source + column * stride, sizeof(float))
                numbers[column] = cell.f32
            else:
                cell.u64 = 0
                memcpy(&cell, source + column * stride, self.view.itemsize)
                numbers[column] = <double>(<int64_t>(cell.u64 << padding) >> padding) if self.kind >= c"a" else cell.u64
        return numbers

    cdef dict as_dict(self, Py_ssize_t index):
        cdef const double* numbers = self.numbers(index)
        return {self.names[column]: numbers[column] for column in range(len(self.names))}
