import random
import tracemalloc

import pytest

from recurra.formats.lines import MAX_LINE_BYTES, LineSplitter


def split(data, size):
    splitter = LineSplitter()
    lines = [line for start in range(0, len(data), size) for line in splitter.feed(data[start : start + size])]
    return lines + splitter.finish()


def test_chunk_size_never_changes_the_lines():
    rng = random.Random(0)
    for _ in range(300):
        data = bytes(rng.choices(b"ab\n", k=rng.randrange(40)))
        assert split(data, rng.randint(1, 9)) == data.splitlines()


@pytest.mark.parametrize("size", [4096, MAX_LINE_BYTES, 5 * MAX_LINE_BYTES])
def test_the_limit_and_one_beyond(size):
    longest = b"x" * MAX_LINE_BYTES
    assert split(longest + b"\n" + longest + b"x\nok\n" + longest + b"x", size) == [longest, None, b"ok", None]


def test_a_huge_line_takes_little_memory():
    splitter, chunk = LineSplitter(), b"x" * 65536
    tracemalloc.start()
    for _ in range(800):
        assert splitter.feed(chunk) == []
    peak = tracemalloc.get_traced_memory()[1]
    tracemalloc.stop()
    assert peak < 2 * MAX_LINE_BYTES
    assert splitter.feed(b"\nok\n") == [None, b"ok"]
