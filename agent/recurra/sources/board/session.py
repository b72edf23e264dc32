"""The agent's side of the protocol. A session is named by a fresh random number from each side, and its reports are
numbered, so a recorded frame is never taken again: not even after a restart."""

import math
import os
import time
from binascii import crc32
from collections.abc import Callable
from typing import Any

import msgpack

from recurra.core.reading.labels import label_key
from recurra.sources.board.intake import Channels, Intake

HELLO, WELCOME, REPORT, REPLY = 1, 2, 3, 4
PIECE_BYTES = 96  # With it a reply still fits the small console buffer of an ESP32.
ALIVE_SECONDS = 1.0


class Session:
    def __init__(self, intake: Intake, clock: Callable[[], float] = time.monotonic) -> None:
        self.intake = intake
        self.kit: bytes | None = None  # This and `answer` are set on the main thread.
        self.answer: Callable[[], tuple[object, ...]] = tuple
        self._clock = clock
        self._challenge = os.urandom(8)
        self._name = os.urandom(16)  # Of no session yet.
        self._number = 0
        self._heard_at = -math.inf

    def take(self, body: bytes) -> bytes | None:
        """The reply to a frame, if it deserves one. Raises ValueError for one that cannot be used."""
        try:
            reply = self._take(*msgpack.unpackb(body))
        except (TypeError, AttributeError, OverflowError, msgpack.UnpackException):
            raise ValueError("a frame is not understood: install this release's firmware on the board") from None
        return None if reply is None else msgpack.packb(reply)

    def _take(self, kind: int, *fields: Any) -> list[object] | None:
        if kind == HELLO:
            return [WELCOME, fields[:1] and fields[0][:8], self._challenge]
        if kind != REPORT:
            raise TypeError
        return self._report(*fields)

    def _report(
        self, name: bytes, number: int, about: Any, samples: Any, label: Any, kit_state: Any, trouble: str
    ) -> list[object] | None:
        intake = self.intake
        if name != self._name and name.endswith(self._challenge):
            self._open(name, Channels(*about))
        if name != self._name or number <= self._number:
            intake.facts["replayed"] += 1
            return None
        self._number, self._heard_at = number, self._clock()
        intake.take_samples(*samples)
        if label is not None:
            intake.take_label(*label)
        intake.facts["trouble"] = str(trouble) or None
        answer = [_shortened(label_key(state)) for state in self.answer()]
        return [REPLY, name, number, intake.next_sample, intake.stored_token, answer, self._piece(*kit_state)]

    def _open(self, name: bytes, channels: Channels) -> None:
        known = self.intake.channels
        if known and known.boot != channels.boot and self._clock() - self._heard_at < ALIVE_SECONDS:
            raise ValueError("a second board is calling: give each its own source, port and key")
        self.intake.meet(channels)
        self._name, self._number, self._challenge = name, 0, os.urandom(8)

    def _piece(self, held: int, coming: int, received: int, refusal: str) -> list[object] | None:
        self.intake.facts["alone"] = f"cannot predict: {refusal}" if refusal else "can predict"
        kit = self.kit
        if kit is None or (checksum := crc32(kit)) == held:
            return None
        offset = received if coming == checksum else 0
        return [checksum, len(kit), offset, kit[offset : offset + PIECE_BYTES]]


def _shortened(state: str | None) -> str | None:
    """A board's outputs have names of up to 32 bytes, so a longer one need only differ from them all."""
    return state if state is None or len(state.encode()) <= 32 else ""
