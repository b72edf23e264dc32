"""The `board` source: it keeps a link open, and answers each frame."""

import errno
import math
import socket
import time

from recurra.config import Config
from recurra.config.sources import BoardConfig
from recurra.sources.board.intake import Intake
from recurra.sources.board.links import SerialLink, UdpLink, read_key
from recurra.sources.board.session import Session
from recurra.sources.feed import Feed
from recurra.sources.serial_port import port_opener
from recurra.sources.source import GATHER, Source
from recurra.support.allowance import Allowance

ROOM_FOR_A_REPORT = 1 << 17


class BoardSource(Source):
    def __init__(self, config: Config, board: BoardConfig, feed: Feed) -> None:
        super().__init__(feed)
        self.config = board
        self.session = Session(Intake(config, feed))
        self._open_port = port_opener(board.port, board.baud, feed.name) if board.port else None
        self._complaints = Allowance(10, 1, time.monotonic())  # A flood of them must not crowd out readings.

    def read(self) -> None:
        if self._open_port:
            with self._open_port() as port:
                self._serve(SerialLink(port.fileno(), self._on_damage))
        assert self.config.listen and self.config.key_file
        key = read_key(self.config.key_file)
        with socket.socket(socket.AF_INET, socket.SOCK_DGRAM) as listener:
            try:
                listener.bind(self.config.listen)
            except OSError as error:
                hint = ", perhaps by a running agent" * (error.errno == errno.EADDRINUSE)
                host, number = self.config.listen
                raise OSError(f"cannot listen on {host}:{number}: {error.strerror}{hint}") from None
            listener.setblocking(False)
            self._serve(UdpLink(listener, key, self._on_damage))

    def _serve(self, link: SerialLink | UdpLink) -> None:
        self.feed.opened()
        while self.sleep(math.inf, link.descriptor):
            try:
                for body in link.receive():
                    self._answer(link, body)
            except BlockingIOError:
                continue

    def _answer(self, link: SerialLink | UdpLink, body: bytes) -> None:
        while not self.feed.inbox.queues[self.feed.name].has_room(ROOM_FOR_A_REPORT):
            self.sleep(GATHER)  # The board keeps its samples meanwhile, so none need be shed.
        try:
            if reply := self.session.take(body):
                link.reply(reply)
        except ValueError as error:
            self._complain(str(error))

    def _on_damage(self, reason: str) -> None:
        self.session.intake.facts["damaged"] += 1
        self._complain(reason)

    def _complain(self, reason: str) -> None:
        if self._complaints.spend(1, time.monotonic()):
            self.feed.reject(reason)
