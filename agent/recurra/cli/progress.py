"""A progress bar on stderr, if that is a terminal."""

import os
import time
from collections.abc import Callable
from contextlib import suppress
from typing import Self

_WIDTH = 30
_SECONDS_BETWEEN_DRAWS = 0.1


class ProgressBar:
    def __init__(self, share_done: Callable[[], float | None]) -> None:
        self._share_done = share_done
        self._shown = os.isatty(2)
        self._next_draw = 0.0

    def __enter__(self) -> Self:
        return self

    def __exit__(self, *_: object) -> None:
        self._draw("")

    def update(self, rows: int) -> None:
        if self._shown and time.monotonic() >= self._next_draw:
            self._next_draw = time.monotonic() + _SECONDS_BETWEEN_DRAWS
            share = self._share_done()
            bar = "" if share is None else f"[{'#' * round(_WIDTH * share):.<{_WIDTH}}] {share:4.0%}  "
            self._draw(f"{bar}{rows:,} rows")

    def _draw(self, text: str) -> None:
        if self._shown:
            with suppress(OSError):
                os.write(2, f"\r{text}\x1b[K\r".encode())
