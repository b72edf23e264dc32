"""What a deployment needs of an init system."""

import shutil
from pathlib import Path
from typing import NamedTuple, Protocol

SIGNATURE = "# Written by Recurra's deploy.sh, which replaces it."


class Service(NamedTuple):
    name: str
    command: list[str]
    agent: str
    notifies: bool  # it says when it is ready, and feeds a watchdog
    memory: int  # bytes
    threads: int  # at most
    groups: list[str]


class File(NamedTuple):
    content: bytes
    mode: int


class Supervisor(Protocol):
    def prepare(self) -> int:
        """Set up what all agents share, unless it is there. Returns the group that may read configs, or -1."""

    def files(self, service: Service) -> dict[Path, File]: ...

    def create(self, name: str) -> None:
        """Called before a service's files are written."""

    def start(self, name: str) -> None:
        """Now, and at every boot."""

    def stop(self, name: str) -> None:
        """Returns once the process is gone. There may be no such service."""

    def remove(self, name: str) -> None: ...

    def pid(self, name: str) -> int:
        """0 if it is not running."""

    def log(self, name: str) -> str: ...


def service_names(agent: str) -> list[str]:
    """The agent's, then its page's. An agent's name has no dot, so these never clash with another's."""
    return [f"recurra-{agent}", f"recurra-{agent}.ui"]


def shell_script(lines: list[str]) -> File:
    """Termux has no /bin/sh of its own."""
    return File("\n".join([f"#!{shutil.which('sh')}", SIGNATURE, *lines, ""]).encode(), 0o755)
