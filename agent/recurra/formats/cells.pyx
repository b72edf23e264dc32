"""Turns a table's cells into a row. Plain lines and plain numbers are read here; the rest is handed back to Python."""

cimport cython
from cpython.mem cimport PyMem_Calloc, PyMem_Free
from cpython.unicode cimport PyUnicode_AsUTF8AndSize, PyUnicode_DecodeUTF8
from libc.string cimport memcmp

from recurra.formats.decimals cimport Decimal, is_digit, scan_decimal, skip_spaces, to_double


cdef struct Cell:
    const char* start
    Py_ssize_t size


@cython.final
cdef class Feature:
    cdef Py_ssize_t position
    cdef object name
    cdef char mark  # 0 if no cell is a plain number
    cdef bytes unit
    cdef object read


@cython.final
cdef class CellReader:
    """Gives rows as a Recording yields them, from lines of `width` cells.

    A line is plain unless it has one of the `special` characters, or one of the `suspect_first_cells`.
    """

    cdef Py_ssize_t width
    cdef Cell* cells  # of the current line, with room for an empty one at its end
    cdef char separator
    cdef bint[256] ends_cell
    cdef frozenset suspect_first_cells
    cdef frozenset sentinels
    cdef list features
    cdef dict blank  # a row with every feature: a copy of it need not grow
    cdef Py_ssize_t label_position
    cdef object read_label
    cdef list time_positions
    cdef object read_time

    def __cinit__(self, width, sentinels, separator, special, suspect_first_cells):
        self.cells = <Cell*>PyMem_Calloc(width + 1, sizeof(Cell))
        if self.cells == NULL:
            raise MemoryError
        self.width, self.separator = width, ord(separator)
        self.sentinels, self.suspect_first_cells = sentinels, suspect_first_cells
        for code in f'{separator}{special}"\n\0'.encode():
            self.ends_cell[code] = True
        self.features, self.blank = [], {}

    def __dealloc__(self):
        PyMem_Free(self.cells)

    def add_feature(self, Py_ssize_t position, name, str mark, str unit, read):
        """With a decimal mark, a plain number is converted here, bare or with the unit. Other cells go to `read`."""
        cdef Feature feature = Feature()
        feature.position, feature.name, feature.read = self.checked(position), name, read
        feature.mark, feature.unit = ord(mark or "\0"), unit.encode()
        self.features.append(feature)
        self.blank[name] = None

    def set_label(self, Py_ssize_t position, read):
        self.label_position, self.read_label = self.checked(position), read

    def set_time(self, list positions, read):
        self.time_positions, self.read_time = [self.checked(position) for position in positions], read

    def row_of_line(self, number, str text not None):
        """None unless the line is plain."""
        cdef Py_ssize_t size
        cdef const char* start
        try:
            start = PyUnicode_AsUTF8AndSize(text, &size)
        except UnicodeEncodeError:
            return None
        if size != len(text):
            from unicodedata import is_normalized

            if not is_normalized("NFC", text):
                return None
        if not self.split(start, start + size):
            return None
        # "$" sorts just after a space and the "#" of a comment.
        if not self.cells[0].size or not c"$" <= <unsigned char>self.cells[0].start[0] < 128:
            return None
        return None if self.text_of(0) in self.suspect_first_cells else self.row(number)

    def row_of_cells(self, number, list cells not None):
        cdef Py_ssize_t position
        self.checked(len(cells) - 1)
        for position in range(self.width):
            cell = cells[position] if position < len(cells) else ""
            self.cells[position].start = PyUnicode_AsUTF8AndSize(cell, &self.cells[position].size)
        return self.row(number)

    cdef Py_ssize_t checked(self, Py_ssize_t position) except -1:
        if not 0 <= position < self.width:
            raise IndexError(position)
        return position

    cdef bint split(self, const char* at, const char* end) noexcept:
        cdef Py_ssize_t count
        cdef Cell* cell
        cdef bint quoted
        for count in range(1, self.width + 2):
            cell = self.cells + count - 1
            quoted = at[0] == c'"'
            at = cell.start = at + quoted
            while not self.ends_cell[<unsigned char>at[0]] or (quoted and at[0] == self.separator):
                at += 1
            cell.size = at - cell.start
            if quoted and at[0] != c'"':
                return False
            at += quoted
            if at[0] != self.separator:
                return at + (at[0] == c"\n") == end and (count == self.width or (count > self.width and not cell.size))
            at += 1
        return False

    cdef inline str text_of(self, Py_ssize_t position):
        return PyUnicode_DecodeUTF8(self.cells[position].start, self.cells[position].size, NULL)

    cdef tuple row(self, number):
        cdef dict values = self.blank.copy()
        cdef Feature feature
        cdef bint has_sentinels = len(self.sentinels) > 0
        for each in self.features:
            feature = <Feature>each
            value = None
            if self.cells[feature.position].size:
                value = number_in(self.cells[feature.position], feature.mark, feature.unit) if feature.mark else None
                if value is None:
                    value = feature.read(self.text_of(feature.position))
            if value is None or (has_sentinels and value in self.sentinels):
                del values[feature.name]
            else:
                values[feature.name] = value
        label = None if self.read_label is None else self.read_label(self.text_of(self.label_position))
        if self.read_time is None:
            return number, values, label, None
        return number, values, label, self.read_time([self.text_of(position) for position in self.time_positions])


cdef inline number_in(Cell cell, char mark, bytes unit):
    """The cell may be followed by the rest of its line, so a scan that runs past its end has failed."""
    cdef Decimal number
    cdef const char* start = skip_spaces(cell.start)
    cdef const char* limit = cell.start + cell.size
    cdef const char* end = scan_decimal(start, mark, &number)
    cdef const char* rest = end
    if end == NULL or end > limit:
        return None
    while rest < limit and rest[0] == c" ":
        rest += 1
    if rest == limit or (limit - rest == len(unit) and memcmp(rest, <const char*>unit, limit - rest) == 0):
        return to_double(&number, start, end)
    return None


cpdef plain_number(str cell, str mark):
    """The value of a cell such as -12.5e3, or None."""
    cdef Cell text
    text.start = PyUnicode_AsUTF8AndSize(cell, &text.size)
    return number_in(text, c"," if mark == "," else c".", b"")


def plain_numbers(list cells not None, str mark not None):
    """None unless all of the cells are plain numbers."""
    cdef list values = []
    for cell in cells:
        value = plain_number(cell, mark)
        if value is None:
            return None
        values.append(value)
    return values


def spelt_alike(cells):
    """Groups plain numbers that differ only in their digits, under the first of them. Other cells stay apart.

    A leading zero is no mere digit: 0.123 cannot have a thousands separator, and 1.123 can.
    """
    cdef dict groups = {}, by_spelling = {}
    cdef const char* start
    cdef Py_ssize_t index, size
    cdef char[32] spelling
    cdef Decimal number
    for cell in cells:
        start = PyUnicode_AsUTF8AndSize(cell, &size)
        key = cell
        # An exponent's digits decide whether a number overflows.
        if size <= <Py_ssize_t>sizeof(spelling) and "e" not in <str>cell and "E" not in <str>cell and (
            scan_decimal(start, c".", &number) == start + size or scan_decimal(start, c",", &number) == start + size
        ):
            for index in range(size):
                spelling[index] = c"1" if is_digit(start[index]) else start[index]
            if start[number.negative] == c"0":
                spelling[number.negative] = c"0"
            key = spelling[:size]
        group = by_spelling.get(key)
        if group is None:
            groups[cell] = by_spelling[key] = [cell]
        else:
            (<list>group).append(cell)
    return groups
