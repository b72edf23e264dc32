"""Files that survive a power cut: each is replaced whole, and has a checksum."""

import os
import struct
from binascii import crc32


def save(name: str, data: bytes | memoryview) -> None:
    with open(name + ".new", "wb") as file:
        file.write(struct.pack(">I", crc32(data)))
        file.write(data)
    os.rename(name + ".new", name)


def load(name: str, room: bytearray | None = None) -> memoryview | None:
    """Reads into `room`, if given. None if the file is missing or damaged."""
    try:
        with open(name, "rb") as file:
            checksum, room = file.read(4), room or bytearray(os.stat(name)[6])
            data = memoryview(room)[: file.readinto(room)]
    except OSError:
        return None
    return data if checksum == struct.pack(">I", crc32(data)) else None
