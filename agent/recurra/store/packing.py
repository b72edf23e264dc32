"""msgpack, set up so that whatever JSON can hold can be stored."""

from collections.abc import Iterator
from typing import Any

import msgpack

# An integer beyond 64 bits is stored as its text, which names the same value, id or label.
pack = msgpack.Packer(default=str).pack


def unpack(data: bytes) -> Any:
    return msgpack.unpackb(data)


def unpack_each(data: bytes) -> Iterator[Any]:
    unpacker = msgpack.Unpacker(read_size=len(data), max_buffer_size=len(data))
    unpacker.feed(data)
    return unpacker
