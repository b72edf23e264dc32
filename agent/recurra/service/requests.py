"""What can be asked of an agent: through its socket, or directly while it is not running."""

from __future__ import annotations

from collections.abc import Callable
from typing import TYPE_CHECKING, Any

from recurra.service.agent import Agent
from recurra.service.sampler import Sampler
from recurra.service.status import status_of
from recurra.store.journal import GivenLabel

if TYPE_CHECKING:
    from recurra.service.control import Message  # the socket module is slow to import

_NUMBER = (int, float)
_LABEL = (str, int, float, bool)


class Requests:
    """Each of `commands` takes a request and returns the reply, or raises ValueError or OSError."""

    def __init__(self, agent: Agent) -> None:
        self._agent = agent
        self.more_status: list[Callable[[], Message]] = []
        self.sampler = Sampler(agent)
        self.commands: dict[str, Callable[[Message], Message]] = {
            "status": self._status,
            "overview": self._overview,
            "label": self._label,
            "start": lambda request: self._given(agent.labels.start_session(_field(request, "label", _LABEL))),
            "stop": lambda request: self._given(agent.labels.stop_session(request.get("label"))),
            "undo": lambda request: self._given(agent.labels.undo()),
            "flush": self._flush,
            "concepts": lambda request: {"concepts": agent.pipeline.model.concepts()},
            "name": self._edit_concept,
            "pin": self._edit_concept,
            "unpin": self._edit_concept,
            "forget": self._edit_concept,
            "freeze": self._freeze,
            "unfreeze": self._freeze,
            **dict.fromkeys(("peers", "drop_peer", "export", "import"), self._peers),
        }

    def __call__(self, request: Message) -> Message:
        command = _field(request, "command", (str,))
        if command not in self.commands:
            raise ValueError(f"{command!r:.60} is not a command; there are: {', '.join(self.commands)}")
        return self.commands[command](request)

    def _status(self, request: Message) -> Message:
        status = status_of(self._agent)
        for more in self.more_status:
            status |= more()
        return status

    def _overview(self, request: Message) -> Message:
        pipeline = self._agent.pipeline
        more = {"concept_list": pipeline.model.concepts(), "confusion": pipeline.scores.confusion()}
        return {**self._status(request), **more, "samples": self.sampler.unwritten()}

    def add_answering(self, answer: Callable[[int, Any], GivenLabel]) -> None:
        self.commands["answer"] = lambda request: self._given(
            answer(_field(request, "question", (int,)), _field(request, "label", _LABEL))
        )

    def _label(self, request: Message) -> Message:
        desk, value = self._agent.labels, _field(request, "label", _LABEL)
        if "last" in request:
            return self._given(desk.label_last(value, _field(request, "last", _NUMBER)))
        if "from" in request or "to" in request:
            start, end = _field(request, "from", _NUMBER), _field(request, "to", _NUMBER)
            return self._given(desk.label_span(value, start, end, by_date=True))
        return self._given(desk.label_row(value, _field(request, "id", (str, *_NUMBER)) if "id" in request else None))

    def _given(self, label: GivenLabel) -> Message:
        pipeline = self._agent.pipeline
        waits_for = "unfreeze" if pipeline.frozen else "power" if pipeline.postponing else None
        return {"label": label.value, "rows": label.rows_found, "taught": label.rows_taught, "waits_for": waits_for}

    def _flush(self, request: Message) -> Message:
        self._agent.labels.advance_session()
        self._agent.history.flush()
        return {}

    def _edit_concept(self, request: Message) -> Message:
        model, concept = self._agent.pipeline.model, _field(request, "concept", (int,))
        match request["command"]:
            case "name":
                model.name_concept(concept, _field(request, "name", (str,)))
            case "forget":
                self._agent.forget_concept(concept)
            case command:
                model.pin_concept(concept, command == "pin")
        self._agent.save()
        return {"concepts": model.concepts()}

    def _peers(self, request: Message) -> Message:
        from recurra.service.peer_requests import answer

        return answer(self._agent, request)

    def _freeze(self, request: Message) -> Message:
        self._agent.set_frozen(request["command"] == "freeze")
        return {"frozen": self._agent.pipeline.frozen}


def _field(request: Message, name: str, types: tuple[type, ...]) -> Any:
    if type(request.get(name)) not in types:
        raise ValueError(f"the request needs {name!r}, as {' or '.join(kind.__name__ for kind in types)}")
    return request[name]
