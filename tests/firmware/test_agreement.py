"""The board's answers beside the core's, for the same summary. `pytest -s` prints the shares."""

import json
import math
import os
import random
import struct

import pytest

from boards import run_script
from device import parse
from recurra import Classifier
from recurra.rows.windows import Windows
from recurra.sources.board.intake import Channels
from recurra.sources.board.kit import make_kit
from recurra_host.streams import load_stream
from synthetic import run, sector

BOARD = '[sources.s]\ntype = "board"\nport = "none"\n'
PREDICT = """
import json
from recurra_node.predictor import Predictor
from recurra_node.sampler import Sampler
from recurra_node.settings import Settings
from recurra_node.features import derive

names = json.load(open("names.json"))
samples = open("samples.jsonl")
sampler = Sampler(Settings(rate=100, drivers={tuple(names): lambda: json.loads(line)}))
predictor = Predictor(open("kit", "rb").read(), sampler)
state = None
for line in samples:
    sampler._read(sampler.count % sampler.capacity * sampler.width)
    sampler.count += 1
    if sampler.count % predictor.step == 0:
        state = predictor.predict(state, 10 * sampler.count)
        print(json.dumps([state, derive(sampler, predictor._recipes, predictor.window)]).replace("nan", "null"))
"""


def single(value):
    return struct.unpack("f", struct.pack("f", value))[0]


def on_board(folder, summary, samples, config=BOARD):
    names = sorted(samples[0])
    (folder / "kit").write_bytes(make_kit(summary, parse(config), "s", Channels(b"", 100.0, names)))
    (folder / "names.json").write_text(json.dumps(names))
    (folder / "samples.jsonl").write_text("".join(json.dumps([row[name] for name in names]) + "\n" for row in samples))
    return [json.loads(line) for line in run_script(folder, PREDICT)]


def agreement(summary, rows, answers):
    core = Classifier()
    assert core.add_peer("agent", summary)
    expected = [str(core.predict_one(row)).casefold() for row in rows]
    assert len(set(expected)) > 1
    return sum(wanted == given for wanted, (given, _) in zip(expected, answers, strict=True)) / len(rows)


def summarised(stream, size="4KiB"):
    model = Classifier("512KiB")
    run(model, stream)
    return model.summary(size, active_only=True)


@pytest.mark.parametrize(("labels", "size"), [(100, "1KiB"), (2000, "4KiB"), (2000, "8KiB")])
def test_on_generated_rows(tmp_path, labels, size):
    summary = summarised(sector(labels, 1), size)
    rows = [{name: single(value) for name, value in row.items()} for row, _ in sector(1000, 1, seed=1)]
    share = agreement(summary, rows, on_board(tmp_path, summary, rows))
    print(f"generated, {labels} labels, {size}: {share:.2%}")
    assert share >= 0.99


@pytest.mark.skipif(not os.environ.get("RECURRA_STREAMS"), reason="RECURRA_STREAMS is not set")
@pytest.mark.parametrize("name", ["occupancy", "elec2", "noaa_weather", "outdoor", "rialto"])
def test_on_recorded_streams(tmp_path, name):
    stream = load_stream(name)
    rows = [{key: single(value) for key, value in row.items()} for row in stream.rows[:4000]]
    summary = summarised(zip(rows[:2000], stream.labels, strict=False))
    share = agreement(summary, rows[2000:], on_board(tmp_path, summary, rows[2000:]))
    print(f"{name}: {share:.2%}")
    assert share >= 0.99


def test_on_windows_with_renamed_channels(tmp_path):
    config = BOARD + 'fields = { v = "x", w = "y" }\n'
    config += 'window = { rate = 100, length = "200ms", correlations = [["v", "w"]] }'
    draw, windows = random.Random(0), Windows(parse(config).sources["s"].window, ())
    samples, stream = [], []
    for _ in range(1500):
        size, rise, link = draw.uniform(1, 3), draw.uniform(-0.3, 0.3), draw.uniform(-1, 1)
        for step in range(20):
            x = single(500 + size * math.sin(step) + rise * step)
            y = None if step and draw.random() < 0.02 else single(link * (x - 500) + draw.gauss(0, 0.5))
            samples.append({"x": x, "y": y})
            window = windows.add({"v": x, "w": y})
        stream.append((window[0], (size > 2) + (rise > 0) + (link > 0)))
    summary = summarised(stream[:1000])
    assert all(kind in summary for kind in (b"deviation", b"slope", b"correlation"))
    rows, answers = [row for row, _ in stream[1000:]], on_board(tmp_path, summary, samples[20_000:], config)
    for row, (_, derived) in zip(rows, answers, strict=True):
        assert all(any(value == pytest.approx(known, abs=1e-7) for known in row.values()) for value in derived)
    share = agreement(summary, rows, answers)
    print(f"windows: {share:.2%}")
    assert share >= 0.99


@pytest.mark.parametrize(
    ("decision", "expected"),
    [
        ("", "lo hi lo hi hi hi hi"),
        ('debounce = "20ms"', "lo lo lo lo lo hi hi"),
        ("costs = { HI = 1e6 }", "hi hi hi hi hi hi hi"),
        ("min_confidence = 1", "None None None None None None None"),
    ],
)
def test_the_decision_table_holds_on_the_board(tmp_path, decision, expected):
    summary = summarised(sector(600, 0, concepts=1))
    rows = [{"x0": value} for value in (0.3, 0.7, 0.3, 0.7, 0.7, 0.7, 0.7)]
    answers = on_board(tmp_path, summary, rows, f"{BOARD}[decision]\n{decision}")
    assert [str(state) for state, _ in answers] == expected.split()
