"""What the page's forms ask of the agent. Each is on the disk when it returns."""

import math

from recurra.formats.json_lines import parse_line
from recurra.labels.wording import label_in_words
from recurra.service.client import ask
from recurra.service.control import Message

FROM_NOW_ON = "session"


def carry_out(folder: str, fields: dict[str, str]) -> str:
    """Returns what happened, in words."""
    request = _request(fields)
    reply = ask(folder, request)
    if request["command"] == "name":
        return f"concept {request['concept']} is now {request['name']!r}" if request["name"] else "the name is removed"
    if request["command"] == "start":
        return f"every row is {reply['label']} until you press Stop"
    return label_in_words(request["command"], reply)


def _request(fields: dict[str, str]) -> Message:
    if fields.get("command") in ("undo", "stop"):
        return {"command": fields["command"]}
    if "concept" in fields:
        return {"command": "name", "concept": int(_number(fields["concept"])), "name": fields.get("name", "").strip()}
    # A button holds its class as JSON, which keeps its type and any line break.
    if "class" in fields:
        label = (parse_line(fields["class"].encode()) or {}).get("label")
    else:
        label = fields.get("label", "").strip()
    if "question" in fields:
        return {"command": "answer", "label": label, "question": int(_number(fields["question"]))}
    if fields.get("span") == FROM_NOW_ON:
        return {"command": "start", "label": label}
    return {"command": "label", "label": label, "last": 60 * _number(fields.get("minutes", ""))}


def _number(text: str) -> float:
    try:
        if 0 < (number := float(text)) < math.inf:
            return number
    except ValueError:
        pass
    raise ValueError(f"{text!r:.40} is not a number above 0")
