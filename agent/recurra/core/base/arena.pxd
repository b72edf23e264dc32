# All that a model learns lives in one block of memory, mapped once at the size of the budget.
#
# The block holds tables, packed in order. A part of the model owns some tables and a few counters. When
# features, classes or concepts arrive, the parts declare new shapes and `Arena.rearrange` moves the
# tables inside the block: each keeps its top-left corner, and new cells are zero. A pointer into a
# table is therefore valid only until the next rearrangement.

cimport cython
from libc.stdint cimport int16_t, int64_t, uint8_t, uint16_t, uint32_t, uint64_t

from recurra.core.base.code cimport Recoding


cdef enum Cell:
    U8
    I16
    U16
    U32
    I64
    U64
    F32
    F64


@cython.final
cdef class Table:
    cdef char* data
    cdef Py_ssize_t stride  # bytes a row
    cdef int rows, columns
    cdef int wanted_rows, wanted_columns
    cdef Cell cell
    cdef int cell_bytes

    cdef void want(self, int rows, int columns) noexcept
    cdef void clear(self) noexcept
    cdef void clear_row(self, int row) noexcept
    cdef void copy_row(self, int source, int target) noexcept
    cdef void rotate(self, int first, int count) noexcept
    cdef void recode(self, const Recoding* change, int count) noexcept
    cdef bytes read_text(self, int row)
    cdef void write_text(self, int row, bytes text) noexcept

    cdef inline uint8_t* u8(self, int row) noexcept:
        return <uint8_t*>(self.data + row * self.stride)

    cdef inline int16_t* i16(self, int row) noexcept:
        return <int16_t*>(self.data + row * self.stride)

    cdef inline uint16_t* u16(self, int row) noexcept:
        return <uint16_t*>(self.data + row * self.stride)

    cdef inline uint32_t* u32(self, int row) noexcept:
        return <uint32_t*>(self.data + row * self.stride)

    cdef inline int64_t* i64(self, int row) noexcept:
        return <int64_t*>(self.data + row * self.stride)

    cdef inline uint64_t* u64(self, int row) noexcept:
        return <uint64_t*>(self.data + row * self.stride)

    cdef inline float* f32(self, int row) noexcept:
        return <float*>(self.data + row * self.stride)

    cdef inline double* f64(self, int row) noexcept:
        return <double*>(self.data + row * self.stride)


@cython.final
cdef class Arena:
    cdef char* block
    cdef Py_ssize_t mapped  # the size of the block: the capacity, except while the budget changes
    cdef readonly Py_ssize_t capacity, used
    cdef Py_ssize_t limit  # what the tables may take now: the capacity, or less under memory pressure
    cdef list tables
    cdef readonly dict parts

    cdef int64_t wanted_bytes(self) except -1
    cdef int rearrange(self) except -1
    cdef int remap(self, Py_ssize_t capacity) except -1
    cdef int recode(self, const Recoding* change) except -1
    cdef int load(self, dict state) except -1


cdef class Part:
    cdef Arena arena
    cdef readonly str name
    cdef list tables
    cdef dict saved_tables

    cdef Table table(self, str name, Cell cell)
    cdef Table scratch(self, Cell cell)
    cdef int64_t wanted_bytes(self) except -1
    cdef int copy_tables(self, Part source) except -1
    cdef bint holds_same(self, Part other) except -1
    cdef int require(self, bint condition, str what) except -1

    cdef int declare(self) except -1  # say what shapes the tables should have; change nothing else
    cdef int filled_rows(self, Table table) noexcept  # the top ones, which are saved; the others are zero after a load
    cdef int vacate(self) except -1  # before a rearrangement: move what should survive to the top rows
    cdef int settle(self) except -1  # after a rearrangement or a load
    cdef void recode(self, const Recoding* change) noexcept
    cdef int check(self) except -1  # after a load: raise unless every index is in range
