"""The envelope of all that a model writes: one msgpack array of [format, version, CRC-32 of the rest, content]."""

from __future__ import annotations

from binascii import crc32
from contextlib import contextmanager

import msgpack

from recurra.errors import DamagedState, StateError

TYPE_CHECKING = False
if TYPE_CHECKING:
    from collections.abc import Iterator
    from typing import Any, Protocol

    class Sliceable(Protocol):
        """Bytes, or a stand-in for them that reads from a file."""

        def __len__(self) -> int: ...
        def __getitem__(self, span: slice, /) -> bytes: ...


HEADER_BYTES = 64
MAX_ENTRIES = 1024  # in one array or map
STRIDE = 1 << 14
BIN_32 = b"\xc6"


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
    def opened(self, data: Sliceable) -> Iterator[Any]:
        """The content. Whatever it lacks or gets wrong inside the block is reported as damage."""
        content = self.unseal(data)
        try:
            yield content
        except KeyError as error:
            raise DamagedState(f"the {self.noun} is damaged: it lacks {error}") from None
        except (ValueError, TypeError, OverflowError) as error:
            raise DamagedState(f"the {self.noun} is damaged: {error}") from None

    def unseal(self, data: Sliceable) -> Any:
        if not self.signature.startswith(bytes(data[: len(self.signature)])):
            raise StateError(f"this is not a Recurra {self.noun}")
        header = msgpack.Unpacker(max_buffer_size=HEADER_BYTES)
        header.feed(data[len(self.signature) : len(self.signature) + HEADER_BYTES])
        try:
            version, checksum = header.unpack(), header.unpack()
            if version != self.version:
                raise StateError(f"the {self.noun} has format version {version!r}; this release reads {self.version}")
            start = len(self.signature) + header.tell()
            if not getattr(data, "is_checked", False) and checksum_from(data, start) != checksum:
                raise DamagedState(f"the {self.noun} is cut short or damaged: its checksum is wrong")
            if isinstance(data, bytes | bytearray | memoryview):
                return msgpack.unpackb(memoryview(data)[start:], max_array_len=MAX_ENTRIES, max_map_len=MAX_ENTRIES)
            return Outline(data, start).value()
        except StateError:
            raise
        except (ValueError, msgpack.UnpackException):
            raise DamagedState(f"the {self.noun} is cut short or damaged") from None


class Outline:
    """Unpacks all but the tables, which stay in the file until asked for, so that a load need not copy the model."""

    TABLE_DEPTH = 3  # content, parts, part

    def __init__(self, data: Sliceable, start: int) -> None:
        self._data = data
        self._start = self._read_to = start

    def read(self, size: int) -> bytes:
        piece = self._data[self._read_to : self._read_to + size]
        self._read_to += len(piece)
        return piece

    def value(self, unpacker: msgpack.Unpacker | None = None, depth: int = 0) -> Any:
        unpacker = unpacker or msgpack.Unpacker(
            self, read_size=STRIDE, max_array_len=MAX_ENTRIES, max_map_len=MAX_ENTRIES
        )
        at = self._start + unpacker.tell()
        marker = self._data[at : at + 1]
        if marker == BIN_32 and depth == self.TABLE_DEPTH:
            unpacker.skip()
            return slice(at + 5, self._start + unpacker.tell())
        if depth < self.TABLE_DEPTH and (b"\x80" <= marker <= b"\x8f" or marker == b"\xde"):
            pairs = {unpacker.unpack(): self.value(unpacker, depth + 1) for _ in range(unpacker.read_map_header())}
            return Tables(pairs, self._data) if slice in map(type, pairs.values()) else pairs
        return unpacker.unpack()


class Tables(dict[str, object]):
    def __init__(self, pairs: dict[str, object], data: Sliceable) -> None:
        super().__init__(pairs)
        self._take = getattr(data, "take", data.__getitem__)  # a file may then let go of what came before

    def __getitem__(self, name: str) -> object:
        value = super().__getitem__(name)
        return self._take(value) if isinstance(value, slice) else value


def checksum_from(data: Sliceable, start: int) -> int:
    found = 0
    for at in range(start, len(data), STRIDE):
        found = crc32(data[at : at + STRIDE], found)
    return found


def pack_in_pieces(value: object, packer: msgpack.Packer) -> Iterator[bytes | memoryview]:
    """Tables pass through as views, so that a save need not copy the model."""
    if isinstance(value, dict):
        yield packer.pack_map_header(len(value))
        for key, item in value.items():
            yield packer.pack(key)
            yield from pack_in_pieces(item, packer)
    elif isinstance(value, memoryview) and len(value) > 255:
        yield BIN_32 + len(value).to_bytes(4)
        yield value
    else:
        yield packer.pack(value)


SAVED_MODEL = Envelope("recurra-model", 1, "saved model")
PARKED_CONCEPTS = Envelope("recurra-parked", 1, "set of parked concepts")
SUMMARY = Envelope("recurra-summary", 1, "summary")
