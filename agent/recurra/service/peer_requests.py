"""What `recurra peers`, `export` and `import` ask of an agent. A summary crosses the control socket in base64."""

from binascii import a2b_base64, b2a_base64

from recurra.config.peers import peer_name
from recurra.config.section import checked
from recurra.config.values import text
from recurra.service.agent import Agent
from recurra.service.control import Message


def answer(agent: Agent, request: Message) -> Message:
    model, book, wall = agent.pipeline.model, agent.peers, agent.clock.wall()
    match request["command"]:
        case "export":
            if not model.labels:
                raise ValueError("there is nothing to export: the model has not learned a label yet")
            summary = model.summary(str(request.get("size", "16KiB")))
            return {"summary": b2a_base64(summary, newline=False).decode()}
        case "import":
            name = checked("the peer's name", peer_name, request.get("name"))
            if not book.take(model, name, a2b_base64(checked("summary", text, request.get("summary")))):
                raise ValueError(
                    "the summary was not kept: it is empty, it repeats another peer's, "
                    "or the budget has no room for it beside peers that do as well"
                )
            book.hear(name, "import", wall)
            book.write()
        case "drop_peer":
            book.drop(model, checked("name", text, request.get("name")))
            book.write()
    return {"peers": book.describe(model, wall)}
