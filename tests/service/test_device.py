import grp
import os
import pty
import signal
import tty

from agents import Running, Simulated, as_lines, base_rows, eventually, labelled, recurra
from device import Mosquitto

FIXED = 'strategy.fixed = "full"\n'


def config(folder, text):
    (folder / "agent.toml").write_text(FIXED + text)
    return folder / "agent.toml"


def test_a_config_answers_as_the_plain_agent_does_and_keeps_its_state_beside_it(tmp_path):
    pairs = base_rows(400)
    lines = [line for id, (row, label) in enumerate(pairs) for line in ({"id": id, **row}, {"id": id, "label": label})]
    expected = recurra("run", send=lines).messages
    for name, text in (("bare", ""), ("source", 'sources.in.type = "stdin"')):
        (tmp_path / name).mkdir()
        assert recurra("run", "--config", config(tmp_path / name, text), send=lines).messages == expected
        with Simulated(tmp_path / name / "agent.state") as saved:
            assert saved.model.labels == 400


def test_the_decision_applies_and_flags_come_before_the_config(tmp_path):
    path = config(tmp_path, 'budget = "128KiB"\ndecision.min_confidence = 0.99')
    with Running(tmp_path / "state", "--config", path, "--budget", "256KiB") as agent:
        assert agent.predict([{"a": 1, "label": "xy"[index % 3 % 2]} for index in range(50)])[-1] is None
        assert agent.status()["memory"]["budget"] == 1 << 18


def test_a_source_labels_a_span_and_its_bad_lines_are_counted(tmp_path):
    lines = [{"a": 1}] * 5 + [b"bad", {"label": "x", "last": "1m"}, {"a": 1}]
    done = recurra("run", "--config", config(tmp_path, 'sources.in.type = "stdin"'), send=lines)
    assert done.answers[-1]["prediction"] == "x"
    assert "1 rejected" in done.stderr
    assert len(recurra("labels", "--config", tmp_path / "agent.toml").messages) == 5


def test_check_names_a_misspelt_key_and_a_silent_source(tmp_path):
    assert "did you mean 'budget'" in recurra("check", config(tmp_path, 'budgte = "1MiB"'), status=1).stderr
    assert "svm" in recurra("check", config(tmp_path, 'learner = "svm"'), status=1).stderr
    text = """
        sources.good = { type = "command", command = ["echo", '{"co2": 612}'], interval = "1s" }
        sources.gone = { type = "serial", port = "no-such-port" }
    """
    good, gone = recurra("check", "--config", config(tmp_path, text), status=1).stdout.splitlines()[-2:]
    assert "good.co2 = 612" in good
    assert "FAILED" in gone
    assert not (tmp_path / "agent.state").exists()


def test_a_socket_in_another_place_is_still_found(tmp_path):
    with Running(tmp_path / "state", "--config", config(tmp_path, 'control.socket = "elsewhere.sock"')):
        assert (tmp_path / "elsewhere.sock").is_socket()
        assert recurra("status", "--json").messages[0]["strategy"]["strategy"] == "full"


def test_the_named_group_gets_the_socket_and_the_folder(tmp_path):
    group = grp.getgrgid(1 if os.geteuid() == 0 else os.getegid())
    with Running(tmp_path / "state", "--config", config(tmp_path, f'control.group = "{group.gr_name}"')) as agent:
        agent.predict([{"a": 1}])
        recurra("label", "x")
        names = ("", "control.sock", "labels.sqlite")
        assert {(tmp_path / "state" / name).stat().st_gid for name in names} == {group.gr_gid}


def test_a_quiet_topic_goes_missing_from_the_rows(tmp_path):
    with Mosquitto(tmp_path) as broker:
        source = '[sources.room]\ntype = "mqtt"\ntopics = ["room/#"]\nmax_age = "500ms"'
        broker.publish(("room/door", "on"), retain=True)
        with Running(tmp_path / "state", "--config", config(tmp_path, broker.table + source)) as agent:
            agent.answer()
            recurra("label", "first")
            eventually(lambda: agent.status()["sources"]["room"]["silent_for"] > 0.6)
            broker.publish(("room/co2", "612"))
            agent.answer()
            recurra("label", "second")
            first, second = (row.keys() - {"time", "label"} for row in recurra("labels").messages)
    assert (first, second) == ({"room/door"}, {"room/co2"})


def test_a_flood_with_a_blocked_output_sheds_only_unlabelled_rows(tmp_path):
    board, port = pty.openpty()
    tty.setraw(port)
    path = config(tmp_path, f'sources.board = {{ type = "serial", port = "{os.ttyname(port)}" }}')
    with Running(tmp_path / "state", "--config", path, read_answers=False) as agent, open(board, "wb", 0) as serial:
        eventually(lambda: serial.write(b'{"a": 0}\n') and agent.status()["rows"])
        lines = [{"a": index, "label": None if index % 500 else "x"} for index in range(60_000)]
        serial.write(as_lines(lines))
        eventually(lambda: agent.status()["labels"]["learned"] == 120)
        status = agent.status()
        assert status["sources"]["board"]["shed_labels"] == 0
        assert status["outputs"]["stdout"]["dropped"] > 0
        assert agent.stop()[0] == 0
    os.close(port)


def test_a_signal_loses_no_label_that_a_source_has_queued(tmp_path):
    with Running(tmp_path / "state", "--config", config(tmp_path, 'sources.in.type = "stdin"')) as agent:
        agent.send(labelled(base_rows(1000)))
        eventually(lambda: agent.status()["sources"]["in"]["readings"] == 1000)
        assert agent.stop(signal.SIGTERM)[0] == 0
    with Simulated(tmp_path / "state") as saved:
        assert saved.model.labels == 1000
