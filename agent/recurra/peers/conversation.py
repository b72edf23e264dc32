"""One TCP connection between two devices. Each message follows its length, in four bytes. The caller speaks first.

1. Both say who they are, and which summary they have.
2. Both say which summary they last had from the other, and whether they want the new one.
3. Both send their summary if it is wanted, or else their card again.

Steps 2 and 3 are sealed with the nonce of the other side's first message, so a recording of them is of no use.
"""

import socket
import time

from recurra.peers.exchange import Exchange
from recurra.peers.message import MAX_CARD, MAX_MESSAGE, Message, Refused, nonce_of

GREETING_SECONDS = 5.0  # all that someone without the key can hold a connection for
CONVERSATION_SECONDS = 30.0
VIA = "lan"


class Conversation:
    def __init__(self, connection: socket.socket, exchange: Exchange, is_caller: bool) -> None:
        self._connection = connection
        self._exchange = exchange
        self._is_caller = is_caller
        self._offer = exchange.offer
        self._greeting = exchange.key.seal(self._offer.card())
        self.nonce = nonce_of(self._greeting)
        self.their_nonce = b""
        self._deadline = time.monotonic() + GREETING_SECONDS
        connection.setsockopt(socket.IPPROTO_TCP, socket.TCP_NODELAY, 1)

    def hold(self) -> bool:
        """Returns False, after the greetings, if the other side has this device's name."""
        exchange, offer = self._exchange, self._offer
        card = self._swap(self._greeting, b"", MAX_CARD)
        if card.name == offer.name:
            return False
        # The answerer speaks second, and so spends no fetch on a caller that only repeats a recorded greeting.
        request = None if self._is_caller else self._receive(self.nonce, MAX_CARD)
        wanted = exchange.claim(card)
        self._say(offer.card()._replace(yours=exchange.book.version_of(card.name), wanted=wanted))
        request = request or self._receive(self.nonce, MAX_CARD)
        exchange.post(request.card(), VIA)

        self._deadline = time.monotonic() + CONVERSATION_SECONDS
        reply = exchange.key.seal(offer if request.wanted else offer.card(), self.their_nonce)
        last = self._swap(reply, self.nonce, MAX_MESSAGE if wanted else MAX_CARD)
        exchange.count(summaries_sent=request.wanted)
        if wanted and last.summary:
            exchange.post(last, VIA)
        return True

    def _swap(self, sealed: bytes, challenge: bytes, limit: int) -> Message:
        if self._is_caller:
            self._send(sealed)
        message = self._receive(challenge, limit)
        if not self._is_caller:
            self._send(sealed)
        return message

    def _say(self, message: Message) -> None:
        self._send(self._exchange.key.seal(message, self.their_nonce))

    def _send(self, sealed: bytes) -> None:
        self._limit_wait()
        self._connection.sendall(len(sealed).to_bytes(4) + sealed)
        self._exchange.count(bytes_sent=len(sealed))

    def _receive(self, challenge: bytes, limit: int) -> Message:
        if (length := int.from_bytes(self._read(4))) > limit:
            raise Refused(f"a message of {length:,} bytes is over the limit of {limit:,}")
        sealed = self._read(length)
        self._exchange.count(bytes_received=length)
        self.their_nonce = self.their_nonce or nonce_of(sealed)
        return self._exchange.key.open(sealed, challenge)

    def _read(self, count: int) -> bytes:
        data = bytearray()
        while len(data) < count:
            self._limit_wait()
            if not (chunk := self._connection.recv(count - len(data))):
                raise ConnectionError("it hung up; it may be starting, busy or saving power, or have another fleet key")
            data += chunk
        return bytes(data)

    def _limit_wait(self) -> None:
        if (left := self._deadline - time.monotonic()) <= 0:
            raise TimeoutError("timed out")
        self._connection.settimeout(left)
