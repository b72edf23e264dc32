"""Runs on each CPU. `write` saves each learner, and a summary; `read` continues from those of every CPU."""

import json
import sys
from pathlib import Path

from recurra import Classifier
from recurra.core.learners.options import LEARNERS
from synthetic import changed, noisy, run, sector


def stream(length, concepts, seed):
    """Recurring concepts, with noise, a category, a context and text beyond ASCII."""
    rows = [row for turn, concept in enumerate(concepts) for row in sector(length, concept, seed + turn)]

    def extras(index, row):
        return {"door": "öffen" if index % 3 else "shut", "place": index // length % 2, "note": f"Tür {row['x0']:.1f}"}

    return noisy(changed(rows, extras), 0.05, seed)


def predictions(model, rows):
    made = []
    for row, label in rows:
        made.append(model.predict_one(row))
        model.learn_one(row, label)
    return made


def new_model(learner="mrec"):
    return Classifier("512KiB", ("place",), learner=learner, text=["note"] if learner == "mrec" else [])


def main(action, cpu, folder, length):
    folder, length = Path(folder), int(length)
    if action == "write":
        for learner in LEARNERS:
            run(model := new_model(learner), stream(length, (0, 1, 0), 1))
            (folder / f"{cpu}.{learner}").write_bytes(model.to_bytes())
            if learner == "mrec":
                (folder / f"{cpu}.summary").write_bytes(model.summary())
        return
    results, later = {}, stream(length // 2, (0, 1), 10)
    for saved in folder.glob("*.*"):
        if saved.suffix == ".summary":
            model = new_model()
            assert model.add_peer("other", saved.read_bytes())
        else:
            model = Classifier.from_bytes(saved.read_bytes())
        results[saved.name] = predictions(model, later)
    print(json.dumps(results))


if __name__ == "__main__":
    main(*sys.argv[1:])
