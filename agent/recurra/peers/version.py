"""How summaries are ordered, with no clock."""

from binascii import crc32
from typing import NamedTuple

MAX_SEQUENCE = 2**62


class Version(NamedTuple):
    """Of one device's summary. A greater sequence is newer; 0 means that there is none."""

    sequence: int = 0
    checksum: int = 0  # lets a device that lost its state notice a sequence that it has used before

    def is_overtaken_by(self, seen: "Version") -> bool:
        """Whether others, who have `seen` that of this device, would take this one for a replay."""
        return seen != self and seen.sequence >= self.sequence

    def followed_by(self, summary: bytes) -> "Version":
        return Version(min(self.sequence + 1, MAX_SEQUENCE), crc32(summary))
