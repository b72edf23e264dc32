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
        if 0 < first < count:
            reverse(self.u8(0), self.u8(first))
            reverse(self.u8(first), self.u8(count))
            reverse(self.u8(0), self.u8(count))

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


cdef void reverse(uint8_t* start, uint8_t* end) noexcept:
    cdef Py_ssize_t index
    for index in range((end - start) // 2):
        start[index], end[-1 - index] = end[-1 - index], start[index]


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


cdef void spread(Table table, char* target) noexcept:
    """Move a cropped table up to `target`, at its full wanted shape."""
    cdef int row
    cdef Py_ssize_t stride = table.wanted_columns * table.cell_bytes
    if stride != table.stride:
        for row in reversed(range(table.rows)):
            memmove(target + row * stride, table.u8(row), table.stride)
            memset(target + row * stride + table.stride, 0, stride - table.stride)
    elif target != table.data:
        memmove(target, table.data, table.rows * stride)
    memset(target + table.rows * stride, 0, (table.wanted_rows - table.rows) * stride)
    table.data, table.stride = target, stride
    table.rows, table.columns = table.wanted_rows, table.wanted_columns


cdef object view_of(Arena arena, Table table):
    cdef Py_ssize_t start = table.data - arena.block
    return memoryview(arena)[start:start + table.rows * table.stride]


cdef inline int64_t wanted_size(Table table) noexcept:
    return aligned(<int64_t>table.wanted_rows * table.wanted_columns * table.cell_bytes)


cdef bint holds_sane_numbers(Table table) noexcept:
    cdef Py_ssize_t index
    for index in range(<Py_ssize_t>table.rows * table.columns):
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
        PyBuffer_FillInfo(view, self, self.block, self.capacity, True, flags)

    def __dealloc__(self):
        if self.block:
            munmap(self.block, self.mapped)

    cdef int remap(self, Py_ssize_t capacity) except -1:
        """Take a block of this size. The tables must fit in it already."""
        cdef Table table
        cdef char* block = <char*>mmap(NULL, capacity, PROT_READ | PROT_WRITE, MAP_PRIVATE | MAP_ANONYMOUS, -1, 0)
        if block == MAP_FAILED:
            raise MemoryError(f"the system refused a budget of {capacity} bytes")
        if self.block:
            memcpy(block, self.block, self.used)
            for table in self.tables:
                table.data = block + (table.data - self.block)
            munmap(self.block, self.mapped)
        self.block = block
        self.mapped = self.capacity = self.limit = capacity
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
                state[name][key] = view_of(self, table)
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
                part.require(cells is not None and len(cells) == table.rows * table.stride, key)
                memcpy(table.data, <const char*>cells, len(cells))
                part.require(holds_sane_numbers(table), key)
        for part in self.parts.values():
            part.check()
        for part in self.parts.values():
            part.settle()
        return 0


cdef void move_tables(Arena arena) noexcept:
    """Pack downwards, then spread upwards, so that no table overwrites another."""
    cdef Table table
    cdef Py_ssize_t offset = 0, wanted = 0, page = 65536  # a multiple of every supported page size
    for table in arena.tables:
        crop(table, arena.block + offset)
        offset += aligned(table.rows * table.stride)
        wanted += wanted_size(table)
    offset = wanted
    for table in reversed(arena.tables):
        offset -= wanted_size(table)
        spread(table, arena.block + offset)
    offset = (wanted + page - 1) // page * page
    if offset < arena.used:
        madvise(arena.block + offset, arena.used - offset, MADV_DONTNEED)
    arena.used = wanted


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
        table.data = self.arena.block + self.arena.used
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
            if view_of(self.arena, table) != view_of(other.arena, other.saved_tables[name]):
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

    cdef int vacate(self) except -1:
        return 0

    cdef int settle(self) except -1:
        return 0

    cdef void recode(self, const Recoding* change) noexcept:
        pass

    cdef int check(self) except -1:
        return 0
