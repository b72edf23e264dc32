import getpass
import json
import os
import signal
import socket
import subprocess
from contextlib import suppress

import pytest

from agents import eventually, free_port
from emulation import need, new_key, ssh_config


@pytest.fixture(autouse=True)
def system_programs(monkeypatch):
    monkeypatch.setenv("PATH", f"{os.environ['PATH']}:/usr/sbin")


@pytest.fixture
def ssh(tmp_path):
    """ssh's config for two hosts: `kitchen`, a real sshd on loopback, and `gone`, where nothing listens."""
    need("ssh", "sshd")
    if os.geteuid() == 0:
        os.makedirs("/run/sshd", exist_ok=True)
    key, port = new_key(tmp_path / "key"), free_port()
    settings = {
        "ListenAddress": f"127.0.0.1:{port}",
        "HostKey": new_key(tmp_path / "host_key"),
        "AuthorizedKeysFile": f"{key}.pub",
        "PasswordAuthentication": "no",
        "StrictModes": "no",
        "PidFile": "none",
        "LogLevel": "ERROR",
    }
    options = [f"-o{name}={value}" for name, value in settings.items()]

    def listens():
        with socket.socket() as probe:
            return probe.connect_ex(("127.0.0.1", port)) == 0

    with subprocess.Popen(["/usr/sbin/sshd", "-D", "-f", os.devnull, *options]) as server, socket.socket() as closed:
        try:
            eventually(listens)
            closed.bind(("127.0.0.1", 0))
            hosts = {"kitchen": (getpass.getuser(), port), "gone": ("pi", closed.getsockname()[1])}
            yield ssh_config(tmp_path / "ssh_config", key, hosts)
        finally:
            server.terminate()


class Prefix:
    def __init__(self, path):
        self.path = path

    def recurra(self, *arguments):
        return subprocess.run([self.path / "bin/recurra", *arguments], capture_output=True, text=True)

    def status(self, *arguments):
        return json.loads(self.recurra("status", "--json", *arguments).stdout or "null")

    def teach(self):
        eventually(lambda: self.recurra("label", "empty").returncode == 0)
        return self.status()["labels"]["learned"]

    def listing(self):
        """Every file but those that a running service writes."""
        files = (path for part in ("opt", "etc", "bin", "var/service") for path in (self.path / part).rglob("*"))
        return {path: path.lstat().st_mtime_ns for path in files if "supervise" not in path.parts}


@pytest.fixture
def prefix(tmp_path):
    """A scratch prefix under Debian's runsvdir. Its name is Termux's, and has a space."""
    need("runsvdir", "sv", "svlogd")
    path = tmp_path / "my files/com.termux/usr"
    (path / "var/service").mkdir(parents=True)
    variables = os.environ | {"PATH": f"{path}/applets:{os.environ['PATH']}"}
    with subprocess.Popen(["runsvdir", path / "var/service"], env=variables, start_new_session=True) as supervisor:
        yield Prefix(path)
        with suppress(ProcessLookupError):
            os.killpg(supervisor.pid, signal.SIGKILL)
