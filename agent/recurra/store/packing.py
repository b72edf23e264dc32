"""msgpack, set up so that whatever JSON can hold can be stored."""

import zlib
from collections.abc import Iterator
from typing import Any

import msgpack

# An integer beyond 64 bits is stored as its text, which names the same value, id or label.
pack = msgpack.Packer(default=str).pack


def compress(data: bytes | bytearray) -> bytes:
    """With a checksum, which SQLite lacks. The small window and table need an eighth of zlib's usual memory."""
    compressor = zlib.compressobj(1, zlib.DEFLATED, 12, 5)
    return compressor.compress(data) + compressor.flush()


def unpack(data: bytes) -> Any:
    return msgpack.unpackb(data)


def unpack_each(data: bytes) -> Iterator[Any]:
    unpacker = msgpack.Unpacker(read_size=len(data), max_buffer_size=len(data))
    unpacker.feed(data)
    return unpacker
