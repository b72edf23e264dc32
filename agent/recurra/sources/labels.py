"""Labels that arrive apart from their rows, and say which rows they are for."""

import re

from recurra.config import parse_duration
from recurra.core.reading.labels import label_key
from recurra.formats.json_lines import parse_line
from recurra.rows import Label
from recurra.rows.items import Values

SPAN_KEYS = frozenset({"last", "from", "to"})
NO_STATE = ("unavailable", "unknown")  # What Home Assistant says for an entity that is offline.


def usable_label(value: object) -> object:
    """The label, or None if it is blank or only says that its sender does not know. A bad one raises ValueError."""
    key = label_key(value)
    return None if key is None or key in NO_STATE else value


def parse_label_message(payload: bytes) -> Values:
    """Reads `occupied`, `occupied last 20m`, or a JSON object with a label and the rows that it is for."""
    try:
        text = payload.decode("utf-8-sig").strip()
    except UnicodeDecodeError:
        raise ValueError("the label is not UTF-8 text") from None
    if text.startswith("{"):
        fields = parse_line(payload) or {}
        if "label" not in fields or not fields.keys() <= SPAN_KEYS | {"label", "id"}:
            found = ", ".join(fields)[:200]
            raise ValueError(f'a label message has "label", and may have "id", "last", or "from" and "to"; got {found}')
        return fields
    if text.startswith(('"', "[")):
        return parse_line(b'{"label":%b}' % text.encode()) or {}
    span = re.fullmatch(r"(.*?)\s(?:--)?last\s+(\d.*)", text, re.IGNORECASE) if len(text) < 512 else None
    return {"label": span[1].strip(), "last": span[2]} if span else {"label": text}


def place_label(label: Label, span: Values, default_last: float | None, blind_for: float | None) -> Label:
    """Works out the rows that a label is for. `blind_for` says that it was sent at some time in those last seconds."""
    named = {key for key, value in span.items() if value is not None}
    if (label.id is not None) + ("last" in named) + bool(named - {"last"}) > 1 or len(named - {"last"}) == 1:
        raise ValueError('a label names its rows in one way: "id", "last", or both "from" and "to"')
    if label.id is not None:
        return label
    if "from" in named:
        from recurra.formats.times import FIRST_EPOCH, parse_time

        start, end = parse_time(span["from"]).epoch, parse_time(span["to"]).epoch
        if not FIRST_EPOCH <= start <= end:
            raise ValueError('"from" and "to" must be dates with times, in that order')
        return label._replace(between=(start, end))
    last = parse_duration(span["last"]) if named else default_last
    if blind_for is None:
        return label._replace(ago=None if last is None else (last, 0.0))
    # Whenever in the blind time it was sent, its span covered this much.
    if last is not None and last > blind_for:
        return label._replace(ago=(last, blind_for))
    raise ValueError(
        f"the label {label.value!r} was sent while the agent was away, so its rows are not known; "
        'give it again with "from" and "to"'
    )
