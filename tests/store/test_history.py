import random
import zlib
from itertools import pairwise

from agents import Simulated, base_rows, labelled
from recurra.store.history import History
from recurra.support.log import Warnings

HOUR = 3600


def test_a_label_finds_a_row_that_the_model_let_go_and_teaches_once(tmp_path):
    pairs = base_rows(6000)
    labels = [{"id": index, "label": label} for index, (_, label) in enumerate(pairs[:300])]
    with Simulated(tmp_path) as agent:
        agent.feed({"id": index, **row} for index, (row, _) in enumerate(pairs))
        assert agent.model.max_waiting < 5000
    with Simulated(tmp_path) as agent:
        agent.feed([*labels, *labels[:7], {"id": "nobody", "label": "hi"}])
        assert agent.pipeline.label_counts == {"matched": 300, "repeated": 7, "expired": 1, "frozen": 0}
        assert agent.model.labels == 300
        assert agent.accuracy(base_rows(200, seed=1)) > 0.9


def test_an_id_means_its_newest_row_whatever_the_ids_look_like(tmp_path):
    draw, newest = random.Random(0), {}
    history = History(tmp_path)
    for row in range(20_000):
        id = draw.choice([draw.randrange(3000), f"{draw.randrange(3000):x}é", row, ""])
        newest[str(id)] = row
        history.add(None, row, id, {"a": row}, None, None, False)
    for id in draw.sample(sorted(newest), 300):
        assert history.find(id).row == newest[id]
    assert history.find("absent") is None
    history.close()


def test_a_fast_stream_is_thinned_to_fit_and_still_reaches_back_the_whole_time(tmp_path):
    with Simulated(tmp_path, max_age=HOUR, max_size=1 << 18) as agent:
        agent.feed((row for row, _ in base_rows(40_000)), seconds_each=0.25)
        now = agent.clock.wall()
        times = [entry.arrived for entry in agent.history.after(0)]
        assert now - HOUR - 600 < times[0] < now - HOUR
        assert max(later - earlier for earlier, later in pairwise(times)) < 3
        assert agent.history.thinned > 20_000
    assert (tmp_path / "history.sqlite").stat().st_size < 1 << 18


def test_labelled_rows_are_the_last_to_be_thinned(tmp_path):
    rows = [{**row, "label": label if index % 100 == 0 else None} for index, (row, label) in enumerate(base_rows(9000))]
    with Simulated(tmp_path, max_size=1 << 17) as agent:
        agent.feed(rows, seconds_each=0)
        assert agent.history.thinned > 5000
        assert sum(entry.label is not None for entry in agent.history.after(0)) == 90


def test_restarts_do_not_grow_the_history_past_its_size(tmp_path):
    for seed in range(12):
        with Simulated(tmp_path, max_size=1 << 16) as agent:
            agent.feed((row for row, _ in base_rows(2000, seed)), seconds_each=0)
    assert 1 << 15 < History(tmp_path).size <= 1 << 16


def test_a_day_with_labels_in_its_first_half_makes_a_bounded_number_of_saves(tmp_path):
    rows = labelled(base_rows(1440))
    with Simulated(tmp_path) as agent:
        saves = []
        for row in rows + [{**row, "label": None} for row in rows]:
            agent.feed([row], seconds_each=30)
            saves.append(agent.saved_at)
        assert 40 < len(set(saves[:1440])) <= 48 + 10
        assert 10 < len(set(saves[1440:])) <= 12 + 2
        agent.wait(2 * HOUR)
        assert agent.deadline == float("inf")


def test_setting_the_clock_loses_no_row_and_no_checkpoint(tmp_path):
    with Simulated(tmp_path) as agent:
        for step in (0, -HOUR, 365 * 24 * HOUR):
            agent.clock.step(step)
            agent.feed({"id": f"{step} {index}", "a": index} for index in range(1200))
        assert agent.labels.label_last("x", 1800 - 0.5).rows_found == 1800
        assert agent.labels.label_last("y", 2 * HOUR).rows_found == 3600
        agent.clock.step(HOUR)
        agent.wait(1)
        assert agent.labels.undo().value == "y"
        agent.clock.step(-2 * 365 * 24 * HOUR)
        agent.feed([{"id": "0 0", "label": "z"}])
    with Simulated(tmp_path, agent.clock) as restarted:
        assert restarted.model.classes == ["x", "z"]


def test_repeated_warnings_are_held_back_and_counted(capfd):
    now = [0.0]
    warn = Warnings(burst=2, interval=60, clock=lambda: now[0])
    for _ in range(100):
        warn("disk", "full\x1b[2J")
    warn("other", "news")
    now[0] = 61
    warn("disk", "still full")
    assert capfd.readouterr().err.splitlines() == [
        *["recurra: full\\x1b[2J"] * 2,
        "recurra: news",
        "recurra: still full (and 98 similar warnings not shown)",
    ]


def test_any_entry_comes_back_as_it_was_given(tmp_path):
    draw, history, given = random.Random(1), History(tmp_path), []
    odd = [None, True, False, "", "é" * 15, "é" * 16, "x" * 300, 0.0, -0.0, 2.5, 1e300, 1e-300, float("inf")]
    odd += [sign * (2**bits + step) for sign in (1, -1) for bits in (0, 7, 16, 31, 32, 62) for step in (-1, 0)]
    for row in range(6000):
        names = draw.choice([range(3), range(3), range(1, 4), range(15), range(16), range(0)])
        values = {f"n{name}": draw.choice([draw.random(), draw.choice(odd)]) for name in names}
        given.append((draw.choice([None, 1.7e9 + row]), row, str(row), values, *draw.choices(odd, k=2), row % 2 == 0))
        history.add(*given[-1])
        assert history.newest_row().row == row
    assert repr([entry[2:] for entry in history.after(0)]) == repr(given)
    for row in draw.sample(range(6000), 200):
        assert repr(history.find(row)[:]) == repr((row + 1, 0.0, *given[row]))
    history.close()


def test_a_burst_is_written_seldom_and_within_a_second(tmp_path):
    with Simulated(tmp_path) as agent:
        sizes = set()
        for row, _ in base_rows(20_000):
            agent.feed([row], seconds_each=0)
            sizes.add(agent.history.size)
        assert len(sizes) == 2
        agent.wait(1)
        assert sum(1 for _ in History(tmp_path, owner=False).after(0)) == 20_000


def test_catching_up_reads_each_block_once_even_when_ids_repeat(tmp_path, monkeypatch):
    agent = Simulated(tmp_path)
    for index, (row, label) in enumerate(base_rows(10_000)):
        agent.feed([{"id": index % 10, **row}, {"id": index % 10, "label": label}], seconds_each=0)
    agent.history.flush()
    agent.crash()
    reads, decompress = [], zlib.decompress
    monkeypatch.setattr(zlib, "decompress", lambda data, **size: reads.append(len(data)) or decompress(data, **size))
    with Simulated(tmp_path) as restarted:
        assert restarted.model.labels == 10_000
        assert sum(reads) < 3 * restarted.history.size  # twice more where a block begins with a label
