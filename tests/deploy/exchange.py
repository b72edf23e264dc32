"""Runs on each CPU. `write` saves a model and its summary; `read` continues from those of every CPU."""

import json
import sys
from pathlib import Path

from recurra import Classifier
from synthetic import changed, noisy, run, sector


def stream(length, concepts, seed):
    """Recurring concepts, with noise, a category, a context and text beyond ASCII."""
    rows = [row for turn, concept in enumerate(concepts) for row in sector(length, concept, seed + turn)]
    extra = changed(rows, lambda index, row: {"door": "öffen" if index % 3 else "shut", "place": index // length % 2})
    return noisy(extra, 0.05, seed)


def predictions(model, rows):
    made = []
    for row, label in rows:
        made.append(model.predict_one(row))
        model.learn_one(row, label)
    return made


def new_model():
    return Classifier(budget="512KiB", context=("place",))


def main(action, cpu, folder, length):
    folder, length = Path(folder), int(length)
    if action == "write":
        run(model := new_model(), stream(length, (0, 1, 0), 1))
        (folder / f"{cpu}.state").write_bytes(model.to_bytes())
        (folder / f"{cpu}.summary").write_bytes(model.summary())
        return
    results = {}
    for state in folder.glob("*.state"):
        results[state.name] = predictions(Classifier.from_bytes(state.read_bytes()), stream(length, (0, 1), 10))
    for summary in folder.glob("*.summary"):
        model = new_model()
        assert model.add_peer("other", summary.read_bytes())
        results[summary.name] = predictions(model, stream(length, (0,), 20))
    print(json.dumps(results))


if __name__ == "__main__":
    main(*sys.argv[1:])
