import os
import signal
import socket
import subprocess

import pytest

from agents import PATIENCE, RECURRA
from recurra.device.watchdog import watchdogs
from recurra.service.client import ask


@pytest.mark.parametrize("abstract", [False, True])
def test_ready_means_answering_and_the_loop_feeds_the_watchdog(tmp_path, abstract):
    address = f"@recurra-test-{os.getpid()}" if abstract else str(tmp_path / "notify")
    (config := tmp_path / "room.toml").write_text("")
    variables = os.environ | {"NOTIFY_SOCKET": address, "WATCHDOG_USEC": "100000"}
    with socket.socket(socket.AF_UNIX, socket.SOCK_DGRAM) as systemd:
        systemd.bind(address.replace("@", "\0"))
        systemd.settimeout(PATIENCE)
        with subprocess.Popen([*RECURRA, "run", "--config", config], stdin=subprocess.PIPE, env=variables) as agent:
            assert systemd.recv(64) == b"READY=1"
            assert ask(str(tmp_path / "room.state"), {"command": "status"})["pid"] == agent.pid
            assert [systemd.recv(64) for _ in range(3)] == [b"WATCHDOG=1"] * 3
            agent.send_signal(signal.SIGTERM)
    assert agent.returncode == 0


def test_a_message_that_was_not_taken_is_sent_again_and_helpers_inherit_nothing(tmp_path, monkeypatch):
    monkeypatch.setenv("NOTIFY_SOCKET", str(tmp_path / "notify"))
    monkeypatch.delenv("WATCHDOG_USEC", raising=False)
    (watchdog,) = watchdogs()
    assert watchdogs() == []
    watchdog.tick(100)
    with socket.socket(socket.AF_UNIX, socket.SOCK_DGRAM) as systemd:
        systemd.bind(str(tmp_path / "notify"))
        assert watchdog.deadline == 101
        watchdog.tick(101)
        assert systemd.recv(64) == b"READY=1"
    assert watchdog.deadline == float("inf")
