"""Real agent processes for the benchmarks."""

import json
import os
import subprocess
import sys
import time
from collections.abc import Iterable, Iterator
from contextlib import contextmanager, suppress
from pathlib import Path
from typing import Any

from recurra.service.client import NotRunning, ask

STARTING_SECONDS = 60.0


class AgentProcess:
    """`recurra run`, with its state and log in `folder`. By default its answers are thrown away."""

    def __init__(self, folder: Path, config: str | None = None, stdout: int = subprocess.DEVNULL) -> None:
        self.state = str(folder / "state")
        self.log = folder / "log"
        command = [sys.executable, "-m", "recurra", "run", "--state", self.state]
        if config is not None:
            (folder / "config.toml").write_text(config)
            command += ["--config", str(folder / "config.toml")]
        with self.log.open("a") as log:
            self.process = subprocess.Popen(
                command,
                stdin=subprocess.PIPE,
                stdout=stdout,
                stderr=log,
                env={**os.environ, "XDG_STATE_HOME": str(folder)},  # so that the user's own commands do not find it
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
        assert self.process.stdin
        with suppress(BrokenPipeError):
            self.process.stdin.close()
        return self.process.wait()


@contextmanager
def running_agent(folder: Path, config: str | None = None, stdout: int = subprocess.DEVNULL) -> Iterator[AgentProcess]:
    agent = AgentProcess(folder, config, stdout)
    try:
        agent.wait_until_ready()
        yield agent
    finally:
        agent.kill()
