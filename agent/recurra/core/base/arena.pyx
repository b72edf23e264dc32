"""The one block of memory, its tables, and their saved form."""

cimport cython
from cpython.buffer cimport PyBuffer_FillInfo
from cpython.bytes cimport PyBytes_FromStringAndSize
from libc.math cimport fabsf, isfinite
from libc.stdint cimport INT16_MIN
from libc.string cimport memcpy, memmove, memset
from posix.mman cimport MADV_DONTNEED, MAP_ANONYMOUS, MAP_FAILED, MAP_PRIVATE, PROT_READ, PROT_WRITE
from posix.mman cimport madvise, mmap, munmap

from recurra.core.base.code cimport recoded

cdef extern from *:
    """
    #ifdef RECURRA_GUARDS
    #include <sanitizer/asan_interface.h>
    #define GUARD_BYTES 512
    #else
    #define GUARD_BYTES 0
    #define ASAN_POISON_MEMORY_REGION(start, size)
    #define ASAN_UNPOISON_MEMORY_REGION(start, size)
    #endif
    """
    # A sanitised build leaves a forbidden gap after each table, so that every access to one is bounds-checked.
    enum: GUARD_BYTES
    void forbid "ASAN_POISON_MEMORY_REGION"(void* start, size_t size)
    void allow "ASAN_UNPOISON_MEMORY_REGION"(void* start, size_t size)

cdef Py_ssize_t GUARD_ROOM = 2048 * GUARD_BYTES  # for more tables than any model has

CELL_BYTES = {U8: 1, I16: 2, U16: 2, U32: 4, I64: 8, U64: 8, F32: 4, F64: 8}
cdef double LARGEST_SAVED = 2.0 ** 60  # counters and floats stay far from overflow


cdef inline int64_t aligned(int64_t size) noexcept:
    return (size + 15) & ~15


@cython.final
cdef class Table:
    cdef void want(self, int rows, int columns) noexcept:
        self.wanted_rows = rows
        self.wanted_columns = columns

    cdef void clear(self) noexcept:
        memset(self.data, 0, self.rows * self.stride)

    cdef void clear_row(self, int row) noexcept:
        memset(self.u8(row), 0, self.stride)

    cdef void copy_row(self, int source, int target) noexcept:
        memmove(self.u8(target), self.u8(source), self.stride)

    cdef void rotate(self, int first, int count) noexcept:
        """Turn the top `count` rows so that row `first` comes to the top."""
        cdef uint8_t* start = self.u8(0)
        cdef Py_ssize_t left = first * self.stride, right = (count - first) * self.stride
        while left > 0 and right > 0:  # Gries and Mills: each exchange puts the shorter side in its place
            if left <= right:
                exchange(start, start + left, left)
                start, right = start + left, right - left
            else:
                exchange(start + left - right, start + left, right)
                left -= right

    cdef void recode(self, const Recoding* change, int count) noexcept:
        cdef int row
        for row in range(count):
            if self.i16(row)[change.column] != INT16_MIN:  # how the classic learners code a missing reading
                self.i16(row)[change.column] = recoded(change, self.i16(row)[change.column])

    cdef bytes read_text(self, int row):
        return PyBytes_FromStringAndSize(<char*>self.u8(row), self.stride).partition(b"\0")[0]

    cdef void write_text(self, int row, bytes text) noexcept:
        self.clear_row(row)
        memcpy(self.u8(row), <const char*>text, min(len(text), self.stride))


cdef inline void exchange(uint8_t* one, uint8_t* other, Py_ssize_t size) noexcept:
    cdef Py_ssize_t index
    for index in range(size):
        one[index], other[index] = other[index], one[index]


cdef void crop(Table table, char* target) noexcept:
    """Move a table down to `target`, without the rows and columns that it no longer wants."""
    cdef int row
    table.rows = min(table.rows, table.wanted_rows)
    table.columns = min(table.columns, table.wanted_columns)
    cdef Py_ssize_t stride = table.columns * table.cell_bytes
    if stride != table.stride:
        for row in range(table.rows):
            memmove(target + row * stride, table.u8(row), stride)
    elif target != table.data:
        memmove(target, table.data, table.rows * stride)
    table.data, table.stride = target, stride


cdef void spread(Table table, char* target, bint untouched) noexcept:
    """Move a cropped table up to `target`, at its full wanted shape."""
    cdef int row
    cdef Py_ssize_t stride = table.wanted_columns * table.cell_bytes
    if stride != table.stride:
        for row in reversed(range(table.rows)):
            memmove(target + row * stride, table.u8(row), table.stride)
            memset(target + row * stride + table.stride, 0, stride - table.stride)
    elif target != table.data:
        memmove(target, table.data, table.rows * stride)
    if not untouched:  # such pages are zero, and take no memory until they are written
        memset(target + table.rows * stride, 0, (table.wanted_rows - table.rows) * stride)
    table.data, table.stride = target, stride
    table.rows, table.columns = table.wanted_rows, table.wanted_columns


cdef object view_of(Part part, Table table):
    cdef Py_ssize_t start = table.data - part.arena.block
    return memoryview(part.arena)[start:start + part.filled_rows(table) * table.stride]


cdef inline int64_t wanted_size(Table table) noexcept:
    return aligned(<int64_t>table.wanted_rows * table.wanted_columns * table.cell_bytes)


cdef bint holds_sane_numbers(Table table, Py_ssize_t cells) noexcept:
    cdef Py_ssize_t index
    for index in range(cells if table.cell in (F32, F64, I64) else 0):
        if table.cell == F32 and not fabsf(table.f32(0)[index]) < LARGEST_SAVED:
            return False
        if table.cell == F64 and not isfinite(table.f64(0)[index]):
            return False
        if table.cell == I64 and not -LARGEST_SAVED < table.i64(0)[index] < LARGEST_SAVED:
            return False
    return True


@cython.final
cdef class Arena:
    def __init__(self, Py_ssize_t capacity):
        self.tables = []
        self.parts = {}
        self.remap(capacity)

    def __getbuffer__(self, Py_buffer* view, int flags):
        PyBuffer_FillInfo(view, self, self.block, self.mapped, True, flags)

    def __dealloc__(self):
        unmap(self)

    cdef int remap(self, Py_ssize_t capacity) except -1:
        """Take a block of this size. The tables must fit in it already."""
        cdef Table table
        cdef Py_ssize_t size = capacity + GUARD_ROOM
        cdef char* block = <char*>mmap(NULL, size, PROT_READ | PROT_WRITE, MAP_PRIVATE | MAP_ANONYMOUS, -1, 0)
        if block == MAP_FAILED:
            raise MemoryError(f"the system refused a budget of {capacity} bytes")
        for table in self.tables:
            table.data = <char*>memcpy(block + (table.data - self.block), table.data, table.rows * table.stride)
        unmap(self)
        self.block, self.mapped = block, size
        self.capacity = self.limit = capacity
        forbid_gaps(self)
        return 0

    cdef int64_t wanted_bytes(self) except -1:
        cdef Part part
        cdef int64_t total = 0
        for part in self.parts.values():
            total += part.wanted_bytes()
        return total

    cdef int rearrange(self) except -1:
        cdef Part part
        if self.wanted_bytes() > self.capacity:
            raise MemoryError("the model does not fit in its budget")
        for part in self.parts.values():
            part.vacate()
        move_tables(self)
        for part in self.parts.values():
            part.settle()
        return 0

    cdef int recode(self, const Recoding* change) except -1:
        cdef Part part
        for part in self.parts.values():
            part.recode(change)
        return 0

    def dump(self):
        """Every part's counters and tables, by name. Cells are little-endian, as on every supported CPU.

        The tables are views of the arena, to be copied before the model is used again.
        """
        cdef Part part
        cdef Table table
        state = {}
        for name, part in self.parts.items():
            state[name] = {counter: getattr(part, counter) for counter in part.COUNTERS}
            for key, table in part.saved_tables.items():
                state[name][key] = view_of(part, table)
        return state

    cdef int load(self, dict state) except -1:
        """The reverse of `dump`. Nothing reads a table until every part has checked its own."""
        cdef Part part
        cdef Table table
        cdef bytes cells
        for name, part in self.parts.items():
            for counter in part.COUNTERS:
                value = state[name][counter]
                part.require(abs(value) < LARGEST_SAVED or counter == "dice", counter)
                setattr(part, counter, value)
        for part in self.parts.values():
            part.check_sizes()
        if self.wanted_bytes() > self.capacity:
            raise ValueError("its tables exceed its budget")
        move_tables(self)
        for name, part in self.parts.items():
            for key, table in part.saved_tables.items():
                cells = state[name][key]
                part.require(cells is not None and len(cells) == part.filled_rows(table) * table.stride, key)
                memcpy(table.data, <const char*>cells, len(cells))
                part.require(holds_sane_numbers(table, len(cells) // table.cell_bytes), key)
        for part in self.parts.values():
            part.check()
        for part in self.parts.values():
            part.settle()
        return 0


cdef void unmap(Arena arena) noexcept:
    if arena.block:
        allow(arena.block, arena.mapped)
        munmap(arena.block, arena.mapped)


cdef void forbid_gaps(Arena arena) noexcept:
    cdef Table table
    for table in arena.tables if GUARD_BYTES else ():
        forbid(table.data + table.rows * table.stride, GUARD_BYTES)


cdef void move_tables(Arena arena) noexcept:
    """Pack downwards, then spread upwards, so that no table overwrites another."""
    cdef Table table
    cdef Py_ssize_t offset = 0, wanted = 0, page = 65536  # a multiple of every supported page size
    cdef Py_ssize_t guards = GUARD_BYTES * len(arena.tables)
    allow(arena.block, arena.used + guards)
    for table in arena.tables:
        crop(table, arena.block + offset)
        offset += aligned(table.rows * table.stride)
        wanted += wanted_size(table)
    offset = wanted + guards
    for table in reversed(arena.tables):
        offset -= wanted_size(table) + GUARD_BYTES
        spread(table, arena.block + offset, arena.used == 0)
    offset = (wanted + guards + page - 1) // page * page
    if offset < arena.used:
        madvise(arena.block + offset, arena.used - offset, MADV_DONTNEED)
    arena.used = wanted
    forbid_gaps(arena)


cdef class Part:
    COUNTERS = ()  # names of the attributes that are saved beside the tables

    def __init__(self, Arena arena, str name):
        self.arena = arena
        self.name = name
        self.tables = []
        self.saved_tables = {}
        arena.parts[name] = self

    cdef Table table(self, str name, Cell cell):
        self.saved_tables[name] = table = self.scratch(cell)
        return table

    cdef Table scratch(self, Cell cell):
        """A table that is not saved: working space, or what `settle` can derive."""
        cdef Table table = Table()
        table.cell = cell
        table.cell_bytes = CELL_BYTES[cell]
        table.data = self.arena.block  # it has no rows yet
        self.tables.append(table)
        self.arena.tables.append(table)
        return table

    cdef int64_t wanted_bytes(self) except -1:
        cdef Table table
        cdef int64_t total = 0
        self.declare()
        for table in self.tables:
            total += wanted_size(table)
        return total

    cdef int copy_tables(self, Part source) except -1:
        """From a part of the same kind, as much as both have room for."""
        cdef Table table, other
        cdef int row
        for name, table in self.saved_tables.items():
            other = source.saved_tables[name]
            for row in range(min(table.rows, other.rows)):
                memcpy(table.u8(row), other.u8(row), min(table.stride, other.stride))
        return 0

    cdef bint holds_same(self, Part other) except -1:
        for name, table in self.saved_tables.items():
            if view_of(self, table) != view_of(other, other.saved_tables[name]):
                return False
        return True

    cdef int require(self, bint condition, str what) except -1:
        if not condition:
            raise ValueError(f"{self.name}: invalid {what}")
        return 0

    def check_sizes(self):
        """During a load, before `declare`: raise unless the counters that shape tables are in range."""

    cdef int declare(self) except -1:
        return 0

    cdef int filled_rows(self, Table table) noexcept:
        return table.rows

    cdef int vacate(self) except -1:
        return 0

    cdef int settle(self) except -1:
        return 0

    cdef void recode(self, const Recoding* change) noexcept:
        pass

    cdef int check(self) except -1:
        return 0
