import random

import pytest

from agents import Simulated, base_rows, labelled, recurra
from recurra.formats.screen import Screen
from recurra.pipeline.settings import Settings

ROWS = labelled(base_rows(60))


def screened(name, values):
    screen, rows = Screen(()), [{name: value} for value in values]
    for row in rows:
        screen.apply(row)
    return [row.get(name) for row in rows]


def test_times_row_numbers_and_ids_change_no_answer():
    cluttered = [{"ts": 1.75e9 + n, "seq": n, "when": f"2025-01-31 10:00:{n:02}", **row} for n, row in enumerate(ROWS)]
    done = recurra("run", send=cluttered)
    assert done.stdout == recurra("run", send=ROWS).stdout
    assert "'ts' is not used as a feature: it is a time" in done.stderr
    assert "'seq' is not used as a feature: it is a row number" in done.stderr


@pytest.mark.parametrize("name", ["t", "n", "line_voltage", "idle_time", "co2", "accel.0"])
def test_a_name_alone_leaves_nothing_out(name):
    draw = random.Random(1)
    values = [draw.randrange(200, 260) for _ in range(100)]
    assert screened(name, values)[10:] == values[10:]


def test_a_counter_with_no_telling_name_is_kept_but_not_silently():
    done = recurra("run", send=[{"frame": n} for n in range(30)])
    assert done.stderr.count("'frame' counts up like a row number") == 1
    assert screened("frame", range(50)) == list(range(50))


def test_a_temperature_that_rose_for_a_while_comes_back():
    values = [20 + n / 10 for n in range(30)] + [23 + n % 3 / 10 for n in range(300)]
    assert screened("t", values)[-50:] == values[-50:]


@pytest.mark.parametrize(
    ("sent", "read"),
    [
        (["unavailable"] * 30 + ["21,5", "22,5"], 22.5),
        (["21.5 C"] * 30, 21.5),
        (["21"] * 30 + ["21,5"], 21.5),
        (["1st", "2nd", "3rd"] * 10, "3rd"),
        (["open", "shut"] * 15, "shut"),
        (["192.168.1.7", "192.168.1.9"] * 15, "192.168.1.9"),
    ],
)
def test_numbers_in_text(sent, read):
    assert screened("x", sent)[-1] == read


def test_a_late_label_may_carry_a_time(tmp_path):
    with Simulated(tmp_path) as agent:
        agent.feed({"id": n, "ts": 1.75e9 + n, "a": n % 2} for n in range(30))
        agent.feed([{"id": 29, "ts": 1.76e9, "label": "odd"}])
        assert (agent.model.rows, agent.pipeline.label_counts["matched"]) == (30, 1)


def test_a_stream_is_read_as_the_file_that_trained_the_model(tmp_path):
    lines = [f"{n};{str(row['a']).replace('.', ',')} kW;{row['label']}" for n, row in enumerate(ROWS)]
    (tmp_path / "log.csv").write_text("\n".join(["k;power;truth", *lines]))
    recurra("replay", tmp_path / "log.csv", "--label", "truth", "--missing=-200", "--state", tmp_path / "state")
    with Simulated(tmp_path / "state") as agent:
        agent.feed([{"k": 7, "power": "0,900 kW", "truth": "lo", "other": -200}])
        assert (agent.pipeline.last_values, agent.pipeline.last_prediction) == ({"power": 0.9}, "hi")


def test_a_flag_finds_its_field_in_any_letter_case():
    rows = [{"when": 1.75e9 + 3600 * n, "place": "ab"[n % 2], "noise": n % 7, **row} for n, row in enumerate(ROWS)]
    rows += [{"id": 1, "a": 0.9}, {"id": 1, "noise": 3, "label": "hi"}]
    done = recurra("run", "--time", "When", "--context", "PLACE", "--ignore", "Noise", send=rows)
    exact = [{{"when": "When", "place": "PLACE", "noise": "Noise"}.get(k, k): v for k, v in r.items()} for r in rows]
    assert done.stdout == recurra("run", "--time", "When", "--context", "PLACE", "--ignore", "Noise", send=exact).stdout
    assert "'when' is read as 'When'" in done.stderr


def test_an_exact_name_wins_even_when_it_is_missing_from_a_row(tmp_path):
    with Simulated(tmp_path, settings=Settings(ignore=["t"])) as agent:
        agent.feed([{"T": 21.5, "t": 1}, {"T": 22.5}])
        assert agent.pipeline.last_values == {"T": 22.5}


def test_the_fields_of_a_wide_row_are_judged_once(monkeypatch):
    screen, row = Screen(()), {f"f{index}": 0.5 for index in range(5000)}
    screen.apply(row)
    monkeypatch.setattr(screen, "_watch", lambda name, value: None)
    screen.apply(row)
    assert len(row) == 5000
