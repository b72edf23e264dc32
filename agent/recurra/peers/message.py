"""The one message of both ways to sync: a tag, a random nonce, and a msgpack array under XChaCha20-Poly1305."""

from functools import partial
from typing import NamedTuple

import msgpack

from recurra.classifier import MAX_SUMMARY
from recurra.config import ConfigError
from recurra.config.peers import peer_name
from recurra.peers.version import MAX_SEQUENCE, Version

TAG = b"RCP1"
MAX_CARD = 256
MAX_MESSAGE = MAX_SUMMARY + MAX_CARD
_NONCE_BYTES = 24


class Message(NamedTuple):
    """Without a summary it is a card: it only says which one its sender has."""

    name: str
    version: Version
    summary: bytes = b""
    yours: Version = Version()  # on a LAN: the newest that the sender has had from the receiver
    wanted: bool = False  # and whether it asks for a newer one

    def card(self) -> "Message":
        return self._replace(summary=b"")


class Refused(ValueError):
    """Bytes that are not a message of this fleet."""


def nonce_of(sealed: bytes) -> bytes:
    return sealed[len(TAG) : len(TAG) + _NONCE_BYTES]


class FleetKey:
    def __init__(self, key: bytes) -> None:
        try:
            from nacl.bindings import crypto_generichash_blake2b_salt_personal as blake2b
            from nacl.exceptions import CryptoError
            from nacl.secret import Aead
        except ImportError:
            raise ConfigError("needs PyNaCl: pip install 'recurra[peers]'", "peers") from None
        self._cipher = Aead(blake2b(b"", key=key, person=b"recurra cipher"))
        self._keyed_hash = partial(blake2b, key=key, person=b"recurra alias")
        self._forged = CryptoError
        self.fleet = self.alias("")[:8]

    def alias(self, name: str) -> str:
        """What stands for a device in topics and in mDNS: outsiders learn no name, and no name can steer a topic."""
        return self._keyed_hash(name.encode())[:12].hex()

    def seal(self, message: Message, challenge: bytes = b"") -> bytes:
        """A message opens only with the same `challenge`, which ties it to one conversation."""
        return TAG + self._cipher.encrypt(msgpack.packb(message), TAG + challenge)

    def open(self, sealed: bytes, challenge: bytes = b"", limit: int = MAX_MESSAGE) -> Message:
        if len(sealed) > limit:
            raise Refused(f"a message of {len(sealed):,} bytes is over the limit of {limit:,}")
        if not sealed.startswith(TAG):
            raise Refused("a message is not in the format that this release of Recurra reads")
        try:
            content = self._cipher.decrypt(sealed[len(TAG) :], TAG + challenge)
        except (self._forged, ValueError):  # the second if it is shorter than its authenticator
            raise Refused("a message has another fleet key, or was altered or replayed") from None
        try:
            name, version, summary, yours, wanted = msgpack.unpackb(content, max_array_len=8, max_map_len=0)
            if type(summary) is not bytes:
                raise TypeError
            return Message(peer_name(name), _checked(version), summary, _checked(yours), wanted is True)
        except (ValueError, TypeError):
            raise Refused("a message has the fleet key, but is malformed") from None


def _checked(numbers: list[int]) -> Version:
    if not all(type(number) is int and 0 <= number <= MAX_SEQUENCE for number in numbers):
        raise ValueError
    return Version(*numbers)
