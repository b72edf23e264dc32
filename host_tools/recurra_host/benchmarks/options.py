"""What the user asked of a run, and the inputs that follow from it."""

import os
import shutil
import sys
from collections.abc import Iterator
from importlib.util import find_spec
from typing import NamedTuple, TypeVar

from recurra_host.benchmarks.generated import SHAPES, Shape, generate, generate_text
from recurra_host.streams import Stream, load_stream, stream_names

T = TypeVar("T")

QUICK_ROWS = 10_000
NARROW = 50  # features; some targets hold only up to here


class Unavailable(Exception):
    """Something that a measurement needs is not on this machine. The message says what."""


class Case(NamedTuple):
    name: str
    stream: Stream
    budget: str = "2MiB"


class Options(NamedTuple):
    seed: int = 0
    quick: bool = False
    repeats: int = 3
    rows: int = sys.maxsize  # of any input, at most
    streams: tuple[str, ...] = ()  # if given, the only real ones
    uncapped: bool = False  # the other learners get all the rows and time that they need

    def pick(self, full: T, quick: T) -> T:
        return quick if self.quick else full

    def case(self, shape: Shape) -> Case:
        shape = shape._replace(rows=min(shape.rows, self.rows))
        return Case(str(shape), generate(shape, self.seed), shape.budget)

    def generated(self) -> Iterator[Case]:
        return map(self.case, self.pick(SHAPES, SHAPES[:2]))

    def generated_text(self) -> Case:
        return Case("generated text", generate_text(min(5000, self.rows), self.seed))

    def real(self, group: str) -> Iterator[Case]:
        """Loaded one at a time. There are none without RECURRA_STREAMS, nor in a quick run unless they are named."""
        if self.has_real():
            for name in stream_names(group):
                if name in (self.streams or [name]):
                    yield Case(name, load_stream(name, self.rows))

    def real_or_generated(self, group: str) -> Iterator[Case]:
        """The generated streams stand in for the sensor streams."""
        return self.generated() if group == "sensor" and not self.has_real() else self.real(group)

    def has_real(self) -> bool:
        return bool(os.environ.get("RECURRA_STREAMS") and (self.streams or not self.quick))

    def seeds(self, count: int) -> range:
        return range(self.seed, self.seed + self.pick(count, 1))


def need_streams() -> None:
    if not os.environ.get("RECURRA_STREAMS"):
        raise Unavailable("RECURRA_STREAMS is not set")


def need_modules(*names: str) -> None:
    for name in names:
        if not find_spec(name):
            raise Unavailable(f"the module {name} is not installed")


def need_program(name: str) -> str:
    if path := shutil.which(name, path=f"{os.environ.get('PATH', os.defpath)}:/usr/sbin"):
        return path
    raise Unavailable(f"the program {name} is not installed")
