"""Fast paths for the usual flat JSON line and the usual number. Anything else is handed back to Python."""

from cpython.unicode cimport PyUnicode_AsUTF8AndSize, PyUnicode_DecodeUTF8
from libc.math cimport isfinite
from libc.stdint cimport int64_t, uint64_t
from libc.string cimport memcmp, strncmp

cdef enum:
    MAX_DIGITS = 18  # As many as always fit an int64_t.
    MAX_EXACT_POWER = 22  # The last power of ten that a double holds exactly.
    MAX_KEPT_NAMES = 4096
    MAX_KEPT_NAME_BYTES = 255

cdef double[MAX_EXACT_POWER + 1] POWERS_OF_TEN = [float(10 ** power) for power in list(range(MAX_EXACT_POWER + 1))]

# Lines mostly repeat the names of the line before. Reusing those strings saves making and hashing them again.
cdef list recent_names = []

# Every scan below relies on the zero byte that ends a bytes object, or a string's UTF-8, to stop it.

cdef struct Decimal:
    uint64_t digits  # Valid while count <= MAX_DIGITS.
    Py_ssize_t count
    Py_ssize_t exponent
    bint negative
    bint whole  # Written with no fraction and no exponent.


cdef inline bint is_digit(char letter) noexcept:
    return c"0" <= letter <= c"9"


cdef inline const char* scan_digits(const char* at, Decimal* number) noexcept:
    """Returns the end of one or more digits, or NULL."""
    if not is_digit(at[0]):
        return NULL
    while is_digit(at[0]):
        number.digits = number.digits * 10 + <uint64_t>(at[0] - c"0")
        number.count += 1
        at += 1
    return at


cdef inline const char* scan_decimal(const char* at, char mark, Decimal* number) noexcept:
    """Returns the end of a number such as -12.5e3, or NULL."""
    cdef Py_ssize_t before
    cdef Decimal power = Decimal(0, 0, 0, False, True)
    number[0] = Decimal(0, 0, 0, at[0] == c"-", True)
    at = scan_digits(at + number.negative, number)
    if at != NULL and at[0] == mark:
        before = number.count
        at = scan_digits(at + 1, number)
        number.exponent = before - number.count
        number.whole = False
    if at != NULL and (at[0] == c"e" or at[0] == c"E"):
        power.negative = at[1] == c"-"
        at = scan_digits(at + 1 + (power.negative or at[1] == c"+"), &power)
        if power.count > 4:
            return NULL
        number.exponent += -<Py_ssize_t>power.digits if power.negative else <Py_ssize_t>power.digits
        number.whole = False
    return at


cdef inline double to_double(const Decimal* number, const char* start, const char* end) except? -1:
    """Equals float() of the text: when the digits and the power are both exact, one operation rounds correctly."""
    cdef double value
    if (
        number.count > MAX_DIGITS
        or number.digits >> 53
        or not -MAX_EXACT_POWER <= number.exponent <= MAX_EXACT_POWER
    ):
        return float(start[:end - start].replace(b",", b"."))
    value = <double><int64_t>number.digits
    if number.exponent < 0:
        value /= POWERS_OF_TEN[-number.exponent]
    else:
        value *= POWERS_OF_TEN[number.exponent]
    return -value if number.negative else value


cdef inline const char* skip_spaces(const char* at) noexcept:
    while at[0] == c" " or at[0] == c"\t" or at[0] == c"\r" or at[0] == c"\n":
        at += 1
    return at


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


cdef inline str name_at(Py_ssize_t position, const char* start, Py_ssize_t size):
    cdef Py_ssize_t kept_size
    cdef const char* kept
    if position < len(recent_names):
        kept = PyUnicode_AsUTF8AndSize(recent_names[position], &kept_size)
        if kept_size == size and memcmp(kept, start, size) == 0:
            return <str>recent_names[position]
    name = PyUnicode_DecodeUTF8(start, size, NULL).strip()
    if size <= MAX_KEPT_NAME_BYTES and position < MAX_KEPT_NAMES:
        recent_names[position:position + 1] = [name]
    return name


cdef inline const char* scan_value(const char* at, dict row, str name) except? NULL:
    """Stores one plain JSON value and returns its end, or NULL."""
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
        row[name] = -<int64_t>number.digits if number.negative else <int64_t>number.digits
        return end if number.count <= MAX_DIGITS else NULL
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
    return NULL


def scan_flat_object(bytes line not None):
    """Returns a valid, flat JSON object that has no escapes and no repeated name. Otherwise None."""
    cdef const char* start = line
    cdef const char* at = skip_spaces(start)
    cdef const char* end
    cdef Py_ssize_t count = 0
    cdef dict row = {}
    if at[0] != c"{":
        return None
    try:
        while count == 0 or at[0] == c",":
            at = skip_spaces(at + 1)
            end = closing_quote(at)
            if end == NULL:
                return None
            name = name_at(count, at + 1, end - at - 1)
            at = skip_spaces(end + 1)
            if at[0] != c":":
                return None
            at = scan_value(skip_spaces(at + 1), row, name)
            if at == NULL:
                return None
            at = skip_spaces(at)
            count += 1
    except UnicodeDecodeError:
        return None
    if at[0] != c"}" or skip_spaces(at + 1) != start + len(line) or len(row) != count:
        return None
    return row


cdef inline bint is_only_unit(const char* start, const char* end, bytes unit):
    return start == end or (end - start == len(unit) and memcmp(start, <const char*>unit, end - start) == 0)


def scan_cells(list cells not None, list columns not None, frozenset sentinels not None):
    """Returns a row's features. `columns` has one entry a cell: None to skip it, or (name, mark, unit, read).

    A plain number, bare or followed by the unit (UTF-8), is converted here, unless the code of the decimal mark is 0.
    Any other cell goes to read(cell).
    Cells that are empty, sentinels or read as None are left out.
    """
    cdef dict features = {}
    cdef tuple column
    cdef Decimal number
    cdef Py_ssize_t index, size
    cdef const char* start
    cdef const char* end
    cdef char mark
    cdef bint has_sentinels = len(sentinels) > 0
    for index in range(min(len(cells), len(columns))):
        column = columns[index]
        if column is None:
            continue
        start = PyUnicode_AsUTF8AndSize(cells[index], &size)
        if size == 0:
            continue
        mark = column[1]
        end = scan_decimal(skip_spaces(start), mark, &number) if mark else NULL
        if end != NULL and is_only_unit(skip_spaces(end), start + size, column[2]):
            value = to_double(&number, skip_spaces(start), end)
        else:
            value = column[3](cells[index])
        if value is not None and not (has_sentinels and value in sentinels):
            features[column[0]] = value
    return features
