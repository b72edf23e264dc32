"""The envelope of all that a model writes: one msgpack array of [format, version, CRC-32 of the rest, content]."""

from __future__ import annotations

from binascii import crc32
from contextlib import contextmanager

import msgpack

from recurra.errors import StateError

TYPE_CHECKING = False
if TYPE_CHECKING:
    from collections.abc import Iterator
    from typing import Any

HEADER_BYTES = 64
MAX_ENTRIES = 1024  # in one array or map


class Envelope:
    def __init__(self, tag: str, version: int, noun: str) -> None:
        self.signature = b"\x94" + msgpack.packb(tag)
        self.version = version
        self.noun = noun

    def seal(self, content: dict[str, Any]) -> bytes:
        return b"".join(self.pieces(content))

    def pieces(self, content: dict[str, Any]) -> list[bytes | memoryview]:
        pieces = list(pack_in_pieces(content, msgpack.Packer()))
        checksum = 0
        for piece in pieces:
            checksum = crc32(piece, checksum)
        return [self.signature, msgpack.packb(self.version), msgpack.packb(checksum), *pieces]

    @contextmanager
    def opened(self, data: bytes) -> Iterator[Any]:
        """The content. Whatever it lacks or gets wrong inside the block is reported as damage."""
        content = self.unseal(data)
        try:
            yield content
        except KeyError as error:
            raise StateError(f"the {self.noun} is damaged: it lacks {error}") from None
        except (ValueError, TypeError, OverflowError) as error:
            raise StateError(f"the {self.noun} is damaged: {error}") from None

    def unseal(self, data: bytes) -> Any:
        if not self.signature.startswith(bytes(data[: len(self.signature)])):
            raise StateError(f"this is not a Recurra {self.noun}")
        rest = memoryview(data)[len(self.signature) :]
        header = msgpack.Unpacker(max_buffer_size=HEADER_BYTES)
        header.feed(rest[:HEADER_BYTES])
        try:
            version, checksum = header.unpack(), header.unpack()
            if version != self.version:
                raise StateError(f"the {self.noun} has format version {version!r}; this release reads {self.version}")
            if crc32(content := rest[header.tell() :]) != checksum:
                raise StateError(f"the {self.noun} is cut short or damaged: its checksum is wrong")
            return msgpack.unpackb(content, max_array_len=MAX_ENTRIES, max_map_len=MAX_ENTRIES)
        except StateError:
            raise
        except (ValueError, msgpack.UnpackException):
            raise StateError(f"the {self.noun} is cut short or damaged") from None


def pack_in_pieces(value: object, packer: msgpack.Packer) -> Iterator[bytes | memoryview]:
    """Tables pass through as views, so that a save need not copy the model."""
    if isinstance(value, dict):
        yield packer.pack_map_header(len(value))
        for key, item in value.items():
            yield packer.pack(key)
            yield from pack_in_pieces(item, packer)
    elif isinstance(value, memoryview) and len(value) > 255:
        yield b"\xc6" + len(value).to_bytes(4)  # msgpack's "bin 32"
        yield value
    else:
        yield packer.pack(value)


SAVED_MODEL = Envelope("recurra-model", 1, "saved model")
PARKED_CONCEPTS = Envelope("recurra-parked", 1, "set of parked concepts")
SUMMARY = Envelope("recurra-summary", 1, "summary")
