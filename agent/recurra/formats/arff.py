"""ARFF, the format of Weka and MOA, with dense and sparse rows."""

import re
from collections.abc import Iterator

from recurra.formats.source import ENCODING_HINT, UNREADABLE, FileError, Line, LinesAhead, Reject, is_undecoded

_QUOTED = r"""'(?:[^'\\]|\\.)*'|"(?:[^"\\]|\\.)*\""""
_ATTRIBUTE = rf"(?i)@attribute\s+({_QUOTED}|[^\s{{]+)\s*(\S.*)"
_CELL = rf"\s*+((?:\d+\s+)?(?:{_QUOTED})|[^,%]*+)\s*+(,|%|$)"


def is_arff(sample: list[Line]) -> bool:
    first = next((text for _, text in sample if not text.lstrip().startswith("%")), "")
    return first.lstrip().lower().startswith(("@relation", "@attribute"))


class ArffTable:
    """Reads `lines` up to and including @data."""

    separator = ","
    special_characters = "'%{}\\"
    suspect_first_cells: frozenset[str] = frozenset()
    last_heading = 0

    def __init__(self, lines: Iterator[Line]) -> None:
        self.names: list[str] = []
        self._zeros: list[str] = []  # What a sparse row means by leaving a cell out.
        for number, text in lines:
            text = text.strip()
            if text.lower().startswith("@data") and self.names:
                return
            if not text.lower().startswith("@attribute"):
                continue
            if is_undecoded(text):
                raise FileError(f"line {number} is not readable text: {ENCODING_HINT}")
            attribute = re.match(_ATTRIBUTE, text)
            if not attribute or attribute[2].lower().startswith("relational"):
                raise FileError(f"line {number}: an attribute needs a name and a numeric, nominal, string or date type")
            name, kind = attribute.groups()
            self.names.append(_unquote(name).strip())
            if kind.startswith("{"):
                self._zeros.append(_unquote(_split(kind[1:].rpartition("}")[0])[0]))
            else:
                self._zeros.append("" if kind.lower().startswith(("string", "date")) else "0")
        raise FileError("the ARFF file needs @attribute lines and then a @data line")

    def cells(self, line: Line, following: LinesAhead, reject: Reject) -> list[str] | None:
        """One cell for each of `names`, or None if the line is no row."""
        text = line[1].strip()
        try:
            return None if text.startswith("%") else self._cells(text)
        except ValueError as error:
            reject(line[0], str(error))
            return None

    def _cells(self, text: str) -> list[str]:
        if is_undecoded(text):
            raise ValueError(UNREADABLE)
        if text.endswith("}"):
            text = re.sub(r",\s*\{[\d.]+\}$", "", text)  # A row's weight.
        if text.startswith("{"):
            return self._sparse_cells(text)
        plain = not ("'" in text or '"' in text or "%" in text)
        cells = text.split(",") if plain else [_unquote(cell) for cell in _split(text)]
        if len(cells) == len(self.names) + 1 and not cells[-1]:  # MOA ends each row with a comma.
            cells.pop()
        if len(cells) != len(self.names):
            raise ValueError(f"the header has {len(self.names)} attributes, but the line has {len(cells)}")
        return cells

    def _sparse_cells(self, text: str) -> list[str]:
        inside, brace, _ = text[1:].rpartition("}")
        if not brace:
            raise ValueError("the sparse row is cut off")
        cells = self._zeros.copy()
        for pair in filter(None, _split(inside)):
            index, *value = pair.split(maxsplit=1)
            if not (value and index.isdecimal() and int(index) < len(cells)):
                raise ValueError(f"{pair[:40]!r} is not an attribute's index and a value")
            cells[int(index)] = _unquote(value[0])
        return cells


def _split(text: str) -> list[str]:
    cells = []
    for cell in re.finditer(_CELL, text):
        cells.append(cell[1].strip())
        if cell[2] != ",":
            break
    return cells


def _unquote(cell: str) -> str:
    if len(cell) < 2 or cell[0] not in "'\"" or cell[-1] != cell[0]:
        return cell
    return re.sub(r"\\(.)", lambda escape: {"n": "\n", "r": "\r", "t": "\t"}.get(escape[1], escape[1]), cell[1:-1])
