"""As much of msgpack as frames and summaries need. MicroPython has none."""

import struct

TYPE_CHECKING = False
if TYPE_CHECKING:
    from typing import Any

_NUMBERS = "fdBHIQbhiq"  # from tag 0xCA
_CONSTANTS = {0xC0: None, 0xC2: False, 0xC3: True}
# For the tags that a length follows: its format, and the kind.
_SIZED = {0xC4: "Bb", 0xC5: "Hb", 0xC6: "Ib", 0xD9: "Bs", 0xDA: "Hs", 0xDC: "Ha", 0xDE: "Hm"}


def pack(value: Any) -> bytes:
    """Integers must not be negative."""
    if value is None:
        return b"\xc0"
    if isinstance(value, int):
        if value < 128:
            return bytes((value,))
        return struct.pack(">BI", 0xCE, value) if value >> 32 == 0 else struct.pack(">BQ", 0xCF, value)
    if isinstance(value, float):
        return struct.pack(">Bf", 0xCA, value)
    if isinstance(value, list):
        return struct.pack(">BH", 0xDC, len(value)) + b"".join([pack(item) for item in value])
    tag, data = (0xDA, value.encode()) if isinstance(value, str) else (0xC5, bytes(value))
    return struct.pack(">BH", tag, len(data)) + data


def unpack(data: Any) -> Any:
    """Binary values are views of `data`, so a summary is never copied."""
    return _read(memoryview(data), 0)[0]


def _number(data: memoryview, at: int, code: str) -> tuple[Any, int]:
    return struct.unpack_from(">" + code, data, at)[0], at + struct.calcsize(">" + code)


def _read(data: memoryview, at: int) -> tuple[Any, int]:
    tag, at = _number(data, at, "B")
    if tag < 0x80 or tag >= 0xE0:
        return (tag if tag < 0x80 else tag - 256), at
    if tag in _CONSTANTS:
        return _CONSTANTS[tag], at
    if 0xCA <= tag <= 0xD3:
        return _number(data, at, _NUMBERS[tag - 0xCA])
    if tag < 0xC0:
        kind, size = "mass"[tag >> 4 & 3], tag & (15 if tag < 0xA0 else 31)
    elif tag in _SIZED:
        kind = _SIZED[tag][1]
        size, at = _number(data, at, _SIZED[tag][0])
    else:
        raise ValueError("not msgpack")
    if kind in "bs":
        if at + size > len(data):
            raise ValueError("cut short")
        view = data[at : at + size]
        return (view if kind == "b" else bytes(view).decode()), at + size
    items = []
    for _ in range(size * 2 if kind == "m" else size):
        item, at = _read(data, at)
        items.append(item)
    return (dict(zip(items[::2], items[1::2])) if kind == "m" else items), at
