"""The learner on the benchmark streams, where RECURRA_STREAMS names their folder."""

import csv
import os

import pytest

from recurra import Classifier
from recurra_host.streams import load_stream, streams_folder
from synthetic import run, share

pytestmark = pytest.mark.skipif(not os.environ.get("RECURRA_STREAMS"), reason="RECURRA_STREAMS is not set")


def best_peer(name):
    with (streams_folder() / "peers.csv").open(newline="") as file:
        rows = [row for row in csv.DictReader(file) if (row["stream"], row["labels"]) == (name, "every")]
    return max(float(row["accuracy"]) for row in rows) / 100


@pytest.mark.parametrize(
    ("name", "concepts"),
    [("elec2", None), ("gas_drift", None), ("outdoor", None), ("rec_stagger", 3), ("rec_trees", 6), ("rec_planes", 5)],
)
def test_it_beats_the_best_peer_finds_the_concepts_and_reloads(name, concepts):
    stream = load_stream(name)
    model = Classifier(context=stream.context)
    assert share(run(model, zip(stream.rows, stream.labels, strict=True))) > best_peer(name)
    assert concepts is None or abs(len(model.concepts()) - concepts) <= 1
    assert Classifier.from_bytes(model.to_bytes()).concepts() == model.concepts()
