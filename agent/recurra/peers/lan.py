"""Sync with no server: each device answers calls, and in each round calls a few of the peers that it knows of."""

import random
import socket
import threading
import time
from collections import deque
from contextlib import suppress

from recurra.config import ConfigError
from recurra.config.peers import Address, LanConfig
from recurra.peers.conversation import GREETING_SECONDS, VIA, Conversation
from recurra.peers.exchange import Exchange
from recurra.support.log import explain

MAX_CALLS = 8  # in a round
MAX_CALLERS = 8  # at once


class Lan:
    via = VIA

    def __init__(self, config: LanConfig, exchange: Exchange) -> None:
        self._config = config
        self._exchange = exchange
        self._turns: list[Address | str] = []  # those still to be called before any is called again
        self._own_nonces: deque[bytes] = deque(maxlen=4 * MAX_CALLS)
        self._callers: list[socket.socket] = []
        self._lock = threading.Lock()
        self._closed = False
        self._discovery = None
        if config.mdns:
            from recurra.peers.discovery import Discovery

            self._discovery = Discovery(exchange.key, exchange.offer.name, config.listen)
        host, port = config.listen
        family = socket.AF_INET6 if ":" in host else socket.AF_INET
        try:
            self._listener = socket.create_server(config.listen, family=family, dualstack_ipv6=host == "::")
        except (OSError, ValueError) as error:
            raise ConfigError(f"cannot listen on port {port}: {explain(error)}", "peers", "lan", "listen") from None
        threading.Thread(target=self._accept, name="sync listener", daemon=True).start()

    def sync(self) -> str | None:
        failure = None
        known: list[Address | str] = list(self._config.addresses)
        if self._discovery:
            try:
                known += self._discovery.look(self._exchange.is_open)
            except OSError as error:
                failure = self._exchange.report("mDNS", error)
        if len(known) <= MAX_CALLS or not self._turns:
            self._turns = random.sample(known, len(known))
        called, self._turns = self._turns[:MAX_CALLS], self._turns[MAX_CALLS:]
        for peer in called:
            if self._exchange.is_open and peer in known:
                failure = self._call(peer) or failure
        return failure

    def close(self) -> None:
        self._closed = True
        _cut(self._listener)  # closing alone would not wake the thread that waits on it
        self._listener.close()
        if self._discovery:
            self._discovery.close()

    def _call(self, peer: Address | str) -> str | None:
        """A name from mDNS may have several addresses, of which only some can be reached from here."""
        addresses = [peer] if isinstance(peer, tuple) else self._discovery.resolve(peer) if self._discovery else []
        for address in addresses:
            try:
                with socket.create_connection(address, GREETING_SECONDS) as connection:
                    conversation = Conversation(connection, self._exchange, is_caller=True)
                    self._own_nonces.append(conversation.nonce)
                    conversation.hold()
                return None
            except (OSError, ValueError) as error:
                if address == addresses[-1]:
                    return self._exchange.report("{}:{}".format(*address), error)
        return self._exchange.report(str(peer), OSError("mDNS gives no address for it"))

    def _accept(self) -> None:
        while not self._closed:
            try:
                connection, address = self._listener.accept()
            except OSError:
                time.sleep(0.5)  # perhaps out of descriptors
                continue
            if not self._exchange.is_open:
                connection.close()
                continue
            with self._lock:
                if len(self._callers) >= MAX_CALLERS:  # the oldest goes, or idle callers could keep every peer out
                    _cut(self._callers.pop(0))
                self._callers.append(connection)
            threading.Thread(target=self._answer, args=(connection, address[0]), name="sync call", daemon=True).start()

    def _answer(self, connection: socket.socket, host: str) -> None:
        try:
            conversation = Conversation(connection, self._exchange, is_caller=False)
            # A device may well be on its own list: then every device of a site can have the same one.
            if not conversation.hold() and conversation.their_nonce not in self._own_nonces.copy():
                raise ValueError(f"it is named {self._exchange.offer.name!r}, as this device is")
        except (OSError, ValueError) as error:
            self._exchange.report(f"a caller from {host}", error)
        finally:
            with self._lock, connection, suppress(ValueError):
                self._callers.remove(connection)


def _cut(connection: socket.socket) -> None:
    with suppress(OSError):
        connection.shutdown(socket.SHUT_RDWR)
