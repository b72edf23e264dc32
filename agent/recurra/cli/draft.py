"""The text of a first config, for `recurra init`."""

import codecs
import json
import os
from contextlib import closing
from typing import NamedTuple

from recurra.formats.arff import is_arff
from recurra.formats.delimited import DelimitedTable
from recurra.formats.json_rows import is_json
from recurra.formats.layout import Layout
from recurra.formats.source import Source, take_sample
from recurra.formats.time_columns import DAY_AND_MONTH
from recurra.pipeline.settings import Settings

_SUGGESTIONS = """
# Ask for a few labels a day, when they help most.
# [asking]
# per_day = 6

# Publish the answers, and appear in Home Assistant.
# [mqtt]
# host = "localhost"
# [outputs.mqtt]
# topic = "recurra/device"
# home_assistant = true
"""


class Log(NamedTuple):
    source: dict[str, object]  # the keys of the source that reads it
    cannot_follow: str | None  # why that source is stdin
    left_out: list[str]
    has_local_dates: bool  # such as 03/04/2025, which a live row cannot settle


def examine(path: str, encoding: str, layout: Layout) -> Log:
    with closing(Source(path, encoding, lambda line, reason: None)) as source:
        sample, _ = take_sample(source.lines())
    with open(path, "rb") as file:
        is_packed = file.read(2) == b"\x1f\x8b"
    cannot_follow = None
    if is_packed or is_arff(sample):
        cannot_follow = f"{'a gzipped' if is_packed else 'an ARFF'} file cannot be followed"
    elif codecs.lookup(encoding).name not in ("utf-8", "utf-8-sig", "ascii"):
        cannot_follow = "only a file in UTF-8 can be followed"
    keys: dict[str, object] = {"type": "stdin"} if cannot_follow else {"type": "file", "path": os.path.abspath(path)}
    if not cannot_follow and not is_json(sample):
        table = DelimitedTable(sample, [name for _, name in layout.flags.named_columns()])
        keys |= {"format": "csv", "delimiter": table.separator}
        first_line = [
            cell.strip().strip('"') for cell in sample[0][1].strip().rstrip(table.separator).split(table.separator)
        ]
        if first_line != list(layout.columns):  # there are titles above the header, or names that are blank or repeated
            keys["columns"] = list(layout.columns)
    times = layout.time.names if layout.time else ()
    left_out = [name for name in layout.columns if name in layout.left_out and name not in times]
    return Log(keys, cannot_follow, left_out, any(DAY_AND_MONTH.search(text) for _, text in sample))


def draft(log: Log, settings: Settings, label: str | None, state: str | None) -> str:
    by_clock = bool(settings.time) and log.has_local_dates
    ignore = [*(settings.ignore or ()), *log.left_out, *((settings.time or "").split(",") if by_clock else ())]
    top: dict[str, object] = {
        "state": state,
        "budget": settings.budget or "2MiB",
        "learner": settings.learner,
        "seed": settings.seed,
        "context": settings.context,
        "text": settings.text,
        "ignore": list(dict.fromkeys(ignore)),
        "time": None if by_clock else settings.time,
        "time_context": by_clock or None,
    }
    return (
        "# Made by `recurra init`. Keep it with its state folder, which knows how the log's values are written.\n"
        f"{_assignments(top)}\n[sources.log]\n{_assignments({**log.source, 'label': label})}{_SUGGESTIONS}"
    )


def _assignments(keys: dict[str, object]) -> str:
    """JSON's strings and lists are also TOML's, but for the character DEL."""
    lines = (
        f"{key} = {json.dumps(value, ensure_ascii=False)}\n" for key, value in keys.items() if value not in (None, [])
    )
    return "".join(lines).replace("\x7f", "\\u007f")
