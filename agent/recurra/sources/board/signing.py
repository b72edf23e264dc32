"""HMAC-SHA-256 on CPython's own hash. Importing `hmac` or `hashlib` loads OpenSSL, which costs nearly 4 MB."""

import sys
from importlib import import_module

try:
    _sha256 = import_module("_sha2" if sys.version_info >= (3, 12) else "_sha256").sha256
except ImportError:  # a Python that was built without it
    _sha256 = import_module("hashlib").sha256

TAG_BYTES = 16


def _digest(data: bytes) -> bytes:
    return bytes(_sha256(data).digest())


class Signer:
    def __init__(self, key: bytes) -> None:
        block = _digest(key).ljust(64, b"\0")
        self._inner, self._outer = (bytes(byte ^ pad for byte in block) for pad in (0x36, 0x5C))

    def tag(self, message: bytes) -> bytes:
        return _digest(self._outer + _digest(self._inner + message))[:TAG_BYTES]

    def verifies(self, message: bytes, tag: bytes) -> bool:
        # Comparing hashes keeps the time taken from telling how much of a tag was right.
        return _digest(tag) == _digest(self.tag(message))
