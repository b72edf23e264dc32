"""All that the page and the report know of an agent."""

import os
from collections.abc import Callable

from recurra.service.control import Message
from recurra.store.trail import Sample, read_samples
from recurra.support.log import explain, warn


def fetch_overview(folder: str, ask: Callable[[str, Message], Message], since: float = 0.0) -> Message:
    """The agent's status, concepts and confusion, and as `samples` its trail: from the disk, then from its memory."""
    os.listdir(folder)  # names a missing or closed folder
    try:
        written = read_samples(folder, since)
    except OSError as error:  # labelling matters more than a timeline
        warn("trail", explain(error))
        written = []
    overview = ask(folder, {"command": "overview"})
    return {**overview, "samples": written + [Sample(*fields) for fields in overview["samples"]]}
