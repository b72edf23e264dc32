"""The phone's path, with Debian's runit and compiler. Termux's own commands are fakes that note their calls."""

import os
import signal
import subprocess
import sys

from agents import eventually
from deployment import Clone, write_config

# Android denies these.
DENYING_PSUTIL = """
def __getattr__(name):
    if name.startswith("__"):
        raise AttributeError(name)
    def denied(*_, **__):
        raise PermissionError(13, "Permission denied", "/proc/stat")
    return denied
"""


def test_a_phone_builds_the_agent_and_keeps_it_running(tmp_path, prefix):
    applets, calls = prefix.path / "applets", tmp_path / "calls"
    applets.mkdir()
    scripts = {name: f'echo {name} "$@" >> {calls}' for name in ("pkg", "service-daemon", "termux-wake-lock")}
    scripts |= {"dpkg-query": "exit 1", "quick-cc": 'exec cc "$@" -O0'}
    for name, script in scripts.items():
        (applets / name).write_text(f"#!/bin/sh\n{script}\n")
        (applets / name).chmod(0o755)
    (tmp_path / "psutil.py").write_text(DENYING_PSUTIL)
    (prefix.path / "etc/recurra").mkdir(parents=True)
    (prefix.path / "etc/recurra/room.env").write_text(f"PYTHONPATH={tmp_path}\n")

    phone = {"PREFIX": str(prefix.path), "PATH": f"{applets}:{os.environ['PATH']}", "CC": "quick-cc"}
    clone = Clone(tmp_path / "clone", "--local", "--settle=1", PYTHON=sys._base_executable, **phone)
    said = clone.deploy("--config", write_config(tmp_path))

    assert "Termux" in said
    assert not list(prefix.path.rglob("core/*.abi3.so"))
    assert calls.read_text().splitlines() == [
        "pkg install -y termux-services",
        "service-daemon start",
        "pkg install -y clang python-psutil",
        "termux-wake-lock",
    ]
    assert prefix.teach() == 1
    pid = prefix.status()["pid"]
    os.kill(pid, signal.SIGKILL)
    assert eventually(lambda: (now := prefix.status()) and now["pid"] != pid and now)["labels"]["learned"] == 1

    clone.deploy("--uninstall")
    assert subprocess.run(["sv", "status", prefix.path / "var/service/recurra-room"], capture_output=True).returncode
    assert (prefix.path / "var/lib/recurra/room").is_dir()
