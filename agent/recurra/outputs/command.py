"""A command that is run when the state changes. Values reach it in its environment and on stdin, never as arguments."""

import json
import os
from collections.abc import Mapping

from recurra.config.agent import CommandOutputConfig
from recurra.outputs.outbox import Outbox
from recurra.outputs.state import state_text
from recurra.support import programs

QUEUE_BYTES = 1 << 12  # About a dozen changes. The oldest are dropped, so the last run always has the present state.


class CommandOutput:
    def __init__(self, config: CommandOutputConfig) -> None:
        self._config = config
        self._previous: object = None
        self._outbox = Outbox[dict[str, object]]("command", self._run, QUEUE_BYTES)

    def answer(self, answer: Mapping[str, object], has_changed: bool) -> None:
        if has_changed:
            self._outbox.put(dict(answer), size=140)

    def status(self) -> dict[str, object]:
        return self._outbox.status()

    def close(self) -> None:
        self._outbox.close(timeout=2)

    def _run(self, answer: dict[str, object]) -> None:
        answer["previous"], self._previous = self._previous, answer["prediction"]
        names = ("prediction", "previous", "confidence", "concept")
        env = {**os.environ, **{f"RECURRA_{name.upper()}": state_text(answer.get(name)) for name in names}}
        programs.run(self._config.command, self._config.timeout, f"{json.dumps(answer)}\n".encode(), env)
