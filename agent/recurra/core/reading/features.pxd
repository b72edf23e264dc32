# Maps the names in a row to columns. A number has a column; so has each value of a category (1 or 0).
#
# Reading a row changes nothing that is saved, so a bad row leaves no trace. `Admission` hands out the
# columns, and learns from `read` whether the row holds a name that deserves one.

cimport cython
from libc.stdint cimport uint64_t

from recurra.core.base.arena cimport Part, Table
from recurra.core.base.numeric cimport scramble
from recurra.core.base.plan cimport Plan
from recurra.core.reading.values cimport CATEGORY, NUMBER, Value


cdef enum:
    SIGHTINGS = 256  # names without a column that are remembered


cdef inline uint64_t column_key(uint64_t name, const Value* value) noexcept nogil:
    return scramble(name + 3 * value.category) | 1 if value.kind == CATEGORY else name


cdef inline bint is_count(const Value* value) noexcept nogil:
    return value.kind == NUMBER and 1 <= value.number <= 100 and value.number == <int>value.number


@cython.final
cdef class FeatureTable(Part):
    cdef Plan plan
    cdef tuple text_fields  # these get no column
    cdef Table keys  # each column's `column_key`
    cdef Table names  # the feature's name; for a category, then 0xFF and the value
    cdef Table is_category
    cdef Table sightings  # fingerprints of names seen once
    cdef Table index  # open addressing: key -> column + 1
    cdef Table absent  # what a column reads when the row lacks it: NaN, or 0 for a category

    # Rows mostly repeat the same key objects in the same order, which spares hashing them.
    cdef list last_names
    cdef Table last_keys
    cdef Table last_columns  # column + 1

    # The row last read.
    cdef Table readings
    cdef Table strangers  # its names without a column, by sighting slot
    cdef uint64_t fingerprint  # equal for equal rows, whatever their key order
    cdef int counted_strangers  # those whose value might be a word count
    cdef bint has_stranger, has_returning_stranger

    cdef int read(self, dict row) except -1
    cdef int read_numbers(self, list names, const double* numbers) except -1
    cdef int find(self, uint64_t key) noexcept
    cdef bint was_sighted(self, uint64_t key) noexcept
    cdef void note_strangers(self) noexcept
    cdef str field_name(self, int column)
    cdef str column_name(self, int column)


cdef uint64_t name_key(object name) except 0
