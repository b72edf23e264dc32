"""One line of JSON to one flat row."""

from math import isfinite

from recurra.formats.lines import TOO_LONG
from recurra.formats.plain_json import scan_object

SINGLE_VALUED = ("id", "label")
MAX_DEPTH = 16
MAX_NAME_LENGTH = 255  # Of a nested name: without a limit, one long key above a long array would fill the memory.
TOO_DEEP = f"the line is nested more than {MAX_DEPTH} deep"


class BadLine(ValueError):
    """A line that gives no row. The message is the reason."""


def parse_line(line: bytes | None, whole: tuple[str, ...] = SINGLE_VALUED) -> dict[str, object] | None:
    """Returns the line's object as a flat dict with trimmed names, or None for a blank line.

    Nested values get names such as "a.b" and "a.0". Those under a name in `whole` stay a list or a dict, for the caller
    to refuse. NaN, Infinity and numbers too large for a float become None. None in place of a line is an over-long one.

    >>> parse_line(b'{"id": 17, "accel": [0.1, 9.8], "door": {"open": true}}')
    {'id': 17, 'accel.0': 0.1, 'accel.1': 9.8, 'door.open': True}
    """
    if line is None:
        raise BadLine(TOO_LONG)
    return scan_object(line, whole) or _parse_any(line, whole)


def gather_words(row: dict[str, object], name: str) -> None:
    """Make text of a list of words, or an object of word counts, that was flattened: "note.0": "leak", "note.leak": 2.

    As text, its words are the same as those of a sentence. The learner would take a list's items as they are spelt.
    """
    prefix = f"{name}."
    parts = [(key.removeprefix(prefix), row.pop(key)) for key in list(row) if key.startswith(prefix)]
    if parts:
        row[name] = " ".join([value if isinstance(value, str) else word for word, value in parts if value])


def _parse_any(line: bytes, whole: tuple[str, ...]) -> dict[str, object] | None:
    import json  # Flat lines never need it, and it is slow to import.

    try:
        text = line.decode("utf-8-sig").strip()
    except UnicodeDecodeError:
        raise BadLine("the line is not UTF-8 text") from None
    if not text:
        return None
    try:
        # Objects arrive as tuples of pairs, which keeps a repeated name in sight.
        members = json.loads(
            text, object_pairs_hook=tuple, parse_int=_integer, parse_float=_finite, parse_constant=_finite
        )
    except RecursionError:
        raise BadLine(TOO_DEEP) from None
    except json.JSONDecodeError as error:
        if error.pos >= len(text) or error.msg.startswith("Unterminated"):
            raise BadLine("the line is not valid JSON: it is cut off") from None
        raise BadLine(f"the line is not valid JSON: {error.msg.removesuffix(' at')} at column {error.colno}") from None
    if not isinstance(members, tuple):
        raise BadLine('the line is not a JSON object, such as {"co2": 612}')
    row: dict[str, object] = {}
    for key, value in members:
        name = key.strip()
        if name in whole and isinstance(value, tuple | list):
            _put(row, name, dict(value) if isinstance(value, tuple) else value)
        else:
            _flatten(row, name, value, depth=1)
    if "\\u" in text:
        _refuse_surrogates(row)
    return row


def _flatten(row: dict[str, object], name: str, value: object, depth: int) -> None:
    if not isinstance(value, tuple | list):
        _put(row, name, value)
        return
    if depth >= MAX_DEPTH:
        raise BadLine(TOO_DEEP)
    if len(name) > MAX_NAME_LENGTH:
        raise BadLine(f"a name is longer than {MAX_NAME_LENGTH} characters")
    for key, inner in value if isinstance(value, tuple) else enumerate(value):
        _flatten(row, f"{name}.{str(key).strip()}", inner, depth + 1)


def _put(row: dict[str, object], name: str, value: object) -> None:
    if name in row:
        raise BadLine(f"the name {name[:60]!r} is given twice")
    row[name] = value


def _refuse_surrogates(row: dict[str, object]) -> None:
    """JSON can spell half a character, which could be neither stored nor printed later."""
    try:
        "".join([*row, *(value for value in row.values() if isinstance(value, str))]).encode()
    except UnicodeEncodeError:
        raise BadLine("the line has a \\u escape that is half a character (a lone surrogate)") from None


def _finite(digits: str) -> float | None:
    number = float(digits)
    return number if isfinite(number) else None


def _integer(digits: str) -> int | None:
    return None if _finite(digits) is None else int(digits)
