"""Writing whole to a descriptor that another program may have made non-blocking."""

import os
import select


def write_stdout(data: bytes, descriptor: int = 1) -> None:
    """Blocks until all is written, which gives the input its back-pressure."""
    rest = memoryview(data)
    while rest:
        try:
            rest = rest[os.write(descriptor, rest) :]
        except BlockingIOError:
            select.select([], [descriptor], [], 1.0)
