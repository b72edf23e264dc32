"""All the configured outputs, as one thing for the main loop to tell."""

from collections.abc import Mapping
from typing import TYPE_CHECKING, Protocol

from recurra.config import Config
from recurra.core.reading.labels import label_key
from recurra.outputs.outbox import NOTABLE, ROUTINE, Outbox
from recurra.support.stdout import write_stdout

if TYPE_CHECKING:
    from recurra.broker.connection import Broker
    from recurra.outputs.mqtt import MqttOutput

STDOUT_QUEUE_BYTES = 1 << 19


class Output(Protocol):
    def answer(self, answer: Mapping[str, object], has_changed: bool) -> None: ...

    def status(self) -> dict[str, object]: ...

    def close(self) -> None: ...


class Outputs:
    def __init__(self, config: Config, broker: "Broker | None", stdout: int = 1) -> None:
        self.state: object = None  # of the last answer that the outputs were told
        self.want_every_row = bool(config.outputs.mqtt and config.outputs.mqtt.every_row)
        self._stdout = stdout if config.outputs.stdout else None
        self._lines: Outbox[bytes] | None = None
        self._mqtt: MqttOutput | None = None
        self._targets: dict[str, Output] = {}
        # A pipe or file can wait for a slow reader of the answers. A live source cannot.
        if config.outputs.stdout and any(source.live for source in config.sources.values()):
            self._lines = Outbox("stdout", lambda lines: write_stdout(lines, stdout), STDOUT_QUEUE_BYTES)
        if config.outputs.mqtt and broker:
            from recurra.outputs import mqtt

            self._targets["mqtt"] = self._mqtt = mqtt.MqttOutput(config.outputs.mqtt, broker)
        if config.outputs.command:
            from recurra.outputs import command

            self._targets["command"] = command.CommandOutput(config.outputs.command)

    def add(self, name: str, target: Output) -> None:
        self._targets[name] = target
        self.want_every_row = True

    def answer(self, answer: Mapping[str, object]) -> None:
        """Unless they `want_every_row`, an answer that repeats `state` may be left out."""
        before, self.state = self.state, answer["prediction"]
        has_changed = self.state is not before and label_key(self.state) != label_key(before)
        for target in self._targets.values():
            target.answer(answer, has_changed)

    def event(self, event: Mapping[str, object]) -> None:
        if self._mqtt:
            self._mqtt.event(event)

    def write(self, lines: bytes) -> None:
        if not lines or self._stdout is None:
            return
        if self._lines:
            self._lines.put(lines, len(lines), NOTABLE if b'{"event"' in lines else ROUTINE)
        else:
            write_stdout(lines, self._stdout)

    def status(self) -> dict[str, dict[str, object]]:
        status = {name: target.status() for name, target in self._targets.items()}
        return {"stdout": self._lines.status(), **status} if self._lines else status

    def close(self) -> None:
        if self._lines:
            self._lines.close(timeout=1)
        for target in self._targets.values():
            target.close()
