"""Receives the agent's kit (a summary and its recipes), keeps it in flash, and predicts with it."""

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
    """There is room for one kit. While a new one comes the agent is in charge, and the old one waits in flash."""

    def __init__(self, sampler: Sampler, room: bytearray) -> None:
        self._sampler = sampler
        self._room = room
        self._predictor: Predictor | None = None
        self._refusal = ""
        self._held = self._coming = self._received = 0  # kits are known by their checksums
        self._next_sample = self._next_time = 0
        self._load()

    def state(self) -> list[Any]:
        return [self._held, self._coming, self._received, self._refusal[:160]]

    def is_receiving(self) -> bool:
        return bool(self._coming)

    def receive(self, piece: list[Any] | None) -> None:
        """Takes what came with a reply."""
        if self._predictor:
            self._predictor.settle()
        if piece is None or piece[0] == self._held:
            self.stop_receiving()
            return
        checksum, size, offset, data = piece
        if size > len(self._room):
            self._hold(checksum, "the summary does not fit on the board: lower summary_size")
            return
        if checksum != self._coming:
            self._predictor, self._coming, self._received = None, checksum, 0
        if offset == self._received:
            self._received += len(data)
            self._room[offset : self._received] = data
            if self._received == size:
                self._finish(memoryview(self._room)[:size])

    def stop_receiving(self) -> None:
        if self._coming:
            self._load()

    def predict(self, state: str | None, now: int) -> str | None:
        predictor, count = self._predictor, self._sampler.count
        if predictor is None or count < predictor.window:
            return None
        if count < self._next_sample or now < self._next_time:
            return state
        self._next_sample, self._next_time = count + predictor.step, now + PAUSE_MS
        return predictor.predict(state, now)

    def _finish(self, kit: memoryview) -> None:
        checksum = self._coming
        try:
            if crc32(kit) == checksum:
                flash.save(FILE, kit)
        except OSError as error:
            self._hold(checksum, f"the summary cannot be kept in flash: {error!r}")
        else:
            self._load()

    def _load(self) -> None:
        kit = flash.load(FILE, self._room)
        if not kit:
            self._hold(0, "no summary has come yet")
            return
        self._hold(crc32(kit), "")
        try:
            self._predictor = Predictor(kit, self._sampler)
        except Exception as error:  # A kit in flash must never keep the board from starting.
            self._refusal = str(error) if isinstance(error, ValueError) else repr(error)

    def _hold(self, checksum: int, refusal: str) -> None:
        self._held, self._predictor, self._refusal = checksum, None, refusal
        self._coming = self._received = 0
