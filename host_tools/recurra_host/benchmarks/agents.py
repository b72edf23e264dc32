"""Real agents, and a real broker, for the benchmarks."""

import getpass
import json
import socket
import subprocess
import time
from collections.abc import Iterable, Iterator
from contextlib import contextmanager, suppress
from pathlib import Path
from typing import Any

from recurra.service.client import NotRunning, ask
from recurra_host.benchmarks.options import need_modules, need_program
from recurra_host.benchmarks.processes import environment, recurra_command

STARTING_SECONDS = 60.0


class AgentProcess:
    """`recurra run`, with its state and log in `folder`. Its answers are thrown away, unless `stdout` takes them."""

    def __init__(self, folder: Path, config: str | None = None, *flags: str, stdout: int = subprocess.DEVNULL) -> None:
        self.state = str(folder / "state")
        self.log = folder / "log"
        if config is not None:
            (folder / "config.toml").write_text(config)
            flags += "--config", str(folder / "config.toml")
        with self.log.open("a") as log:
            self.process = subprocess.Popen(
                recurra_command("run", "--state", self.state, *flags),
                stdin=subprocess.PIPE,
                stdout=stdout,
                stderr=log,
                env=environment(folder),
            )

    def ask(self, command: str, **fields: object) -> dict[str, Any]:
        return ask(self.state, {"command": command, **fields})

    def send(self, messages: Iterable[dict[str, Any]]) -> None:
        assert self.process.stdin
        self.process.stdin.writelines(json.dumps(message).encode() + b"\n" for message in messages)
        self.process.stdin.flush()

    def wait_until_ready(self) -> dict[str, Any]:
        """Returns its first status. Raises OSError if it ends first."""
        give_up = time.monotonic() + STARTING_SECONDS
        while self.process.poll() is None and time.monotonic() < give_up:
            with suppress(NotRunning):
                return self.ask("status")
            time.sleep(0.005)
        raise OSError(f"the agent did not start: {self.log.read_text()[-1000:]}")

    def kill(self) -> int:
        """Returns the exit status."""
        self.process.kill()
        with suppress(BrokenPipeError), self.process:
            pass  # leaving the block closes the pipes
        return self.process.wait()


@contextmanager
def running_agent(
    folder: Path, config: str | None = None, *flags: str, stdout: int = subprocess.DEVNULL
) -> Iterator[AgentProcess]:
    agent = AgentProcess(folder, config, *flags, stdout=stdout)
    try:
        agent.wait_until_ready()
        yield agent
    finally:
        agent.kill()


@contextmanager
def broker(folder: Path, port: int = 0) -> Iterator[int]:
    """A mosquitto of our own, on loopback: by default on a free port."""
    need_modules("paho")
    program = need_program("mosquitto")
    with socket.create_server(("127.0.0.1", port)) as probe:
        port = probe.getsockname()[1]
    settings = folder / "mosquitto.conf"
    settings.write_text(f"user {getpass.getuser()}\nlistener {port} 127.0.0.1\nallow_anonymous true\n")
    with subprocess.Popen([program, "-c", settings], stderr=subprocess.DEVNULL) as process:
        try:
            while not _listens(port):
                if process.poll() is not None:
                    raise OSError(f"mosquitto did not start on port {port}")
                time.sleep(0.01)
            yield port
        finally:
            process.terminate()


def _listens(port: int) -> bool:
    with socket.socket() as probe:
        return probe.connect_ex(("127.0.0.1", port)) == 0
