"""Receives the agent's kit (a summary and its recipes), keeps it in flash, and predicts with it."""

import gc
from binascii import crc32

from recurra_node import flash
from recurra_node.predictor import Predictor
from recurra_node.sampler import Sampler

TYPE_CHECKING = False
if TYPE_CHECKING:
    from typing import Any

FILE = "summary.bin"
PAUSE_MS = 100  # between predictions, which leaves time to sample


class Alone:
    def __init__(self, sampler: Sampler) -> None:
        self._sampler = sampler
        self._predictor: Predictor | None = None
        self._refusal = "no summary has come yet"
        self._held = self._coming = self._received = 0  # kits are known by their checksums
        self._kit = bytearray()
        self._next_sample = self._next_time = 0
        kit = flash.load(FILE)
        if kit:
            self._adopt(kit)

    def state(self) -> list[Any]:
        return [self._held, self._coming, self._received, self._refusal[:160]]

    def is_receiving(self) -> bool:
        return bool(self._kit)

    def receive(self, piece: list[Any] | None) -> None:
        """Takes what came with a reply, so the agent is there and in charge."""
        if self._predictor:
            self._predictor.settle()
        if piece is None:
            self._stop_receiving()
            return
        checksum, size, offset, data = piece
        if checksum == self._held:
            return
        if checksum != self._coming:
            self._stop_receiving()
            gc.collect()
            try:
                self._kit, self._coming = bytearray(size), checksum
            except MemoryError:
                self._give_up(checksum, "the summary does not fit in memory: lower summary_size")
                return
        if offset == self._received:
            self._received += len(data)
            self._kit[offset : self._received] = data
            if self._received == size:
                self._finish()

    def predict(self, state: str | None, now: int) -> str | None:
        predictor, count = self._predictor, self._sampler.count
        if predictor is None or count < predictor.window:
            return None
        if count < self._next_sample or now < self._next_time:
            return state
        self._next_sample, self._next_time = count + predictor.step, now + PAUSE_MS
        return predictor.predict(state, now)

    def _finish(self) -> None:
        kit, checksum = self._kit, self._coming
        self._stop_receiving()
        if crc32(kit) == checksum:
            self._adopt(kit)
            try:
                flash.save(FILE, kit)
            except OSError as error:
                self._give_up(checksum, f"the summary cannot be kept in flash: {error!r}")

    def _adopt(self, kit: bytes | bytearray) -> None:
        self._give_up(crc32(kit), "")
        try:
            self._predictor = Predictor(kit, self._sampler)
        except Exception as error:  # A kit in flash must never keep the board from starting.
            self._refusal = str(error) if isinstance(error, ValueError) else repr(error)

    def _give_up(self, checksum: int, reason: str) -> None:
        self._held, self._predictor, self._refusal = checksum, None, reason

    def _stop_receiving(self) -> None:
        self._kit, self._coming, self._received = bytearray(), 0, 0
