"""The format of one block of the history.

Its `entries` are msgpack arrays: [place, arrived, dated, row, id, values, prediction, label, frozen, names].
Rows mostly have the names of the row before, so `names` may be the offset of an earlier entry that lists them.
Its `ids` have a record for each entry with an id: 0xFF, a hash of the id, and the entry's offset. These two use only
seven bits a byte, so a search for 0xFF and a hash finds nothing but the starts of records.
"""

cimport cython
from cpython.dict cimport PyDict_Next
from cpython.float cimport PyFloat_AS_DOUBLE
from cpython.list cimport PyList_GET_ITEM
from cpython.long cimport PyLong_AsLongLongAndOverflow
from cpython.object cimport PyObject
from cpython.unicode cimport PyUnicode_AsUTF8AndSize
from libc.float cimport FLT_MAX
from libc.math cimport fabs
from libc.stdint cimport int64_t, uint8_t, uint32_t, uint64_t
from libc.string cimport memcmp, memcpy

from recurra.core.base.text cimport hash_text
from recurra.support.buffer cimport Buffer, claim, contents, release

from recurra.store.packing import pack, unpacker_at


cdef enum:
    FULL_SIZE = 1 << 16
    MARK_BYTES = 5
    OFFSET_BYTES = 3
    FIELDS = 10
    VALUES = 5  # their place in an entry


@cython.final
cdef class OpenBlock:
    """A block that is being filled."""

    cdef readonly object first  # the serial of its first entry
    cdef readonly Py_ssize_t count
    cdef readonly Py_ssize_t row_count  # without the entries that are only labels
    cdef Py_ssize_t size
    cdef readonly bint is_full
    cdef readonly object last_row_offset  # None while it has only labels
    cdef Buffer packed, index
    cdef list names  # of the last row
    cdef Py_ssize_t names_offset
    cdef object arrived_from, arrived_to, dated_from, dated_to
    cdef object lowest_id, highest_id

    def __cinit__(self, first):
        self.first = first

    def __dealloc__(self):
        release(&self.packed)
        release(&self.index)

    def add(self, arrived, dated, row, id, dict values, prediction, label, frozen):
        """Returns the bytes that the entry takes. If it raises, the block is as it was."""
        cdef Py_ssize_t offset = self.packed.size, size_before = self.size
        if id is not None:
            id = str(id)
        try:
            self.put_entry(arrived, dated, row, id, values, prediction, label, frozen)
        except BaseException:
            self.packed.size, self.names = offset, None
            raise
        if id is not None:
            self.put_id(id, offset)
        if values is not None:
            self.last_row_offset = offset
            self.row_count += 1
        if self.count == 0:
            self.arrived_from = arrived
        self.arrived_to = arrived
        if dated is not None:
            self.dated_from = dated if self.dated_from is None else min(dated, self.dated_from)
            self.dated_to = dated if self.dated_to is None else max(dated, self.dated_to)
        self.count += 1
        self.size = self.packed.size + self.index.size
        self.is_full = self.size >= FULL_SIZE
        return self.size - size_before

    def bounds(self):
        """The first and the last arrival, the least and the most of the stated times, and of the ids' ranks."""
        ranks = (id_rank(self.lowest_id), id_rank(self.highest_id)) if self.index.size else (None, None)
        return (self.arrived_from, self.arrived_to, self.dated_from, self.dated_to, *ranks)

    def ids(self):
        return contents(&self.index)

    def entries(self):
        return contents(&self.packed)

    cdef put_entry(self, arrived, dated, row, id, dict values, prediction, label, frozen):
        cdef Buffer* packed = &self.packed
        cdef Py_ssize_t offset = packed.size, cursor = 0, position = 0
        cdef PyObject* name
        cdef PyObject* value
        cdef bint same_names = values is not None and self.names is not None and len(values) == len(self.names)
        put_array_header(packed, FIELDS)
        put_count(packed, self.count)
        for field in arrived, dated, row, id:
            put(packed, field)
        if values is None:
            put(packed, None)
        else:
            put_array_header(packed, len(values))
            while PyDict_Next(values, &cursor, &name, &value):
                put(packed, <object>value)
                if same_names and PyList_GET_ITEM(self.names, position) != name:
                    same_names = self.names[position] == <object>name
                position += 1
        for field in prediction, label, frozen:
            put(packed, field)
        if values is None:
            put(packed, None)
        elif same_names:
            put_count(packed, self.names_offset)
        else:
            self.names, self.names_offset = list(values), offset
            put(packed, self.names)

    cdef put_id(self, id, Py_ssize_t offset):
        cdef uint8_t* record = claim(&self.index, MARK_BYTES + OFFSET_BYTES)
        write_mark(record, id)
        write_sevens(record + MARK_BYTES, offset, OFFSET_BYTES)
        if self.lowest_id is None or ranks_below(id, self.lowest_id):
            self.lowest_id = id
        if self.highest_id is None or ranks_below(self.highest_id, id):
            self.highest_id = id


def id_mark(id):
    """What to search a block's `ids` for. Another id may have the same."""
    cdef uint8_t[MARK_BYTES] mark
    write_mark(mark, id)
    return mark[:MARK_BYTES]


cdef inline int write_mark(uint8_t* to, id) except -1:
    to[0] = 0xFF
    write_sevens(to + 1, hash_text(id) >> 1, MARK_BYTES - 1)
    return 0


cdef inline void write_sevens(uint8_t* to, uint64_t bits, int size) noexcept:
    cdef int place
    for place in range(size):
        to[place] = bits >> 7 * place & 0x7F


cdef inline bint ranks_below(one, other) except -1:
    cdef Py_ssize_t size, other_size
    cdef const char* text = PyUnicode_AsUTF8AndSize(one, &size)
    cdef const char* other_text = PyUnicode_AsUTF8AndSize(other, &other_size)
    return size < other_size if size != other_size else memcmp(text, other_text, size) < 0


def id_rank(id):
    """With their length in front, ids that count up sort in their order."""
    text = id.encode()
    return len(text).to_bytes(4, "big") + text


def unpack_entries(entries):
    """Each as [place, arrived, dated, row, id, values, prediction, label, frozen], one at a time."""
    return map(NameFiller(), unpacker_at(entries, 0))


def offsets_of(id, bytes ids not None):
    """Of the entries that may have this id, oldest first."""
    cdef const uint8_t* records = ids
    cdef const uint8_t* record
    cdef uint8_t[MARK_BYTES] mark
    cdef Py_ssize_t number, offset
    cdef list offsets = []
    write_mark(mark, id)
    for number in range(len(ids) // (MARK_BYTES + OFFSET_BYTES)):
        record = records + number * (MARK_BYTES + OFFSET_BYTES)
        if memcmp(record, mark, MARK_BYTES) == 0:
            offset = record[MARK_BYTES] | record[MARK_BYTES + 1] << 7 | record[MARK_BYTES + 2] << 14
            offsets.append(offset)
    return offsets


def place_at(bytes entries not None, Py_ssize_t offset):
    """The place of an entry, without unpacking the rest."""
    head = entries[offset + 1:offset + 4]
    return int.from_bytes(head[1:] if head.startswith(b"\xcd") else head[:1], "big")


def unpack_entry(entries, offset):
    cdef list entry = next(unpacker_at(entries, offset))
    if len(entry) == FIELDS and type(entry[FIELDS - 1]) is int:
        entry[FIELDS - 1] = next(unpacker_at(entries, entry[FIELDS - 1])).pop()
    return NameFiller()(entry)


@cython.final
cdef class NameFiller:
    cdef list names

    def __call__(self, list entry not None):
        if len(entry) != FIELDS:
            raise ValueError("not an entry")
        names = entry.pop()
        if type(names) is list:
            self.names = names
        if entry[VALUES] is not None:
            entry[VALUES] = dict(zip(self.names, entry[VALUES]))
        return entry


# Packing a row with the msgpack library takes about as long as predicting it, so the usual values are packed here.

cdef inline int put(Buffer* buffer, value) except -1:
    cdef double number
    cdef float single
    cdef uint64_t bits
    cdef uint32_t single_bits
    cdef int64_t whole
    cdef int overflow = 0
    cdef Py_ssize_t size
    cdef const char* text
    if type(value) is float:
        number = PyFloat_AS_DOUBLE(value)
        single = <float>number if fabs(number) <= FLT_MAX else 0
        if single == number:
            memcpy(&single_bits, &single, 4)
            return put_tagged(buffer, 0xCA, single_bits, 4)
        memcpy(&bits, &number, 8)
        return put_tagged(buffer, 0xCB, bits, 8)
    if value is None or value is False or value is True:
        return put_tagged(buffer, 0xC0 if value is None else 0xC2 if value is False else 0xC3, 0, 0)
    if type(value) is int:
        whole = PyLong_AsLongLongAndOverflow(value, &overflow)
        if not overflow and -0x7FFFFFFF <= whole <= 0x7FFFFFFF:
            return put_count(buffer, whole) if whole >= 0 else put_tagged(buffer, 0xD2, <uint64_t>whole, 4)
    elif type(value) is str:
        text = PyUnicode_AsUTF8AndSize(value, &size)
        if size < 32:
            put_tagged(buffer, 0xA0 + size, 0, 0)
            memcpy(claim(buffer, size), text, size)
            return 0
    cdef bytes packed = pack(value)
    memcpy(claim(buffer, len(packed)), <const char*>packed, len(packed))
    return 0


cdef inline int put_array_header(Buffer* buffer, uint32_t count) except -1:
    return put_tagged(buffer, 0x90 + count, 0, 0) if count < 16 else put_tagged(buffer, 0xDD, count, 4)


cdef inline int put_count(Buffer* buffer, uint32_t count) except -1:
    if count < 0x80:
        return put_tagged(buffer, count, 0, 0)
    return put_tagged(buffer, 0xCD, count, 2) if count <= 0xFFFF else put_tagged(buffer, 0xCE, count, 4)


cdef inline int put_tagged(Buffer* buffer, uint8_t tag, uint64_t bits, int size) except -1:
    cdef uint8_t* to = claim(buffer, 1 + size)
    cdef int place
    to[0] = tag
    for place in range(size):
        to[size - place] = <uint8_t>(bits >> 8 * place)
    return 0
