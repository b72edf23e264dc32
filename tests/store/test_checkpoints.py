import math
import os
import random
import resource
import shutil
import stat
import tracemalloc
import zlib

import msgpack
import pytest

from agents import Running, Simulated, base_rows, labelled, recurra
from recurra import StateError
from recurra.pipeline.settings import Settings
from recurra.store import checkpoints
from recurra.store.checkpoints import Checkpoints
from recurra.store.folder import StateFolder

FIRST, SECOND = labelled(base_rows(100)), labelled(base_rows(50, seed=1))


@pytest.fixture
def state(tmp_path):
    """A folder that was saved after 100 labels, and again after 150."""
    for rows in (FIRST, SECOND):
        with Simulated(tmp_path / "state") as agent:
            agent.feed(rows, seconds_each=0)
    return tmp_path / "state"


def contents(folder):
    return {path.name: path.read_bytes() for path in folder.iterdir()}


@pytest.mark.parametrize("cut", [1, 1999, 2020])
def test_a_restart_changes_no_prediction_and_no_event(tmp_path, cut):
    pairs = base_rows(2000) + base_rows(2000, 1, flipped=True) + base_rows(2000, 2)
    steps = [
        [{"id": index, **row}, *([{"id": index - 30, "label": pairs[index - 30][1]}] if index >= 30 else [])]
        for index, (row, _) in enumerate(pairs)
    ]
    before, after = ([line for step in part for line in step] for part in (steps[:cut], steps[cut:]))
    halves = [recurra("run", "--state", tmp_path, send=half) for half in (before, after)]
    assert halves[0].messages + halves[1].messages == recurra("run", send=before + after).messages
    assert halves[1].stderr == ""


def test_saved_settings_hold_until_a_flag_changes_them(tmp_path):
    def settings(*flags):
        with Running(tmp_path, *flags) as agent:
            agent.predict([{"t": "2025-01-01 10:00", "a": 1, "leak": 1, "place": "lab", "label": "x"}])
            budget, (_, log) = agent.status()["memory"]["budget"], agent.stop()
        with Simulated(tmp_path, settings=Settings()) as saved:
            assert not {"t", "leak"} & set(saved.model.features())
            return budget, set(saved.model.context), log

    context = {"place", "hour_of_day", "day_of_week"}
    assert settings("--budget", "256KiB", "--context", "place", "--time", "t", "--ignore", "leak") == (
        1 << 18,
        context,
        "",
    )
    assert settings() == (1 << 18, context, "")
    budget, names, log = settings("--budget", "128KiB", "--context", "")
    assert (budget, names) == (1 << 17, context - {"place"})
    assert "context was saved as place, and is now none" in log


def test_a_damaged_checkpoint_is_set_aside_and_the_history_makes_up_for_it(state):
    (state / "model.sqlite").write_bytes(b"ruined" * 1000)
    done = recurra("run", "--state", state, send=[{"a": 0.9, "b": 0.5}])
    assert "set aside as model.sqlite.damaged, starting from previous.sqlite" in done.stderr
    assert done.answers[0]["prediction"] == "hi"
    assert (state / "model.sqlite.damaged").read_bytes() == b"ruined" * 1000
    with Simulated(state) as agent:
        assert agent.model.labels == 150


@pytest.mark.parametrize("name", ["model.sqlite", "history.sqlite", "labels.sqlite"])
def test_no_cut_or_flipped_bit_stops_a_start_or_changes_the_model(state, tmp_path, name):
    with Simulated(state) as agent:
        agent.labels.label_last("hi", 60)
        expected = agent.model.to_bytes()
    draw, original = random.Random(0), (state / name).read_bytes()
    for trial in range(50):
        data = bytearray(original)
        if trial % 6 == 0:
            del data[draw.randrange(len(data)) :]
        else:  # SQLite's own structures lie at the two ends of a page
            page = 4096 * draw.randrange(min(5, len(data) // 4096))
            data[page + draw.choice([draw.randrange(120), 4095 - draw.randrange(400)])] ^= 1 << draw.randrange(8)
        copy = shutil.copytree(state, tmp_path / str(trial))
        (copy / name).write_bytes(data)
        with Simulated(copy) as agent:
            assert agent.model.to_bytes() == expected
            agent.feed(SECOND[:2])
            agent.labels.label_row("lo")


@pytest.mark.parametrize("name", ["model.sqlite", "history.sqlite", "labels.sqlite"])
def test_a_file_that_ends_inside_a_page_stops_no_start(state, tmp_path, name):
    with Simulated(state) as agent:
        agent.labels.label_last("hi", 60)
        expected = agent.model.to_bytes()
    for size in range(100, (state / name).stat().st_size, 4096):
        copy = shutil.copytree(state, tmp_path / str(size))
        os.truncate(copy / name, size)
        with Simulated(copy) as agent:
            assert agent.model.to_bytes() == expected


def test_with_no_good_copy_the_start_is_refused_and_nothing_is_touched(state):
    for name in ("model.sqlite", "previous.sqlite"):
        os.truncate(state / name, 5000)
    before = contents(state)
    assert "model.sqlite: the file is damaged" in recurra("run", "--state", state, send=FIRST, status=1).stderr
    assert contents(state) == before


@pytest.mark.parametrize("part", ["model", "agent"])
def test_a_later_versions_state_is_refused_and_left_untouched(state, part):
    folder = StateFolder(state)
    with Checkpoints(folder).opened("model.sqlite") as opened:
        parts = {name: data[:] for name, data in opened.items()}
    saved = msgpack.unpackb(parts[part])
    saved[1 if part == "model" else "format"] += 1
    Checkpoints(folder).write({**parts, part: msgpack.packb(saved)})
    folder.close()
    before = contents(state)
    with pytest.raises(StateError, match=r"version.*untouched"):
        Simulated(state)
    assert contents(state) == before


def test_a_kill_at_any_step_of_a_save_leaves_a_good_state(state):
    (state / "unfinished.sqlite").write_bytes(b"half")
    os.replace(state / "model.sqlite", state / "previous.sqlite")
    with Simulated(state) as agent:
        agent.feed(FIRST[:1])
        assert agent.model.labels == 151
    assert not (state / "unfinished.sqlite").exists()


def test_on_a_full_disk_the_agent_keeps_predicting_and_spoils_nothing(state):
    def fill_disk():
        resource.setrlimit(resource.RLIMIT_FSIZE, (0, 0))

    done = recurra("run", "--state", state, send=labelled(base_rows(5000)), preexec_fn=fill_disk, status=1)
    assert len(done.answers) == 5000
    assert "the model was not saved" in done.stderr
    with Simulated(state) as agent:
        assert agent.model.labels == 150


def test_one_agent_a_folder(tmp_path):
    with Running(tmp_path) as first:
        assert "in use by another agent" in recurra("run", "--state", tmp_path, status=1).stderr
        assert first.status()["rows"] == 0


def test_a_folder_that_cannot_be_used_is_named_before_any_input_is_taken(tmp_path):
    (tmp_path / "file").touch()
    for path, cause in ((tmp_path / "file", "is a file"), (tmp_path / "file" / "state", "Not a directory")):
        done = recurra("run", "--state", path, send=FIRST, status=1)
        assert cause in done.stderr
        assert done.answers == []


def test_other_users_cannot_read_the_state(state):
    assert not any(path.stat().st_mode & stat.S_IRWXO for path in [state, *state.iterdir()])


def test_a_later_version_is_not_taken_for_damage_by_the_words_of_its_message(state):
    def build(parts):
        raise StateError("version 'damaged' is unknown")

    folder = StateFolder(state)
    with pytest.raises(StateError, match="untouched"):
        Checkpoints(folder).load(build)
    folder.close()


def test_any_slice_of_a_part_reads_back(tmp_path):
    draw, folder = random.Random(0), StateFolder(tmp_path)
    pieces = [draw.randbytes(size) for size in (0, 16384, 5, 70_000, 1)]
    whole = b"".join(pieces)
    Checkpoints(folder).write({"empty": b"", "data": pieces})
    with Checkpoints(folder).opened("model.sqlite") as parts:
        assert (parts["empty"][:], b"".join(parts["data"])) == (b"", whole)
        for _ in range(200):
            span = slice(draw.randrange(90_000), draw.randrange(90_000))
            assert parts["data"][span] == whole[span]
    folder.close()


def test_a_start_expands_a_model_once(tmp_path, monkeypatch):
    with Simulated(tmp_path, settings=Settings()) as agent:
        agent.feed(labelled(base_rows(500)))
    chunks, decompress = [], zlib.decompress
    monkeypatch.setattr(zlib, "decompress", lambda data, **size: chunks.append(data) or decompress(data, **size))
    with Simulated(tmp_path, settings=Settings()) as agent:
        assert len(chunks) == math.ceil(len(agent.model.to_bytes()) / checkpoints._CHUNK_SIZE) + 1


def test_a_start_does_not_hold_a_copy_of_a_larger_model(tmp_path, monkeypatch):
    monkeypatch.setattr(checkpoints, "_MAX_KEPT_CHUNKS", 1)
    draw = random.Random(0).random
    with Simulated(tmp_path, settings=Settings()) as agent:
        agent.feed({**{f"x{n}": draw() for n in range(40)}, "label": draw() > 0.5} for _ in range(5000))
        size = len(agent.model.to_bytes())
    tracemalloc.start()
    with Simulated(tmp_path, settings=Settings()):
        peak = tracemalloc.get_traced_memory()[1]
        tracemalloc.stop()
    assert peak < 1.5 * size
