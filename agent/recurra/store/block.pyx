"""The format of one block of the history.

Its `entries` are msgpack arrays: [place, arrived, dated, row, id, values, prediction, label, frozen, names].
Rows mostly have the names of the row before, so `names` may be the offset of an earlier entry that lists them.
Its `ids` have a record for each entry with an id: 0xFF, the id, 0xFE, and the entry's offset in three bytes of seven
bits. Neither 0xFF nor 0xFE occurs in UTF-8, so a search for the two with an id between them finds only that id.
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

from recurra.support.buffer cimport Buffer, claim, contents, release

from recurra.store.packing import pack, unpacker_at


cdef enum:
    FULL_SIZE = 1 << 16
    OFFSET_BYTES = 3
    FIELDS = 10
    VALUES = 5  # their place in an entry


cdef struct Span:  # of an id, within `ids`
    Py_ssize_t start
    Py_ssize_t size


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
    cdef Span lowest_id, highest_id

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
        ranks = (self.rank_of(self.lowest_id), self.rank_of(self.highest_id)) if self.index.size else (None, None)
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
        cdef Span span = Span(self.index.size + 1, 0)
        cdef const char* text = PyUnicode_AsUTF8AndSize(id, &span.size)
        cdef uint8_t* record = claim(&self.index, span.size + 2 + OFFSET_BYTES)
        cdef int place
        record[0], record[span.size + 1] = 0xFF, 0xFE
        memcpy(record + 1, text, span.size)
        for place in range(OFFSET_BYTES):
            record[span.size + 2 + place] = offset >> 7 * place & 0x7F
        if span.start == 1 or self.ranks_below(span, self.lowest_id):
            self.lowest_id = span
        if span.start == 1 or self.ranks_below(self.highest_id, span):
            self.highest_id = span

    cdef bint ranks_below(self, Span one, Span other) noexcept:
        if one.size != other.size:
            return one.size < other.size
        return memcmp(self.index.data + one.start, self.index.data + other.start, one.size) < 0

    cdef rank_of(self, Span span):
        return id_rank(self.index.data[span.start:span.start + span.size].decode())


def id_mark(id):
    """What to search a block's `ids` for."""
    return b"\xff" + id.encode() + b"\xfe"


def id_rank(id):
    """With their length in front, ids that count up sort in their order."""
    text = id.encode()
    return len(text).to_bytes(4, "big") + text


def unpack_entries(entries):
    """Each as [place, arrived, dated, row, id, values, prediction, label, frozen], one at a time."""
    return map(NameFiller(), unpacker_at(entries, 0))


def offset_after(ids, mark_end):
    """The offset of the entry whose `id_mark` ends at this position."""
    record = ids[mark_end:mark_end + OFFSET_BYTES]
    return sum([bits << 7 * place for place, bits in enumerate(record)])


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
