import gzip
import os
import pty
import signal
import subprocess

import pytest

from agents import RECURRA, Simulated, as_lines, base_rows, labelled, recurra, strict_json

PAIRS = base_rows(1500)


@pytest.fixture
def table(tmp_path):
    path = tmp_path / "log.csv"
    path.write_text("a,b,label\n" + "".join(f"{row['a']},{row['b']},{label}\n" for row, label in PAIRS))
    return path


def report(path, *flags):
    [result] = recurra("replay", path, "--json", *flags).messages
    return {name: value for name, value in result.items() if "second" not in name and name != "ram_hours"}


def test_replay_scores_exactly_what_run_answers(table):
    result = report(table, "--label", "label")
    answers = recurra("run", send=labelled(PAIRS)).answers
    right = sum(answer["prediction"] == label for answer, (_, label) in zip(answers, PAIRS, strict=True))
    assert (result["rows"], result["rejected"], result["accuracy"]) == (1500, 0, right / 1500)
    assert result["features"] == {"a": "number", "b": "number"}
    assert result["baselines"] == pytest.approx({"majority": 0.5, "repeat_last": 0.5}, abs=0.05)


def test_a_gzipped_file_of_json_lines_gives_the_same_result(table, tmp_path):
    (tmp_path / "log.jsonl.gz").write_bytes(gzip.compress(as_lines(labelled(PAIRS))))
    assert report(tmp_path / "log.jsonl.gz", "--label", "label") == report(table, "--label", "label")


def test_a_text_column_is_read_as_words(tmp_path):
    words = {"hi": "Prize", "lo": "lunch"}
    lines = (f"note {index} {words[label]},{label}\n" for index, (_, label) in enumerate(PAIRS[:300]))
    (tmp_path / "log.csv").write_text("message,label\n" + "".join(lines))
    result = report(tmp_path / "log.csv", "--label", "label", "--text", "message")
    assert result["features"] == {"message": "text"}
    assert result["accuracy"] > 0.95


def test_a_recorded_protocol_with_labels_by_id_is_scored(tmp_path):
    rows = [{"id": index, **row} for index, (row, _) in enumerate(PAIRS)]
    labels = [{"id": index, "label": label} for index, (_, label) in enumerate(PAIRS)]
    lines = [*rows[:5], *(line for pair in zip(rows[5:], labels, strict=False) for line in pair), *labels[-5:]]
    (tmp_path / "log").write_bytes(as_lines(lines))
    result = report(tmp_path / "log", "--label", "label")
    assert (result["rows"], result["scored"], result["labels_learned"]) == (1500, 1500, 1500)
    assert result["accuracy"] > 0.9


def test_scarce_and_late_labels_still_score_every_row(table):
    scarce = report(table, "--label", "label", "--label-share", "5%")
    assert scarce["scored"] == 1500
    assert 40 < scarce["labels_learned"] < 110
    late = report(table, "--label", "label", "--label-delay", "1000", "--budget", "64KiB")
    assert late["labels_learned"] == 1500
    assert 0.25 < late["accuracy"] < 1 / 3


def test_the_summary_has_all_its_parts(table):
    text = recurra("replay", table, "--label", "label").stdout
    for part in ("accuracy", "kappa", "recall", "majority", "repeat last label", "concepts", "memory", "speed"):
        assert part in text


def test_without_a_label_the_file_is_only_described(table, tmp_path):
    result = report(table, "--state", tmp_path / "state")
    assert (result["rows"], result["accuracy"], result["features"]["label"]) == (1500, None, "category")
    assert not (tmp_path / "state").exists()


def test_the_readers_flags_reach_it(tmp_path):
    lines = ["Zeit;Wärme;Lage", "03/04/2025 10:00;1,500;an", "04/04/2025 10:00;-200;aus"]
    (tmp_path / "log").write_text("\n".join(lines), encoding="cp1252")
    flags = ["--label", "Lage", "--time", "Zeit", "--encoding", "cp1252", "--missing", "-200", "--decimal", ","]
    assert "--day-first" in recurra("replay", tmp_path / "log", *flags, status=1).stderr
    result = report(tmp_path / "log", *flags, "--day-first")
    assert (result["features"], result["context"]) == ({"Wärme": "number"}, ["hour_of_day", "day_of_week"])


def test_run_continues_what_replay_taught(table, tmp_path):
    report(table, "--label", "label", "--label-delay", "3", "--label-share", "0.5", "--state", tmp_path / "state")
    done = recurra("run", "--state", tmp_path / "state", send=[{"a": 0.9, "b": 0.5}, {"id": 1499, "label": "lo"}])
    assert done.answers[0]["prediction"] == "hi"
    assert "no row has the id 1499" in done.stderr


def test_a_replay_that_fails_leaves_the_state_alone(tmp_path):
    (tmp_path / "log").write_bytes(as_lines(labelled(PAIRS)))
    done = recurra("replay", tmp_path / "log", "--label", "lable", "--state", tmp_path / "state", status=1)
    assert "lable" in done.stderr
    assert os.listdir(tmp_path / "state") == []


def test_an_interrupted_replay_reports_and_keeps_what_it_learned(tmp_path):
    command = [*RECURRA, "replay", "/dev/stdin", "--label", "label", "--json", "--state", tmp_path]
    with subprocess.Popen(command, stdin=subprocess.PIPE, stdout=subprocess.PIPE, bufsize=0) as process:
        process.stdin.write(as_lines(labelled(PAIRS * 20)))  # far more than a pipe holds, so it is well under way
        process.send_signal(signal.SIGTERM)
        result = strict_json(process.stdout.read())
    assert (process.returncode, result["interrupted"]) == (130, True)
    with Simulated(tmp_path) as agent:
        assert agent.model.labels >= result["labels_learned"] > 1000


def test_a_terminal_gets_a_progress_bar_and_a_pipe_none(table):
    assert recurra("replay", table, "--label", "label").stderr == ""
    screen, terminal = pty.openpty()
    subprocess.run([*RECURRA, "replay", table], stderr=terminal, stdout=subprocess.DEVNULL, check=True)
    assert b"% " in os.read(screen, 4096)
    os.close(screen)
    os.close(terminal)


def test_the_demo_shows_a_recall():
    text = recurra("demo").stdout
    first_summer, last_summer = (float(text.split(season)[1].split("%")[0]) for season in ("summer 1", "summer 3"))
    assert "recalled" in text.split("summer 3")[1].splitlines()[0]
    assert last_summer > first_summer + 20


def test_every_command_has_help():
    overview = recurra().stdout
    for command in ("demo", "run", "replay", "check", "status", "label", "labels", "concepts", "freeze", "unfreeze"):
        assert command in overview
        assert f"usage: recurra {command}" in recurra(command, "--help").stdout
