"""msgpack, set up so that whatever JSON can hold can be stored."""

import zlib
from collections.abc import Iterator
from io import BytesIO
from typing import Any

import msgpack

# An integer beyond 64 bits is stored as its text, which names the same value, id or label.
pack = msgpack.Packer(default=str).pack


def pack_large(value: object) -> bytes:
    """`pack` would keep a buffer of this size for good."""
    return msgpack.packb(value, default=str)


def compress(data: bytes | bytearray, level: int = 1) -> bytes:
    """With a checksum, which SQLite lacks; level 0 adds only that. It needs a third of zlib's usual memory."""
    compressor = zlib.compressobj(level, zlib.DEFLATED, 12, 7)
    return compressor.compress(data) + compressor.flush()


def unpack(data: bytes) -> Any:
    return msgpack.unpackb(data)


def unpacker_at(data: bytes, offset: int) -> Iterator[Any]:
    """The values that follow one another from an offset."""
    file = BytesIO(data)
    file.seek(offset)
    return msgpack.Unpacker(file, read_size=min(1024, len(data)), max_buffer_size=len(data))
