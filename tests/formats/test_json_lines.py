import json
import random

import pytest

from recurra.formats.json_lines import MAX_DEPTH, SINGLE_VALUED, BadLine, _parse_any, parse_line
from recurra.formats.plain_json import scan_object


@pytest.mark.parametrize(
    ("line", "row"),
    [
        (b" \r", None),
        (b"{}", {}),
        (b'\xef\xbb\xbf{"a": 1}\r', {"a": 1}),
        (b'{" a ": 1}', {"a": 1}),
        (b'{"a": {"b": [1, {"c": true}]}, "d": []}', {"a.b.0": 1, "a.b.1.c": True}),
        (b'{"id": [1], "label": {"x": 2}}', {"id": [1], "label": {"x": 2}}),
        (b'{"a": NaN, "b": -Infinity, "c": 1e999}', {"a": None, "b": None, "c": None}),
        (b'{"id": 123456789012345678901234567890}', {"id": 123456789012345678901234567890}),
        (b'{"a": ' + b"9" * 5000 + b"}", {"a": None}),
        (b'{"a": "\\ud83d\\ude00\\n"}', {"a": "\U0001f600\n"}),
    ],
    ids=lambda value: repr(value)[:40],
)
def test_rows(line, row):
    assert parse_line(line) == row


@pytest.mark.parametrize(
    ("line", "reason"),
    [
        (None, "longer than 1 MiB"),
        (b'{"a": 1, "b', "cut off"),
        (b'{"a": 1', "cut off"),
        (b'{"a": "\xff"}', "not UTF-8"),
        (b'{"a": 1}\0', "not valid JSON"),
        (b'{"a": 1}{"a": 2}', "not valid JSON"),
        (b"[1, 2]", "not a JSON object"),
        (b'{"a":' * 10_000 + b"1" + b"}" * 10_000, "nested"),
        (b'{"a": "\\ud83d"}', "surrogate"),
        (b'{"a": 1, "a": 2}', "given twice"),
        (b'{"a.b": 1, "a": {"b": 2}}', "given twice"),
        (b'{"' + b"k" * 1000 + b'": [1, 2]}', "name is longer"),
    ],
    ids=lambda value: repr(value)[:40],
)
def test_reasons(line, reason):
    with pytest.raises(BadLine, match=reason):
        parse_line(line)


def test_depth_at_the_limit_and_one_beyond():
    deepest = b'{"a":' * MAX_DEPTH + b"1" + b"}" * MAX_DEPTH
    assert parse_line(deepest) == {".".join("a" * MAX_DEPTH): 1}
    with pytest.raises(BadLine, match="nested"):
        parse_line(b'{"a":' + deepest + b"}")


def random_line(rng):
    values = [
        rng.uniform(-1, 1) * 10.0 ** rng.randint(-30, 30),
        round(rng.uniform(-1000, 1000), rng.randrange(12)),
        rng.randint(-(10**17), 10**17),
        *(0, -0.0, True, False, None, "", "café"),
    ]
    values += [[values[index % 3] for index in range(rng.randint(1, 12))], {"x": {"y": [values[1]]}, "é": "z"}]
    row = {
        f"{rng.choice('aé')}{index}": rng.choice(values[: rng.choice((3, 12))]) for index in range(rng.randint(1, 6))
    }
    return json.dumps(row, ensure_ascii=False, separators=rng.choice([(",", ":"), (" , ", " : ")])).encode()


def test_the_fast_path_takes_plain_lines_and_agrees_with_the_standard_decoder():
    rng = random.Random(1)
    for _ in range(5000):
        line = random_line(rng)
        assert repr(scan_object(line, SINGLE_VALUED)) == repr(_parse_any(line, SINGLE_VALUED))


def test_the_fast_path_accepts_no_damage_that_the_standard_decoder_refuses():
    rng, accepted = random.Random(2), 0
    for _ in range(20_000):
        line = bytearray(random_line(rng))
        at = rng.randrange(len(line))
        line[at : at + rng.choice((0, 1, 1, 999))] = rng.choices(b'{}[]",:.-+eE019 \\\0\xff', k=rng.randrange(3))
        if row := scan_object(bytes(line), SINGLE_VALUED):
            accepted += 1
            assert repr(row) == repr(_parse_any(bytes(line), SINGLE_VALUED))
    assert accepted > 1000


def test_long_numbers_round_as_float_does_even_half_way_between_two_doubles():
    rng = random.Random(3)
    for _ in range(20_000):
        half_way = (2 * rng.randrange(2**52, 2**53) + 1) << rng.randrange(5)
        digits = rng.choice((half_way, half_way + 1, rng.randrange(10**15, 10**19)))
        text = f"{digits}e{rng.choice((0, rng.randint(-24, 24)))}"
        assert parse_line(b'{"a": %s}' % text.encode()) == {"a": float(text)}


def test_rows_that_take_turns_with_labels_keep_their_name_objects():
    first, _, second = map(parse_line, [b'{"id": 1, "co2": 2}', b'{"id": 1, "label": "x"}', b'{"id": 2, "co2": 3}'])
    assert list(map(id, first)) == list(map(id, second))
