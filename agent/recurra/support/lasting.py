"""Spares the garbage collector the objects that imports make. Visiting them takes a tenth of the agent's start."""

import gc
from collections.abc import Iterator
from contextlib import contextmanager


@contextmanager
def lasting() -> Iterator[None]:
    """What exists at the end of the block is never collected, so no model may exist yet."""
    gc.disable()
    try:
        yield
    finally:
        gc.freeze()
        gc.enable()
