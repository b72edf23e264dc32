import json
import signal
import socket
import stat

import pytest

from agents import Running, base_rows, labelled, recurra


@pytest.fixture
def agent(tmp_path):
    with Running(tmp_path / "state") as running:
        running.predict(labelled(base_rows(200)))
        yield running


def test_status_finds_the_agent_with_no_flag_and_counts_what_happened(agent):
    agent.send([b"bad", {"id": "nobody", "label": "hi"}])
    agent.predict([{"a": 0.9, "b": 0.5}])
    [status] = recurra("status", "--json").messages
    assert (status["rows"], status["rejected"], status["prediction"]) == (201, 1, "hi")
    assert (status["labels"]["matched"], status["labels"]["expired"]) == (200, 1)
    assert status["recent"]["accuracy"] > 0.85 > status["recent"]["baselines"]["majority"]
    assert 0 < status["memory"]["used"] <= status["memory"]["budget"]
    text = recurra("status").stdout
    assert all(part in text for part in ("recall", "baselines", "concept", "strategy", "memory", "last save"))


def test_with_two_agents_a_command_asks_which_and_a_killed_one_does_not_count(agent, tmp_path):
    with Running(tmp_path / ("deep" * 40)) as second:
        assert second.state in recurra("freeze", status=1).stderr
        assert recurra("status", "--json", "--state", second.state).messages[0]["rows"] == 0
        second.stop(signal.SIGKILL)
    assert recurra("status", "--json").messages[0]["rows"] == 200


def test_with_no_agent_the_commands_say_so_and_make_nothing(tmp_path):
    assert "no running agent" in recurra("status", status=1).stderr
    for command in (["status"], ["label", "x"], ["labels"], ["concepts"], ["freeze"]):
        assert str(tmp_path / "typo") in recurra(*command, "--state", tmp_path / "typo", status=1).stderr
    assert not (tmp_path / "typo").exists()


def test_only_the_owner_and_group_can_open_the_socket(agent, tmp_path):
    assert stat.S_IMODE((tmp_path / "state" / "control.sock").stat().st_mode) == 0o660


def test_a_label_survives_a_kill_and_undo_takes_it_back(agent):
    assert recurra("label", "odd", "--last", "20m").stdout.startswith("odd: 200 rows, of which ")
    agent.stop(signal.SIGKILL)
    with Running(agent.state) as restarted:
        assert "odd" in restarted.status()["classes"]
        assert "took back odd" in recurra("label", "--undo").stdout
        assert "odd" not in restarted.status()["classes"]
        assert restarted.status()["labels"]["learned"] == 200


def test_a_session_an_id_and_an_export_that_replay_reads(agent, tmp_path):
    recurra("label", "walking", "--start")
    agent.predict([{"a": 5.0}] * 10)
    assert agent.status()["labels"]["session"] == "walking"
    assert recurra("label", "--stop").stdout == "walking: 10 rows\n"
    agent.predict([{"id": 7, "a": 9.0}, {"id": 8, "a": 0.1}, {"a": 0.2}])
    agent.send([{"id": 8, "label": "lo"}])
    recurra("label", "running", "--id", "7")
    export = recurra("labels")
    assert [row["label"] for row in export.messages[200:]] == ["walking"] * 10 + ["running", "lo"]
    (tmp_path / "export").write_text(export.stdout)
    [result] = recurra("replay", tmp_path / "export", "--label", "label", "--time", "time", "--json").messages
    assert (result["scored"], result["rejected"], set(result["features"])) == (212, 0, {"a", "b"})


def test_concepts_and_freezing_last_and_work_on_a_stopped_agent_too(agent):
    [[concept]] = recurra("concepts", "--json").messages
    recurra("concepts", "name", concept["id"], "winter")
    recurra("concepts", "pin", concept["id"])
    recurra("freeze")
    agent.predict([{"a": 0.5, "label": "unheard"}])
    assert "99" in recurra("concepts", "forget", 99, status=1).stderr
    agent.stop(signal.SIGKILL)
    state = ["--state", agent.state]
    assert "winter  active, pinned" in recurra("concepts", *state).stdout
    assert "frozen" in recurra("label", "later", *state).stdout
    recurra("unfreeze", *state)
    assert "winter" not in recurra("concepts", "forget", concept["id"], *state).stdout
    with Running(agent.state) as restarted:
        assert set(restarted.status()["classes"]) == {"hi", "lo", "later"}


def test_a_silent_or_confused_client_harms_nobody(agent):
    def connect():
        client = socket.socket(socket.AF_UNIX)
        client.connect(f"{agent.state}/control.sock")
        return client

    requests = [
        b"nonsense",
        b"x" * 70_000,
        b'{"command": "dance"}',
        b'{"command": "label", "label": "x", "last": "soon"}',
        b'{"command": "label", "label": "x", "from": 1e300, "to": 1e301}',
        b'{"command": "pin", "concept": 99999999999999999999999}',
        b'{"command": "stop", "label": [1]}',
    ]
    with connect():
        for request in requests:
            with connect() as client:
                client.sendall(request + b"\n")
                assert json.loads(client.recv(4096))["error"]
        assert agent.predict([{"a": 0.9, "b": 0.5}]) == ["hi"]
