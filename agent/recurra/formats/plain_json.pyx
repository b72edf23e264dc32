"""The fast path for the usual JSON line. It declines whatever is odd or wrong, and json_lines.py then reads that."""

from cpython.unicode cimport PyUnicode_AsUTF8AndSize, PyUnicode_DecodeUTF8
from libc.math cimport isfinite
from libc.stdint cimport int64_t
from libc.string cimport memcmp, memcpy, strncmp

from recurra.formats.decimals cimport MAX_DIGITS, Decimal, is_digit, scan_decimal, skip_spaces, to_double


cdef enum:
    MAX_NAME_BYTES = 255
    MAX_KEPT_NAMES = 16384
    MAX_PLAIN_DEPTH = 8


cdef struct Place:
    char[MAX_NAME_BYTES + 16] name  # of the value being read, with room for one more index
    Py_ssize_t count  # of the values so far
    int depth


# Lines mostly repeat the names of the line before, or of the one before that when rows and labels take turns. The same
# string objects need no making and hashing, and the learner knows their columns.
cdef list latest_names = []
cdef list earlier_names = []


def scan_object(bytes line not None, tuple whole not None):
    """Returns a valid JSON object as a flat dict, or None. It declines escapes, and nesting under a name in `whole`."""
    cdef const char* start = line
    cdef const char* at = skip_spaces(start)
    cdef dict row = {}
    cdef Place place
    place.count = place.depth = 0
    if at[0] != c"{":
        return None
    try:
        at = scan_members(at, row, &place, 0, whole)
    except UnicodeDecodeError:
        return None
    return row if at != NULL and skip_spaces(at) == start + len(line) and len(row) == place.count else None


cdef const char* scan_members(const char* at, dict row, Place* place, Py_ssize_t prefix, tuple whole) except? NULL:
    """Stores what an object or an array holds, under names that continue `place.name[:prefix]`."""
    cdef char closing = c"}" if at[0] == c"{" else c"]"
    cdef const char* end
    cdef Py_ssize_t size, index = 0
    while index == 0 or at[0] == c",":
        at = skip_spaces(at + 1)
        if closing == c"]":
            size = prefix + write_index(place.name + prefix, index)
        else:
            end = closing_quote(at)
            if end == NULL or prefix + (end - at - 1) > MAX_NAME_BYTES or not is_trimmed(at + 1, end - at - 1):
                return NULL
            memcpy(place.name + prefix, at + 1, end - at - 1)
            size = prefix + (end - at - 1)
            at = skip_spaces(end + 1)
            if at[0] != c":":
                return NULL
            at = skip_spaces(at + 1)
        if at[0] != c"{" and at[0] != c"[":
            at = scan_value(at, row, name_at(place.count, place.name, size))
            place.count += 1
        elif place.depth == MAX_PLAIN_DEPTH or size >= MAX_NAME_BYTES:
            return NULL
        elif prefix == 0 and PyUnicode_DecodeUTF8(place.name, size, NULL) in whole:
            return NULL
        else:
            place.name[size] = c"."
            place.depth += 1
            at = scan_members(at, row, place, size + 1, whole)
            place.depth -= 1
        if at == NULL:
            return NULL
        at = skip_spaces(at)
        index += 1
    return at + 1 if at[0] == closing else NULL


cdef inline const char* scan_value(const char* at, dict row, str name) except? NULL:
    """Stores one plain value and returns its end, or NULL."""
    cdef Decimal number
    cdef double value
    cdef const char* first_digit = at + (at[0] == c"-")
    cdef const char* end = scan_decimal(at, c".", &number)
    if end != NULL:
        if first_digit[0] == c"0" and is_digit(first_digit[1]):
            return NULL
        if not number.whole:
            value = to_double(&number, at, end)
            row[name] = value
            return end if isfinite(value) else NULL
        if number.count > MAX_DIGITS:
            return NULL
        row[name] = -<int64_t>number.digits if number.negative else <int64_t>number.digits
        return end
    end = closing_quote(at)
    if end != NULL:
        row[name] = PyUnicode_DecodeUTF8(at + 1, end - at - 1, NULL)
        return end + 1
    if strncmp(at, b"true", 4) == 0:
        row[name] = True
        return at + 4
    if strncmp(at, b"false", 5) == 0:
        row[name] = False
        return at + 5
    if strncmp(at, b"null", 4) == 0:
        row[name] = None
        return at + 4
    if strncmp(at, b"NaN", 3) == 0:
        row[name] = None
        return at + 3
    return NULL


cdef inline const char* closing_quote(const char* at) noexcept:
    """Returns the end of a string that has no escapes, or NULL."""
    if at[0] != c'"':
        return NULL
    at += 1
    while at[0] != c'"':
        if <unsigned char>at[0] < 32 or at[0] == c"\\":
            return NULL
        at += 1
    return at


cdef inline bint is_trimmed(const char* start, Py_ssize_t size) except -1:
    if 32 < <unsigned char>start[0] < 128 and 32 < <unsigned char>start[size - 1] < 128:
        return True
    key = PyUnicode_DecodeUTF8(start, size, NULL)
    return key == key.strip()


cdef inline Py_ssize_t write_index(char* to, Py_ssize_t index) noexcept:
    cdef Py_ssize_t before = write_index(to, index // 10) if index >= 10 else 0
    to[before] = c"0" + index % 10
    return before + 1


cdef inline bint spells(name, const char* start, Py_ssize_t size) except -1:
    cdef Py_ssize_t its_size
    cdef const char* text = PyUnicode_AsUTF8AndSize(name, &its_size)
    return its_size == size and memcmp(text, start, size) == 0


cdef inline str name_at(Py_ssize_t position, const char* start, Py_ssize_t size):
    if position >= len(latest_names):
        name = PyUnicode_DecodeUTF8(start, size, NULL)
        if position < MAX_KEPT_NAMES:
            latest_names.append(name)
            earlier_names.append(name)
        return name
    name = latest_names[position]
    if not spells(name, start, size):
        name = earlier_names[position]
        if not spells(name, start, size):
            name = PyUnicode_DecodeUTF8(start, size, NULL)
        earlier_names[position], latest_names[position] = latest_names[position], name
    return <str>name
