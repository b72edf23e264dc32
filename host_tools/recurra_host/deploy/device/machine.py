"""What kind of machine this is, where things go on it, and how programs are run there."""

import os
import shutil
import subprocess
import sys
import sysconfig
from contextlib import suppress
from pathlib import Path
from typing import Any

Json = dict[str, Any]


class DeployError(Exception):
    """The message names the cause."""


class Machine:
    def __init__(self, prefix: str | None) -> None:
        termux = [path for path in (os.environ.get("PREFIX", ""), sys.base_prefix) if "com.termux" in path]
        self.termux = bool(termux)
        self.root = Path(prefix or (termux[0] if termux else "/")).expanduser().absolute()
        self.systemd = not (prefix or termux)
        if self.systemd and not Path("/run/systemd/system").exists():
            raise DeployError("it runs neither systemd nor Termux; --prefix FOLDER installs under runit")
        self.home = self.root / "opt/recurra"
        self.venvs = self.home / "venvs"
        self.records = self.home / "agents"
        self.configs = self.root / "etc/recurra"
        self.states = self.root / "var/lib/recurra"
        self.launcher = self.root / ("usr/local/bin/recurra" if self.systemd else "bin/recurra")

    def names(self) -> list[str]:
        return sorted(path.stem for path in self.records.glob("*.json"))

    def facts(self) -> Json:
        sudo = self.systemd and os.geteuid() != 0
        if sudo and not shutil.which("sudo"):
            raise DeployError("it has no sudo; log in as root, or use --prefix FOLDER")
        return {
            **interpreter(),
            "init": "systemd" if self.systemd else "Termux" if self.termux else "runit",
            "sudo": sudo,
            # -k: a password that was typed a moment ago may not count when it is needed.
            "password": sudo and not succeeds("sudo", "-k", "-n", "true"),
            "venvs": [marker.parent.name for marker in self.venvs.glob("*/complete")],
        }


def interpreter() -> Json:
    """Python's own platform counts, not the kernel's: 32-bit Pi OS often runs on a 64-bit kernel."""
    libc = ""
    with suppress(AttributeError, ValueError, OSError):
        libc = os.confstr("CS_GNU_LIBC_VERSION") or ""
    python = f"{sys.version_info.major}.{sys.version_info.minor}"
    return {
        "platform": sysconfig.get_config_var("MULTIARCH") or sysconfig.get_platform(),
        "python": python,
        "libc": libc,
    }


def say(message: str) -> None:
    """A lost connection must not stop an upgrade half-way."""
    with suppress(OSError):
        os.write(1, f"{message}\n".encode(errors="replace"))


def run(*command: str | Path, cwd: Path | None = None, failure: str | None = None) -> str:
    try:
        done = subprocess.run(
            command, cwd=cwd, stdin=subprocess.DEVNULL, capture_output=True, text=True, errors="replace"
        )
    except FileNotFoundError:
        raise DeployError(f"{command[0]} is not installed") from None
    if done.returncode:
        failure = failure or f"`{' '.join(map(str, command))}` failed"
        raise DeployError(f"{failure}:\n{last_lines(done.stderr or done.stdout)}")
    return done.stdout


def succeeds(*command: str | Path) -> bool:
    try:
        run(*command)
    except DeployError:
        return False
    return True


def last_lines(text: str) -> str:
    return "\n".join(text.strip().splitlines()[-15:])


def write(path: Path, content: bytes, mode: int, group: int = -1) -> None:
    """After a power cut the file is the old one or the new one."""
    path.parent.mkdir(parents=True, exist_ok=True)
    draft = path.with_name(f".{path.name}.new")
    with open(os.open(draft, os.O_WRONLY | os.O_CREAT | os.O_TRUNC, 0o600), "wb") as file:
        file.write(content)
        file.flush()
        os.fchown(file.fileno(), -1, group)
        os.fchmod(file.fileno(), mode)
        os.fsync(file.fileno())
    draft.replace(path)


def remove(path: Path) -> None:
    if path.is_dir() and not path.is_symlink():
        shutil.rmtree(path)
    else:
        path.unlink(missing_ok=True)
