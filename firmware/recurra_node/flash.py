"""Files that survive a power cut: each is replaced whole, and has a checksum."""

import os
import struct
from binascii import crc32


def save(name: str, data: bytes | bytearray) -> None:
    with open(name + ".new", "wb") as file:
        file.write(struct.pack(">I", crc32(data)))
        file.write(data)
    os.rename(name + ".new", name)


def load(name: str) -> bytes | None:
    """None if the file is missing or damaged."""
    try:
        with open(name, "rb") as file:
            checksum, data = file.read(4), file.read(max(0, os.stat(name)[6] - 4))
    except OSError:
        return None
    return data if checksum == struct.pack(">I", crc32(data)) else None
