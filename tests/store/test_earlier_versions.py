"""Whatever a release has stored, every later one must open. Never change a fixture to make these pass."""

import json
import shutil

import pytest

from agents import Simulated, recurra
from recurra import Classifier
from recurra.pipeline.settings import Settings
from recurra.support.clock import SimulatedClock
from synthetic import guess, share
from write_fixtures import FIXTURES, VERSION, facts_of, main, records_of

WELL = 0.85


@pytest.fixture(params=sorted(path.parent.name for path in FIXTURES.glob("*/facts.json")))
def release(request, tmp_path):
    """A copy, since opening a state may change it."""
    return shutil.copytree(FIXTURES / request.param, tmp_path / "release")


@pytest.fixture
def facts(release):
    return json.loads((release / "facts.json").read_text())


def test_this_version_has_its_fixtures_and_they_are_not_written_again():
    assert (FIXTURES / VERSION / "facts.json").exists(), "run tests/write_fixtures.py"
    with pytest.raises(SystemExit, match="never written again"):
        main()


def test_saved_models_open_whole_and_predict(release, facts):
    for name, recorded in facts["models"].items():
        model = Classifier.from_bytes((release / f"{name}.model").read_bytes())
        assert facts_of(model) == recorded["model"], name
        assert share(guess(model, recorded["probes"])) >= WELL, name


def test_a_row_that_waited_still_takes_its_label(release, facts):
    for name, recorded in facts["models"].items():
        model = Classifier.from_bytes((release / f"{name}.model").read_bytes())
        assert model.learn_late("waiting", recorded["probes"][0][1]) == "learned", name


def test_the_summary_teaches_a_new_model(release, facts):
    model = Classifier()
    assert model.add_peer("earlier", (release / "peer.summary").read_bytes())
    assert share(guess(model, facts["summary"]["probes"])) >= WELL


def test_the_state_opens_whole_and_its_last_label_can_be_undone(release, facts, capfd):
    state, recorded = release / "state", facts["state"]
    with Simulated(state, SimulatedClock(recorded["wall"]), Settings()) as agent:
        assert facts_of(agent.model) == recorded["model"]
        assert records_of(state) == recorded["records"]
        assert [[label.value, label.rows_found] for label in agent.journal.newest(10)] == recorded["journal"]
        assert agent.peers.in_use == set(recorded["model"]["peers"])
        assert agent.labels.undo().value == recorded["journal"][0][0]
        assert agent.model.labels == recorded["model"]["labels"] - 1
    assert capfd.readouterr().err == ""  # what cannot be read is set aside with a warning


def test_the_commands_export_its_labels_and_recall_its_concepts_by_context(release, facts):
    state, recorded = release / "state", facts["state"]
    assert len(recurra("labels", "--state", state).messages) == recorded["model"]["labels"]
    rows, labels = zip(*recorded["probes"], strict=True)
    done = recurra("run", "--state", state, send=rows)
    assert share([answer["prediction"] == label for answer, label in zip(done.answers, labels, strict=True)]) >= WELL
    assert done.stderr == ""
