"""The board's side of the protocol: one report at a time, repeated until the agent answers it."""

import os

from recurra_node.alone import Alone
from recurra_node.buttons import Presses
from recurra_node.packing import pack, unpack
from recurra_node.sampler import Sampler

TYPE_CHECKING = False
if TYPE_CHECKING:
    from typing import Any

    from recurra_node.serial_link import SerialLink
    from recurra_node.udp_link import UdpLink

HELLO, WELCOME, REPORT, REPLY = 1, 2, 3, 4
SAMPLE_BYTES = 768  # a report
GATHER_MS = 50
HEARTBEAT_MS = 250
RETRY_MS = 300
AWAY_MS = 2000


class Uplink:
    def __init__(self, link: SerialLink | UdpLink, sampler: Sampler, presses: Presses, alone: Alone) -> None:
        self.answer: list[Any] = []  # the agent's, in a list that is empty while there is none
        self._link = link
        self._sampler = sampler
        self._presses = presses
        self._alone = alone
        self._boot = os.urandom(8)
        self._batch = SAMPLE_BYTES // (4 * sampler.width)
        self._delivered = 0  # samples
        self._sent_at = self._heard_at = -RETRY_MS
        self._start_over()

    def poll(self, now: int) -> None:
        frame = self._link.poll()
        if frame:
            self._take(unpack(frame), now)
        if self._session and now - self._heard_at > AWAY_MS:
            self._start_over()
        if self._link.is_busy():
            self._sent_at = now
        elif now - self._sent_at >= self._pause():
            self._sent_at = now
            self._link.send(pack(self._report(now) if self._session else [HELLO, self._nonce]))

    def _start_over(self) -> None:
        self.answer = []
        self._alone.stop_receiving()
        self._nonce = os.urandom(8)
        self._session = b""
        self._number = self._answered = 0

    def _pause(self) -> int:
        if not self._session or self._answered < self._number:
            return RETRY_MS
        if self._presses.waiting:
            return GATHER_MS
        unsent = self._sampler.count - self._delivered
        if unsent >= self._batch or self._alone.is_receiving() or not self._number:
            return 0
        return GATHER_MS if unsent else HEARTBEAT_MS

    def _report(self, now: int) -> list[Any]:
        sampler, presses = self._sampler, self._presses
        self._number += 1
        first = max(self._delivered, sampler.oldest)
        count = min(sampler.count - first, self._batch)
        about = label = None
        if not self._answered:
            about, count = [self._boot, sampler.rate, sampler.names], 0
        elif presses.waiting:
            # Later samples wait behind a label, so that the agent's newest row is the one that it is for.
            press = presses.waiting[0]
            before = max(0, (press.count or 0) - first)
            count = min(count, before)
            if not before:
                age = None if press.count is None else now - press.at
                label = [press.token, press.label, press.sample, press.count, age]
        trouble = "; ".join([text for text in (sampler.trouble, presses.trouble) if text])[:160]
        samples = [first, sampler.count, sampler.packed(first, count)]
        return [REPORT, self._session, self._number, about, samples, label, self._alone.state(), trouble]

    def _take(self, frame: list[Any], now: int) -> None:
        if frame[0] == WELCOME and not self._session and bytes(frame[1]) == self._nonce:
            self._session, self._heard_at = self._nonce + bytes(frame[2]), now
        elif frame[0] == REPLY and bytes(frame[1]) == self._session and frame[2] > self._answered:
            self._heard_at = now
            self._answered, self._delivered, token, self.answer, piece = frame[2:]
            self._presses.confirm(bytes(token))
            self._alone.receive(piece)
