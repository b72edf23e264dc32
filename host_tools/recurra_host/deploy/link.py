"""The way to a device, over SSH or on this machine, and one request sent along it."""

import json
import os
import shlex
import shutil
import subprocess
import sys
from argparse import ArgumentParser, Namespace
from collections.abc import Iterator
from contextlib import contextmanager, suppress
from pathlib import Path
from tempfile import TemporaryDirectory, TemporaryFile

from recurra_host.deploy.device.machine import DeployError, Json, last_lines
from recurra_host.deploy.device.main import REPLY_MARK
from recurra_host.wheels.wheel import zipped

# One line, which any login shell passes on. The bundle comes on stdin, where no other user can swap it.
_BOOTSTRAP = (
    "import io, sys, tempfile, zipfile; "
    'sys.version_info >= (3, 11) or sys.exit("it has Python %d.%d; 3.11 or later is needed" % sys.version_info[:2]); '
    "folder = tempfile.TemporaryDirectory(); "
    "zipfile.ZipFile(io.BytesIO(sys.stdin.buffer.read())).extractall(folder.name); "
    "sys.path.insert(0, folder.name); "
    "from device.main import main; "
    "main(folder.name)"
)
_SUDO_WITH_PASSWORD = ["sudo", "-k", "-S", "-p", ""]
_NOT_FOUND = 127


def add_link_flags(parser: ArgumentParser) -> None:
    parser.add_argument("hosts", nargs="*", metavar="HOST", help="as ssh takes it: pi@kitchen, ssh://phone:8022")
    parser.add_argument("--local", action="store_true", help="this machine, without SSH")
    parser.add_argument("--prefix", metavar="FOLDER", help="everything is under this folder: runit, and no root")
    parser.add_argument("-F", dest="ssh_config", metavar="FILE", help="ssh's config file")
    parser.add_argument("-o", dest="ssh_options", metavar="OPTION", action="append", default=[], help="passed to ssh")


def device_code() -> dict[str, bytes]:
    return {f"device/{path.name}": path.read_bytes() for path in sorted(Path(__file__).parent.glob("device/*.py"))}


def harmless(text: str) -> str:
    """What a device says must not steer the terminal. The agent's own `printable` is not installed here."""
    return "".join(char if char.isprintable() else " " for char in text)


class Link:
    def __init__(self, host: str | None, ssh: list[str], prefix: str | None) -> None:
        self.name = host or "local"
        self.sudo = False
        self.password: str | None = None
        self._ssh = [*ssh, "--", host] if host else None
        self._prefix = prefix

    def say(self, message: str) -> None:
        for line in message.splitlines():
            print(f"{self.name}: {harmless(line)}", flush=True)

    def accepts(self, password: str) -> bool:
        command = self._command([*_SUDO_WITH_PASSWORD, "true"])
        done = subprocess.run(command, input=f"{password}\n".encode(), capture_output=True)
        return done.returncode == 0

    def ask(self, request: Json, files: dict[str, bytes] | None = None, quiet: bool = False) -> Json:
        message = json.dumps({**request, "prefix": self._prefix}).encode()
        python = "python3" if self._ssh else _local_python()
        sudo = _SUDO_WITH_PASSWORD if self.password is not None else ["sudo", "-n"] if self.sudo else []
        command = self._command([*sudo, python, "-I", "-B", "-c", _BOOTSTRAP])
        reply: Json | None = None
        with TemporaryFile() as errors:
            with subprocess.Popen(command, stdin=subprocess.PIPE, stdout=subprocess.PIPE, stderr=errors) as child:
                assert child.stdin and child.stdout
                with suppress(BrokenPipeError), child.stdin as stdin:
                    if self.password is not None:
                        stdin.write(f"{self.password}\n".encode())  # sudo reads one line, and no further
                    stdin.write(zipped(device_code() | {"request.json": message} | (files or {})))
                for line in (line.decode(errors="replace").rstrip() for line in child.stdout):
                    if line.startswith(REPLY_MARK):
                        reply = json.loads(line.removeprefix(REPLY_MARK))
                    elif not quiet:
                        self.say(line)
            errors.seek(0)
            complaint = last_lines(errors.read().decode(errors="replace"))
        if reply is None and child.returncode == _NOT_FOUND:
            raise DeployError("it has no python3; there, run `sudo apt install python3` or `pkg install python`")
        if reply is None or "error" in reply:
            raise DeployError(reply["error"] if reply else complaint or "the connection was lost")
        return reply

    def close(self) -> None:
        if self._ssh:
            subprocess.run([self._ssh[0], "-O", "exit", *self._ssh[1:]], capture_output=True)

    def _command(self, command: list[str]) -> list[str]:
        return [*self._ssh, shlex.join(command)] if self._ssh else command


def _local_python() -> str:
    """The system's own, if there is one: a service's user may not be able to reach one in somebody's home."""
    return os.environ.get("PYTHON") or shutil.which("python3", path=os.defpath) or sys.executable


@contextmanager
def links(args: Namespace, shared: bool) -> Iterator[list[Link]]:
    """With `shared`, a host's requests go over one connection, so ssh asks for a password once."""
    with TemporaryDirectory(dir="/tmp") as sockets:  # a socket's path must be short
        options = [*args.ssh_options, "ConnectTimeout=20", "ServerAliveInterval=15"]
        if shared:
            options += ["ControlMaster=auto", f"ControlPath={sockets}/%C", "ControlPersist=600"]
        ssh = ["ssh", "-T", *(["-F", args.ssh_config] if args.ssh_config else []), *(f"-o{each}" for each in options)]
        hosts = [*dict.fromkeys(args.hosts), *([None] if args.local else [])]
        opened = [Link(host, ssh, args.prefix) for host in hosts]
        try:
            yield opened
        finally:
            for link in opened if shared else ():
                link.close()
