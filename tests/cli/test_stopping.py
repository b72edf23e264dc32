import os
import signal
import subprocess

import pytest

from agents import RECURRA, Running, Simulated, as_lines, base_rows, eventually, labelled, recurra

ROWS = labelled(base_rows(200))


def labels_saved(state):
    (state / "history.sqlite").unlink(missing_ok=True)  # so that only the checkpoint counts
    with Simulated(state) as agent:
        return agent.model.labels


@pytest.mark.parametrize("how", [signal.SIGTERM, signal.SIGINT, signal.SIGHUP])
def test_a_signal_saves_all_that_was_sent(tmp_path, how):
    with Running(tmp_path, preexec_fn=lambda: signal.signal(signal.SIGHUP, signal.SIG_DFL)) as agent:
        agent.send(ROWS)
        assert agent.stop(how) == (0, "")
    assert labels_saved(tmp_path) == 200


def test_a_signal_saves_even_while_nobody_reads_the_answers(tmp_path):
    with Running(tmp_path, read_answers=False) as agent:
        agent.send([{"label": "x"}] * 3000)  # fits the pipe in, but its answers do not fit the pipe out
        eventually(lambda: agent.process.stdout.peek(1))
        assert agent.stop()[0] == 0
    assert labels_saved(tmp_path) == 3000


def test_a_closed_stdout_ends_the_run_with_a_save(tmp_path):
    reader, writer = os.pipe()
    os.close(reader)
    assert recurra("run", "--state", tmp_path, send=ROWS, stdout=writer).stderr == ""
    os.close(writer)
    assert labels_saved(tmp_path) == 200


def test_a_full_stdout_is_an_error_but_the_model_is_saved(tmp_path):
    with open("/dev/full", "wb") as full:
        assert "No space left" in recurra("run", "--state", tmp_path, send=ROWS, stdout=full, status=1).stderr
        assert "No space left" in recurra("demo", stdout=full, status=1).stderr
    assert labels_saved(tmp_path) == 200


def test_streams_that_were_never_open_do_not_end_up_in_the_state(tmp_path):
    command = ["sh", "-c", '"$@" >&- 2>&-', "sh", *RECURRA, "run", "--state", tmp_path]
    subprocess.run(command, input=as_lines([*ROWS, b"bad"]), check=True)
    assert labels_saved(tmp_path) == 200


def test_the_model_is_saved_while_the_agent_runs(tmp_path):
    with Running(tmp_path) as agent:
        agent.predict(ROWS)
        eventually(lambda: agent.status()["save"]["seconds_ago"] is not None)
        agent.stop(signal.SIGKILL)
    assert labels_saved(tmp_path) == 200
