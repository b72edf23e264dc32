"""Real agents that sync, and a hand-held peer to talk to them."""

import socket
from contextlib import ExitStack

from agents import Running, base_rows, eventually, labelled
from recurra import Classifier
from recurra.peers.key_file import read_key, write_new_key
from recurra.peers.message import FleetKey, Message, nonce_of
from recurra.peers.version import Version
from recurra.service.client import ask

PROBES = [{"a": 0.05, "b": 0.5}, {"a": 0.95, "b": 0.5}]


def lan(port, *others):
    return f'lan = {{ listen = "127.0.0.1:{port}", addresses = {[f"127.0.0.1:{other}" for other in others]} }}'


def summary(seed=0, flipped=False):
    model = Classifier("256KiB")
    for row, label in base_rows(150, seed, flipped):
        model.learn_one(row, label)
    return model.summary()


def offer(name, sequence, data):
    return Message(name, Version(sequence - 1).followed_by(data), data)


class Member(Running):
    def teach(self, seed=0, flipped=False):
        self.predict(labelled(base_rows(150, seed, flipped)))
        return self

    def sync(self):
        return self.status()["sync"]

    def peers(self):
        return {peer["name"]: peer for peer in ask(self.state, {"command": "peers"})["peers"]}

    def in_use(self):
        return {name: peer["sequence"] for name, peer in self.peers().items() if peer["in_use"]}

    def catch_up_with(self, *others):
        """Waits until it uses the summary that each of them now offers."""

        def offers():
            return {(sync := other.sync())["name"]: sync["sequence"] for other in others}

        eventually(lambda: offers().items() <= self.in_use().items())

    def wait_for_rounds(self, count=3):
        for _ in range(count):
            before = self.sync()["bytes_received"]
            eventually(lambda before=before: self.sync()["bytes_received"] > before)


class Site(ExitStack):
    """Agents that share a folder and a fleet key."""

    def __init__(self, folder):
        super().__init__()
        self.folder = folder
        write_new_key(str(folder / "fleet.key"))
        self.key = FleetKey(read_key(str(folder / "fleet.key")))

    def start(
        self, name, keys, before="", strategy='fixed = "full"', key_file="fleet.key", interval="200ms", **options
    ):
        config = self.folder / f"{name}.toml"
        peers = f'key_file = "{key_file}"\nname = "{name}"\ninterval = "{interval}"'
        config.write_text(f"{before}\n[strategy]\n{strategy}\n[peers]\n{peers}\n{keys}\n")
        return self.enter_context(Member(self.folder / name, "--config", config, **options))


class Caller(ExitStack):
    """One call to an agent on loopback, a message at a time. `sent` is what a listener on the wire would record."""

    def __init__(self, port, key):
        super().__init__()
        self.key = key
        self.socket = self.enter_context(socket.create_connection(("127.0.0.1", port), timeout=30))
        self.sent = []
        self._file = self.enter_context(self.socket.makefile("rb"))

    def swap(self, sealed):
        """Returns the answer, which is empty if the agent hung up."""
        self.sent.append(sealed)
        try:
            self.socket.sendall(len(sealed).to_bytes(4) + sealed)
            return self._file.read(int.from_bytes(self._file.read(4)))
        except ConnectionError:
            return b""

    def give(self, message, claiming=None):
        """A whole call, with a summary if the agent asks for it. Returns whether it did."""
        card = (claiming or message).card()
        theirs = nonce_of(self.swap(self.key.seal(card)))
        wanted = self.key.open(self.swap(self.key.seal(card, theirs)), nonce_of(self.sent[0])).wanted
        self.swap(self.key.seal(message if wanted else card, theirs))
        return wanted
