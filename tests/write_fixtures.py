"""Writes tests/fixtures/VERSION: what this version stores, and what a later one must find in it.

Run it once for each release: python tests/write_fixtures.py
"""

import hashlib
import json
import random
import shutil
import sys
import tomllib
from base64 import b64encode
from contextlib import closing
from pathlib import Path
from tempfile import TemporaryDirectory

from agents import Simulated, base_rows, labelled
from recurra import Classifier
from recurra.core.learners.options import LEARNERS
from recurra.pipeline.settings import Settings
from recurra.service.requests import Requests
from recurra.store.history import History
from recurra.store.trail import read_samples
from synthetic import changed, run

FIXTURES = Path(__file__).with_name("fixtures")
VERSION = tomllib.loads((FIXTURES.parents[1] / "pyproject.toml").read_text())["project"]["version"]
PROBES = 40


def at(place, count, seed):
    """In the yard the rule is turned round."""
    return changed(base_rows(count, seed, flipped=place == "yard"), lambda index, row: {"place": place})


def notes(count, seed):
    draw = random.Random(seed)
    topics = {"fault": ["leak", "rattle", "smoke"], "fine": ["quiet", "steady", "clean"]}
    labels = draw.choices(list(topics), k=count)
    return [({"note": f"pump {draw.randrange(30)} is {draw.choice(topics[label])}"}, label) for label in labels]


def facts_of(model):
    """What no later version may lose."""
    return {
        "learner": model.learner,
        "budget": model.budget,
        "context": list(model.context),
        "text": list(model.text),
        "classes": model.classes,
        "features": model.features(),
        "rows": model.rows,
        "labels": model.labels,
        "concepts": sorted([each["id"], each["name"], each["pinned"]] for each in model.concepts()),
        "peers": [peer["name"] for peer in model.peers()],
    }


def records_of(state):
    with closing(History(str(state), owner=False)) as history:
        entries = [(each.arrived, each.id, each.values, each.prediction, each.label) for each in history.after(0)]
    return {
        "history_entries": len(entries),
        "history_sha256": hashlib.sha256(json.dumps(entries, sort_keys=True).encode()).hexdigest(),
        "trail": [[sample.rows, sample.concept] for sample in read_samples(str(state))],
    }


def write_models(folder):
    facts = {}
    for name in (*LEARNERS, "text"):
        if name == "text":
            model, stream, probes = Classifier("64KiB", text=["note"]), notes(300, 1), notes(PROBES, 2)
        else:
            model, stream, probes = Classifier("64KiB", learner=name), base_rows(600, 1), base_rows(PROBES, 2)
        if name.startswith("mrec"):
            stream = base_rows(600, 3, flipped=True) + stream
        run(model, stream)
        model.predict_one(probes[0][0], id="waiting")
        (folder / f"{name}.model").write_bytes(model.to_bytes())
        facts[name] = {"model": facts_of(model), "probes": probes}
    return facts


def write_summary(folder):
    model = Classifier("128KiB")
    run(model, base_rows(300, 4))
    (folder / "peer.summary").write_bytes(model.summary("2KiB"))
    return {"probes": base_rows(PROBES, 5)}


def write_state(folder):
    """The agent dies under memory pressure, with rows and a label since its last save, so every file is needed."""
    agent = Simulated(folder / "state", settings=Settings(budget="128KiB", context=["place"], ignore=["serial"]))
    ask = Requests(agent)
    for seed, place in enumerate(["lab", "yard"] * 3):
        agent.feed(labelled(at(place, 200, seed)))
        ask.sampler.tick(agent.clock.now())
    ask({"command": "name", "concept": agent.model.concept, "name": "outdoors"})
    ask({"command": "pin", "concept": agent.model.concept})
    ask({"command": "import", "name": "pump-7", "summary": b64encode((folder / "peer.summary").read_bytes()).decode()})
    concepts = facts_of(agent.model)["concepts"]
    agent.set_strategy("full", memory_pressure=True)
    for id, (row, label) in enumerate(at("yard", 20, 6)):
        agent.feed([{"id": id, **row}, *([{"id": id, "label": label}] if id % 2 else [])])
        if id % 8 == 2:
            ask({"command": "label", "label": label})
    agent.feed([{"id": "last", "a": 0.9, "b": 0.5, "place": "yard"}])
    ask({"command": "label", "label": "lo"})
    ask.sampler.close()
    facts = {"model": facts_of(agent.model) | {"concepts": concepts}, "wall": agent.clock.wall()}
    facts["journal"] = [[label.value, label.rows_found] for label in agent.journal.newest(10)]
    agent.crash()
    for empty in (folder / "state").glob("*-journal"):
        empty.unlink()
    return facts | {"records": records_of(folder / "state"), "probes": at("lab", PROBES, 7) + at("yard", PROBES, 8)}


def main():
    target = FIXTURES / VERSION
    if target.exists():
        sys.exit(f"{target} exists. What a release wrote is never written again: raise the version first")
    with TemporaryDirectory() as scratch:
        folder = Path(scratch, VERSION)
        folder.mkdir()
        facts = {"models": write_models(folder), "summary": write_summary(folder), "state": write_state(folder)}
        (folder / "facts.json").write_text(json.dumps(facts) + "\n")
        shutil.copytree(folder, target)
    print(f"wrote {target}")


if __name__ == "__main__":
    main()
