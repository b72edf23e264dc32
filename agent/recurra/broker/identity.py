"""The names by which a broker, or a fleet, knows this agent."""

import os
from zlib import crc32


def visitor_id() -> str:
    return f"recurra{os.urandom(8).hex()}"


def lasting_id(home: str) -> str:
    """The same after a restart, yet different on devices cloned from one card, since it draws on the MAC address."""
    import uuid

    node = uuid.getnode()
    is_random = node >> 40 & 1
    seed = os.fsencode(f"{0 if is_random else node} {os.uname().nodename} {os.path.abspath(home)}")
    return f"recurra{crc32(seed):08x}{crc32(seed[::-1]):08x}"  # hashlib would load OpenSSL
