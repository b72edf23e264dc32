"""The benchmark streams: gzipped CSV files with a `label` column, in the folder that RECURRA_STREAMS names."""

import csv
import gzip
import os
from collections.abc import Iterator
from itertools import chain, islice
from pathlib import Path
from typing import NamedTuple

NOT_FEATURES = {"time", "subject", "label"}


class Stream(NamedTuple):
    rows: list[dict[str, float | str]]
    labels: list[str]
    context: tuple[str, ...]
    text: tuple[str, ...] = ()

    def examples(self) -> Iterator[tuple[dict[str, float | str], str]]:
        return zip(self.rows, self.labels, strict=True)

    def features(self) -> list[str]:
        return list(dict.fromkeys(chain.from_iterable(self.rows)))

    def classes(self) -> list[str]:
        return list(dict.fromkeys(self.labels))

    def head(self, rows: int) -> "Stream":
        return self._replace(rows=self.rows[:rows], labels=self.labels[:rows])


def streams_folder() -> Path:
    folder = os.environ.get("RECURRA_STREAMS")
    if not folder:
        raise SystemExit("set RECURRA_STREAMS to the folder that holds the benchmark streams")
    return Path(folder)


def stream_names(group: str) -> list[str]:
    """The streams of a group in peers.csv: sensor, recurring or text."""
    with (streams_folder() / "peers.csv").open(newline="") as file:
        return list(dict.fromkeys(row["stream"] for row in csv.DictReader(file) if row["group"] == group))


def _records(name: str, limit: int | None = None) -> list[dict[str, str]]:
    with gzip.open(streams_folder() / f"{name}.csv.gz", "rt", encoding="utf-8", newline="") as file:
        return list(islice(csv.DictReader(file), limit))


def load_column(name: str, column: str) -> list[str]:
    return [record[column] for record in _records(name)]


def load_stream(name: str, limit: int | None = None) -> Stream:
    records = _records(name, limit)
    context = ("place",) if {"subject", "place"} <= records[0].keys() else ()
    text = ("text",) if "text" in records[0] else ()
    rows: list[dict[str, float | str]] = [
        {
            key: cell if key in context or key in text else float(cell)
            for key, cell in record.items()
            if cell and key not in NOT_FEATURES
        }
        for record in records
    ]
    return Stream(rows, [record["label"] for record in records], context, text)
