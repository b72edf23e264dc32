"""Carries out what is pressed or typed in Home Assistant: labels, their span, and undo."""

from recurra.broker.connection import Message
from recurra.device.home_assistant.entities import MAX_MINUTES
from recurra.device.intake import persons_labels
from recurra.outputs.state import state_text
from recurra.rows import Label
from recurra.service.agent import Agent
from recurra.sources.labels import parse_label_message, place_label
from recurra.support.log import explain, warn

DEFAULT_MINUTES = 20.0
MAX_COMMAND_BYTES = 2048
_LONGEST_STATE = 255  # Home Assistant's limit


class Controls:
    def __init__(self, agent: Agent) -> None:
        self.minutes = DEFAULT_MINUTES
        self.last_label: str | None = None  # in words, or why it failed
        self._agent = agent
        self._persons_labels = persons_labels(agent.clock.now())

    def obey(self, message: Message) -> None:
        command = message.topic.rpartition("/")[2]
        try:
            if len(message.payload) > MAX_COMMAND_BYTES:
                raise ValueError(f"the message is longer than {MAX_COMMAND_BYTES} bytes")
            if command == "minutes":
                self._set_minutes(float(message.payload))
            elif message.retained:
                raise ValueError("skipped a retained command, which may have been carried out before")
            else:
                self.last_label = self._take_label(command, message)[:_LONGEST_STATE]
        except (ValueError, OSError) as error:
            warn("home assistant", f"{message.topic}: {explain(error)}")
            self.last_label = f"failed: {explain(error)}"[:_LONGEST_STATE]
        message.acknowledge()

    def _set_minutes(self, minutes: float) -> None:
        if not 1 <= minutes <= MAX_MINUTES:
            raise ValueError(f"the minutes must be from 1 to {MAX_MINUTES}")
        self.minutes = minutes

    def _take_label(self, command: str, message: Message) -> str:
        desk = self._agent.labels
        if command == "undo":
            if message.away_since is not None:
                raise ValueError("skipped an undo that was sent while the agent was away")
            return f"took back {state_text(desk.undo().value)}"
        if command not in ("label", "text"):
            raise ValueError("the commands are label, text, minutes and undo")
        fields = parse_label_message(message.payload) if command == "label" else {"label": message.payload.decode()}
        if len(fields) > 1:
            raise ValueError("this takes only a class; a source's label_topic takes ids and spans")
        blind_for = None if message.away_since is None else self._agent.clock.now() - message.away_since
        label = place_label(Label(fields["label"]), {}, 60 * self.minutes, blind_for)
        seconds, until_ago = label.ago or (0.0, 0.0)
        given = desk.label_last(label.value, seconds, until_ago, self._persons_labels.spend(1, self._agent.clock.now()))
        return f"{state_text(given.value)} (rows: {given.rows_found:,})"
