"""The config must read the log's next lines as `replay` read the earlier ones."""

import gzip
import json
import tomllib

import pytest

from agents import Running, base_rows, eventually, recurra

# A log's start, the line for a row, and flags.
LOGS = {
    "plain": ("time,a,b,Truth\n", "2025-01-31T10:{minute:02}:00,{a},{b},{label}\n", ["--time", "TIME"]),
    "spreadsheet": (
        "\ufeffMy logger\r\n\r\nDate;Time;a; b;Truth;;\r\n",
        "03/04/2025;10:{minute:02};{comma_a}*C;-200;{label};;\r\n",
        ["--time", "Date,Time", "--day-first", "--missing", "-200"],
    ),
    "tabs": ('row\ta\t"b ""\\x"\tTruth\n', "{row}\t{a}\t{b}\t{label}\n", []),
    "json": ("", '{{"ts": {epoch}, "a": {a}, "more": {{"b": {b}}}, "Truth": "{label}"}}\n', []),
}


def lines(form, pairs):
    return "".join(
        form.format(
            **row, label=label, row=n, minute=n % 60, epoch=1738317600 + n, comma_a=str(row["a"]).replace(".", ",")
        )
        for n, (row, label) in enumerate(pairs)
    )


@pytest.mark.parametrize("kind", LOGS)
def test_the_agent_goes_on_where_the_log_ends(tmp_path, kind):
    start, form, flags = LOGS[kind]
    log = tmp_path / "my log.txt"
    log.write_bytes((start + lines(form, base_rows(300))).encode())
    assert "'my log.toml'" in recurra("init", log, "--label", "truth", *flags, cwd=tmp_path).stdout
    config, state = tmp_path / "my log.toml", tmp_path / "my log.state"
    with Running(state, "--config", config) as agent:
        eventually(lambda: agent.status()["sources"])
        with log.open("ab") as file:
            file.write(lines(form, [({"a": 0.95, "b": 0.5}, "hi"), ({"a": 0.05, "b": 0.5}, "lo")]).encode())
        assert [agent.answer()["prediction"] for _ in range(2)] == ["hi", "lo"]
        assert (agent.status()["labels"]["learned"], agent.status()["rejected"]) == (302, 0)
        agent.stop()
    last = recurra("labels", "--state", state).messages[-1]
    assert float(last["a"]) == 0.05
    assert len(last) == (3 if kind == "spreadsheet" else 4)  # with the export's time and label


def test_a_log_that_cannot_be_followed_gets_a_config_for_stdin(tmp_path):
    text = "".join(json.dumps({**row, "label": label}) + "\n" for row, label in base_rows(100))
    (tmp_path / "old.jsonl.gz").write_bytes(gzip.compress(text.encode()))
    assert "cannot be followed" in recurra("init", "old.jsonl.gz", cwd=tmp_path).stderr
    assert recurra("run", "--config", tmp_path / "old.toml", send=[{"a": 0.99}]).answers[0]["prediction"] == "hi"


def test_nothing_is_overwritten_and_a_failure_leaves_nothing(tmp_path):
    (tmp_path / "log.csv").write_text("a,b,y\n1.5,2,\n0.5,7,\n,,\n")
    for label, cause in (("z", "The columns are"), ("y", "has a label")):
        assert cause in recurra("init", "log.csv", "--label", label, cwd=tmp_path, status=1).stderr
        assert [path.name for path in tmp_path.iterdir()] == ["log.csv"]
    recurra("init", "log.csv", "--context", "B", cwd=tmp_path)
    assert tomllib.loads((tmp_path / "log.toml").read_text())["context"] == ["b"]
    assert "a = 0.5" in recurra("check", tmp_path / "log.toml").stdout
    assert "exists already" in recurra("init", "log.csv", cwd=tmp_path, status=1).stderr
