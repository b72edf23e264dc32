"""A stream as the text of a file."""

import csv
import io
import json

from recurra_host.streams import Stream


def as_json_lines(stream: Stream) -> str:
    return "".join(json.dumps({**row, "label": label}) + "\n" for row, label in stream.examples())


def as_lines_with_labels_apart(stream: Stream) -> str:
    return "".join(
        f"{json.dumps({'id': id, **row})}\n{json.dumps({'id': id, 'label': label})}\n"
        for id, (row, label) in enumerate(stream.examples())
    )


def as_csv(stream: Stream) -> str:
    return ",".join([*stream.features(), "label"]) + "\n" + _records(stream, missing="")


def as_arff(stream: Stream) -> str:
    kinds = dict.fromkeys(stream.features(), "numeric")
    for name in stream.context:
        kinds[name] = "{" + ",".join(dict.fromkeys(str(row[name]) for row in stream.rows)) + "}"
    kinds["label"] = "{" + ",".join(stream.classes()) + "}"
    attributes = "".join(f"@attribute '{name}' {kind}\n" for name, kind in kinds.items())
    return f"@relation stream\n{attributes}@data\n{_records(stream, missing='?')}"


def _records(stream: Stream, missing: str) -> str:
    names, text = stream.features(), io.StringIO()
    records = ([*(row.get(name, missing) for name in names), label] for row, label in stream.examples())
    csv.writer(text, lineterminator="\n").writerows(records)
    return text.getvalue()
