import signal

import pytest

from agents import Running, as_lines, base_rows, eventually, labelled

ROWS = labelled(base_rows(30))


def append(path, messages):
    with path.open("ab") as file:
        file.write(as_lines(messages))


def start(folder):
    (folder / "agent.toml").write_text('strategy.fixed = "full"\nsources.s = { type = "file", path = "log" }')
    return Running(folder / "state", "--config", folder / "agent.toml")


def has_rows(agent, count):
    eventually(lambda: agent.status()["rows"] >= count)


@pytest.mark.parametrize("meanwhile", ["grows", "renamed", "copied and cut", "killed"])
def test_lines_written_while_the_agent_was_down_are_read_once(tmp_path, meanwhile):
    log = tmp_path / "log"
    append(log, ROWS[:3])  # from before the first start
    with start(tmp_path) as agent:
        append(log, [*ROWS[:10], {"id": "x", "a": 0.9}])
        has_rows(agent, 11)
        agent.stop(signal.SIGKILL if meanwhile == "killed" else signal.SIGTERM)
    append(log, [{"id": "x", "label": "hi"}, *ROWS[10:20]])
    if meanwhile == "renamed":
        log.rename(tmp_path / "old")
    elif meanwhile == "copied and cut":
        (tmp_path / "log.1").write_bytes(log.read_bytes())
        log.write_bytes(b"")
    append(log, [*ROWS[20:], {"id": "end", "a": 0.1}])
    with start(tmp_path) as agent:
        while agent.answer().get("id") != "end":
            pass
        status = agent.status()
    assert (status["rows"], status["labels"]["learned"]) == (32, 31)


def test_a_label_for_the_last_moments_is_not_put_on_a_whole_backlog(tmp_path):
    with start(tmp_path) as agent:
        agent.stop()
    append(tmp_path / "log", [{"a": 0.1}, {"a": 0.2}, {"label": "hi", "last": "10ms"}, {"a": 0.3}])
    with start(tmp_path) as agent:
        has_rows(agent, 3)
        assert agent.status()["labels"]["learned"] == 0
        assert "its rows are not known" in agent.stop()[1]
