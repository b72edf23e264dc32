"""What the fuzzer calls. An input is a list of edits to a real summary or saved model.

The checksum is put right after the edits, so that they reach the validation. What is accepted is then used.
"""

import random
import struct
import sys
from binascii import crc32
from collections import Counter
from collections.abc import Callable
from typing import Any

import msgpack

from recurra import Classifier, StateError
from recurra.core.learners.options import LEARNERS
from recurra.envelope import SAVED_MODEL, SUMMARY, Envelope

EDIT = struct.Struct("<BHH3s")  # how, which field, where in it, with what
ODD_CELL, COUNTER, ODD_VALUE, SPLICE = (10, 11), 12, 14, 15  # of `how` % 16; the rest overwrite a table's bytes
ODD_NUMBERS = (-1, 0, 1, 255, 256, 65535, 2**31 - 1, -(2**31), 2**59, 2**64 - 1, 0.5, float("nan"))
ODD_VALUES: tuple[object, ...] = (*ODD_NUMBERS, None, "x", b"", [], {})
ODD_CELLS = tuple(struct.pack(kind, value) for kind in "fd" for value in (0, -1, 1e-44, 1e17, -1e17, float("inf")))

Example = tuple[dict[str, Any], str]


def examples(count: int, seed: int) -> list[Example]:
    """Numbers, a category, a context, three classes, and a concept that changes."""
    draw = random.Random(seed)
    stream = []
    for index in range(count):
        place = index // 150 % 2
        row = {"a": draw.random(), "b": draw.random(), "door": draw.choice(["open", "shut"]), "place": f"p{place}"}
        stream.append((row, ["lo", "mid", "hi"][int(3 * row["ab"[place]])]))  # type: ignore[operator]
    return stream


def trained(count: int, seed: int, peer: Classifier | None = None) -> Classifier:
    model = Classifier("64KiB", context=("place",), seed=seed)
    if peer and not model.add_peer("peer0", peer.summary("2KiB")):
        raise RuntimeError("the model has no room for a peer")
    use(model, examples(count, seed))
    return model


def use(model: Classifier, stream: list[Example]) -> None:
    for row, label in stream:
        model.predict_one(row)
        model.learn_one(row, label)
    model.take_events()
    assert model.memory_used <= model.budget


class Forger:
    def __init__(self, envelope: Envelope, genuine: bytes) -> None:
        self._header = envelope.signature + msgpack.packb(envelope.version)
        self._content = envelope.unseal(genuine)
        parts = [self._content, *self._content.get("parts", {}).values()]
        self._fields = [(part, name, value) for part in parts for name, value in part.items()]
        self._tables = [field for field in self._fields if isinstance(field[2], bytes) and field[2]]

    def forge(self, edits: bytes) -> bytes:
        edited, splices = [], []
        for how, which, where, data in EDIT.iter_unpack(edits[: len(edits) - len(edits) % EDIT.size]):
            if how % 16 == SPLICE:
                splices.append((where, which % 4, data[: how >> 6]))
            else:
                fields = self._fields if how % 16 >= COUNTER else self._tables
                part, name, _ = field = fields[which % len(fields)]
                part[name] = _changed(part[name], how, where, data)
                edited.append(field)
        body = msgpack.packb(self._content)
        for part, name, value in edited:
            part[name] = value
        for where, removed, data in splices:  # these damage the msgpack itself
            start = where % (len(body) + 1)
            body = body[:start] + data + body[start + removed :]
        return self._header + msgpack.packb(crc32(body)) + body


def _changed(value: object, how: int, where: int, data: bytes) -> object:
    if how % 16 == ODD_VALUE or not isinstance(value, bytes | int) or value == b"":
        return ODD_VALUES[data[0] % len(ODD_VALUES)]
    if isinstance(value, int):
        return max(-(2**63), min(value + data[0] - 128, 2**64 - 1)) if how % 2 else where >> data[0] % 16
    cells = ODD_CELLS[data[0] % len(ODD_CELLS)] if how % 16 in ODD_CELL else data[: 1 + how % 3]
    start = where * len(cells) % len(value)
    return (value[:start] + cells + value[start + len(cells) :])[: len(value)]


class SummaryTarget:
    """One host model lives through many summaries, as a device's does; a failure may need its corpus to repeat."""

    def __init__(self) -> None:
        self._forgers = [Forger(SUMMARY, trained(count, 1).summary("2KiB")) for count in (40, 1500)]
        self._fresh = trained(8, 2, peer=trained(600, 4)).to_bytes()
        self._host = Classifier.from_bytes(self._fresh)
        self._stream = examples(3, 3)

    def __call__(self, data: bytes) -> bool:
        """Returns whether the input was accepted."""
        if self._host.labels > 40:
            self._host = Classifier.from_bytes(self._fresh)
        try:
            self._host.add_peer("peer0" if sum(data) % 4 else "peer1", self._forgers[len(data) % 2].forge(data))
        except StateError:
            return False
        use(self._host, self._stream[:1])
        for row, _ in self._stream[1:]:
            self._host.predict_proba_one(row)
        self._host.peers()
        return True


class StateTarget:
    def __init__(self) -> None:
        old = trained(620, 2)
        young = trained(60, 1, peer=old)
        others = [Classifier("64KiB", learner=name) for name in LEARNERS if name != "mrec"]
        others.append(Classifier("64KiB", text=("door",)))
        for model in others:
            use(model, examples(400, 4))
        self._forgers = [Forger(SAVED_MODEL, model.to_bytes()) for model in (young, old, *others)]
        self._stream = examples(3, 3)

    def __call__(self, data: bytes) -> bool:
        try:
            model = Classifier.from_bytes(self._forgers[len(data) % len(self._forgers)].forge(data))
        except StateError:
            return False
        use(model, self._stream)
        model.concepts()
        model.peers()
        return True


TARGETS: dict[str, Callable[[], Callable[[bytes], bool]]] = {"summary": SummaryTarget, "state": StateTarget}


def fuzz(decoder: str, options: list[str]) -> None:
    import atheris

    import recurra.core.model

    print("fuzzing", recurra.core.model.__file__, flush=True)
    target, outcomes = TARGETS[decoder](), Counter[bool]()

    def try_input(data: bytes) -> None:
        outcomes[target(data)] += 1
        if outcomes.total() % 10_000 == 0:
            print(f"{outcomes.total():,} inputs, {outcomes[True]:,} accepted and run", flush=True)

    atheris.Setup([sys.argv[0], *options], try_input)
    atheris.Fuzz()


if __name__ == "__main__":
    fuzz(sys.argv[1], sys.argv[2:])
