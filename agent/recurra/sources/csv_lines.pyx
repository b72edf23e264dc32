"""CSV that comes a line at a time. The cells stay text, for the screen to read."""

from recurra.formats.lines import TOO_LONG


cdef class CsvLines:
    """With no `columns`, the first line is the header."""

    cdef readonly list columns
    cdef str delimiter

    def __init__(self, columns, delimiter):
        self.columns, self.delimiter = list(columns), delimiter

    def parse(self, bytes line):
        """The line's values, or None for a blank line or a header. None in place of a line is an over-long one."""
        cdef list cells = self.split(line)
        cdef Py_ssize_t place, width = len(self.columns)
        if not any(cells) or cells == self.columns:
            return None
        if not width:
            self.columns = checked_header(cells)
            return None
        if len(cells) < width or (len(cells) > width and any(cells[width:])):
            raise ValueError(f"the line has {len(cells)} cells, but there are {width} columns")
        return {self.columns[place]: cells[place] for place in range(width) if cells[place] and self.columns[place]}

    cdef list split(self, bytes line):
        if line is None:
            raise ValueError(TOO_LONG)
        cdef str text
        try:
            text = line.decode().removeprefix("\ufeff").strip("\r ")
        except UnicodeDecodeError:
            raise ValueError("the line is not UTF-8 text") from None
        if '"' not in text:
            return [cell.strip() for cell in text.split(None if self.delimiter == " " else self.delimiter)]
        import csv

        try:
            return [cell.strip() for cell in next(csv.reader([text], delimiter=self.delimiter, skipinitialspace=True))]
        except csv.Error as error:
            raise ValueError(f"the line is not valid CSV: {error}") from None


cdef list checked_header(list cells):
    from recurra.core.streams.sliding import is_number

    names = [cell for cell in cells if cell]
    if any(map(is_number, names)):
        raise ValueError("the first line has numbers, so it is not a header: set `columns`")
    if len(names) == 1 and {",", ";", "\t"} & set(names[0]):
        raise ValueError(f"the header {names[0][:60]!r} is one column: set `delimiter`")
    if len(set(names)) < len(names):
        raise ValueError("the header names a column twice: set `columns`")
    return cells
