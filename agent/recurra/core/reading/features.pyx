"""The feature table, and reading a row into its columns."""

cimport cython
from cpython.dict cimport PyDict_Next
from cpython.float cimport PyFloat_AS_DOUBLE, PyFloat_CheckExact
from cpython.list cimport PyList_GET_ITEM
from cpython.object cimport PyObject
from cpython.unicode cimport PyUnicode_AsUTF8AndSize
from libc.math cimport NAN, isfinite
from libc.stdint cimport uint16_t, uint32_t
from libc.string cimport memcpy

from recurra.core.base.arena cimport F64, U8, U16, U32, U64, Arena
from recurra.core.base.numeric cimport DoubleBits
from recurra.core.base.text cimport hash_bytes
from recurra.core.reading.values cimport MISSING, read_value

MAX_ROW_FIELDS = 100_000
MAX_NAME_BYTES = 255


@cython.final
cdef class FeatureTable(Part):
    def __init__(self, Arena arena, Plan plan, tuple text_fields):
        super().__init__(arena, "features")
        self.plan = plan
        self.text_fields = text_fields
        self.keys = self.table("keys", U64)
        self.names = self.table("names", U8)
        self.is_category = self.table("is_category", U8)
        self.sightings = self.table("sightings", U32)
        self.index = self.scratch(U16)
        self.absent = self.scratch(F64)
        self.last_keys = self.scratch(U64)
        self.last_columns = self.scratch(U16)
        self.readings = self.scratch(F64)
        self.strangers = self.scratch(U64)

    cdef int declare(self) except -1:
        cdef Table table
        for table in self.keys, self.is_category, self.absent, self.last_keys, self.last_columns, self.readings:
            table.want(1, self.plan.width)
        self.names.want(self.plan.width, self.plan.name_bytes)
        self.sightings.want(1, SIGHTINGS)
        self.strangers.want(1, SIGHTINGS)
        self.index.want(1, 2 * self.plan.width)
        return 0

    cdef int settle(self) except -1:
        cdef int column, slot
        self.last_names = [self] * self.plan.width  # an object that is never a key
        self.index.clear()
        for column in range(self.plan.width):
            self.absent.f64(0)[column] = 0 if self.is_category.u8(0)[column] else NAN
        for column in range(self.plan.columns):
            slot = home_slot(self, self.keys.u64(0)[column])
            while self.index.u16(0)[slot]:
                slot = (slot + 1) % self.index.columns
            self.index.u16(0)[slot] = column + 1
        return 0

    cdef int find(self, uint64_t key) noexcept:
        """The key's column, or -1."""
        cdef int column, slot = home_slot(self, key)
        while True:
            column = self.index.u16(0)[slot] - 1
            if column < 0 or self.keys.u64(0)[column] == key:
                return column
            slot = slot + 1 if slot + 1 < self.index.columns else 0

    cdef int read(self, dict row) except -1:
        cdef Py_ssize_t cursor = 0, position = 0
        cdef PyObject* name
        cdef PyObject* raw
        start_row(self, len(row))
        cdef Shortcut shortcut = make_shortcut(self)
        while PyDict_Next(row, &cursor, &name, &raw):
            if not (
                PyFloat_CheckExact(<object>raw)
                and take_known(self, &shortcut, position, name, PyFloat_AS_DOUBLE(<object>raw))
            ):
                take(self, position, <object>name, <object>raw)
            position += 1
        self.fingerprint += shortcut.fingerprint
        return 0

    cdef int read_numbers(self, list names, const double* numbers) except -1:
        cdef Py_ssize_t position
        start_row(self, len(names))
        cdef Shortcut shortcut = make_shortcut(self)
        for position in range(len(names)):
            if not take_known(self, &shortcut, position, PyList_GET_ITEM(names, position), numbers[position]):
                take(self, position, names[position], numbers[position])
        self.fingerprint += shortcut.fingerprint
        return 0

    cdef bint was_sighted(self, uint64_t key) noexcept:
        return self.sightings.u32(0)[sighting_slot(key)] == <uint32_t>key

    cdef void note_strangers(self) noexcept:
        cdef uint32_t* sightings = self.sightings.u32(0)
        cdef const uint64_t* strangers = self.strangers.u64(0)
        cdef int slot
        for slot in range(SIGHTINGS):
            sightings[slot] = <uint32_t>strangers[slot] if <uint32_t>strangers[slot] else sightings[slot]

    cdef str field_name(self, int column):
        return self.names.read_text(column).partition(b"\xff")[0].decode(errors="ignore")

    cdef str column_name(self, int column):
        return self.names.read_text(column).replace(b"\xff", b"=").decode(errors="ignore")


cdef uint64_t name_key(object name) except 0:
    cdef Py_ssize_t size = 0
    if not isinstance(name, str):
        name = str(name)
    cdef const char* text = PyUnicode_AsUTF8AndSize(name, &size)
    if size > 255:
        raise ValueError(f"the name {name[:40]!r}... is longer than {MAX_NAME_BYTES} bytes")
    return hash_bytes(text, size)


cdef struct Shortcut:
    # What `take_known` needs, in locals that the compiler can keep in registers.
    Py_ssize_t width
    const uint64_t* keys
    const uint16_t* columns
    double* readings
    uint64_t fingerprint


cdef inline Shortcut make_shortcut(FeatureTable table) noexcept:
    return Shortcut(table.plan.width, table.last_keys.u64(0), table.last_columns.u16(0), table.readings.f64(0), 0)


cdef inline int home_slot(FeatureTable table, uint64_t key) noexcept:
    return <int>(((key >> 32) * <uint64_t>table.index.columns) >> 32)


cdef inline int sighting_slot(uint64_t key) noexcept:
    return (key >> 32) % SIGHTINGS


cdef inline uint64_t cell_fingerprint(uint64_t key, double number) noexcept:
    cdef DoubleBits cell
    cell.value = number
    cdef uint64_t mixed = (key ^ cell.bits ^ (cell.bits >> 32)) * 0x9E3779B97F4A7C15ULL
    return mixed ^ (mixed >> 29)


cdef uint64_t text_fingerprint(uint64_t key, object text) except? 0:
    """Eight bytes at a time, as texts are long."""
    cdef Py_ssize_t index, size = 0
    cdef const char* start = PyUnicode_AsUTF8AndSize(text, &size)
    cdef uint64_t piece
    for index in range(size // 8):
        memcpy(&piece, start + 8 * index, 8)
        key = (key ^ piece ^ key >> 32) * 0x9E3779B97F4A7C15ULL
    return scramble(key + hash_bytes(start + size - size % 8, size % 8))


cdef inline int start_row(FeatureTable table, Py_ssize_t fields) except -1:
    if fields > 100_000:
        raise ValueError(f"the row has {fields} fields; the limit is {MAX_ROW_FIELDS}")
    memcpy(table.readings.data, table.absent.data, table.absent.stride)
    table.fingerprint = table.counted_strangers = 0
    table.has_stranger = table.has_returning_stranger = False
    return 0


cdef inline bint take_known(
    FeatureTable table, Shortcut* shortcut, Py_ssize_t position, PyObject* name, double number
) noexcept:
    """Take a plain number whose name stood here in the last row too."""
    if position >= shortcut.width or PyList_GET_ITEM(table.last_names, position) != name:
        return False
    if not shortcut.columns[position] or not isfinite(number):
        return False
    number += 0.0
    shortcut.readings[shortcut.columns[position] - 1] = number
    shortcut.fingerprint += cell_fingerprint(shortcut.keys[position], number)
    return True


cdef int take(FeatureTable table, Py_ssize_t position, object name, object raw) except -1:
    cdef Value value
    cdef uint64_t key
    cdef int column
    if position < table.plan.width and table.last_names[position] is name:
        key, column = table.last_keys.u64(0)[position], table.last_columns.u16(0)[position] - 1
    else:
        key = name_key(name)
        column = table.find(key)
        if position < table.plan.width:
            table.last_names[position] = name
            table.last_keys.u64(0)[position] = key
            table.last_columns.u16(0)[position] = column + 1

    if table.plan.has_text and name in table.text_fields:
        table.fingerprint += text_fingerprint(key, raw if isinstance(raw, str) else str(raw))
        return 0
    read_value(name, raw, &value)
    if value.kind == MISSING:
        return 0
    if value.kind == CATEGORY:
        key = column_key(key, &value)
        column = table.find(key)
        value.number = 1
    table.fingerprint += cell_fingerprint(key, value.number)
    if column >= 0:
        table.readings.f64(0)[column] = value.number
    elif not (table.plan.sparse and is_count(&value)):
        table.counted_strangers += is_count(&value)
        meet_stranger(table, key)
    return 0


cdef void meet_stranger(FeatureTable table, uint64_t key) noexcept:
    if not table.has_stranger:
        table.strangers.clear()
    table.has_stranger = True
    table.has_returning_stranger |= table.was_sighted(key)
    # Names that share a slot draw lots, so that neither their order nor their hash always decides.
    cdef uint64_t* held = table.strangers.u64(0) + sighting_slot(key)
    held[0] = max(held[0], scramble(key + table.plan.rows) << 32 | <uint32_t>key)
