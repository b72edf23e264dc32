import os
import re
import subprocess

import pytest

from agents import RECURRA, Running, Simulated, base_rows, free_port, labelled, recurra
from fleets import PROBES, lan, summary
from recurra import Classifier
from recurra.classifier import MAX_SUMMARY
from recurra.envelope import SUMMARY
from recurra.peers.book import MAX_REMEMBERED
from recurra.peers.version import Version


def take(agent, name, data, sequence=1, wall=0.0):
    agent.peers.hear(name, "lan", wall, Version(sequence))
    assert agent.peers.take(agent.model, name, data)
    agent.peers.write()


def names(agent):
    return {peer["name"] for peer in agent.model.peers()}


def test_a_crash_loses_no_peer_and_brings_none_back(tmp_path):
    agent = Simulated(tmp_path)
    take(agent, "gone", summary(1))
    take(agent, "changed", summary(2, flipped=True))
    agent.save()
    take(agent, "changed", summary(3), 2)
    take(agent, "new", summary(4))
    agent.peers.drop(agent.model, "gone")
    agent.peers.write()
    agent.crash()
    with Simulated(tmp_path) as agent:
        assert names(agent) == {"changed", "new"}
        assert agent.accuracy(base_rows(100, 9)) > 0.9


def test_a_restart_keeps_the_peers_records(tmp_path):
    with Simulated(tmp_path) as agent:
        take(agent, "good", summary(1))
        take(agent, "bad", summary(2, flipped=True))
        agent.feed(labelled(base_rows(40)))
        before = agent.model.peers()
    with Simulated(tmp_path) as agent:
        assert agent.model.peers() == before


def test_an_undo_keeps_a_peer_that_came_after_the_label(tmp_path):
    with Simulated(tmp_path) as agent:
        agent.feed(PROBES)
        agent.labels.label_row("oops")
        take(agent, "pump", summary())
        agent.labels.undo()
        assert (names(agent), agent.model.classes) == ({"pump"}, [])


def test_a_damaged_file_of_peers_is_set_aside(tmp_path):
    with Simulated(tmp_path) as agent:
        take(agent, "pump", summary())
        agent.feed(PROBES)
    (tmp_path / "peers.sqlite").write_bytes(b"junk" * 2000)
    with Simulated(tmp_path) as agent:
        assert names(agent) == {"pump"}
    assert (tmp_path / "peers.sqlite.damaged").exists()


def test_a_crowd_and_a_wild_clock_never_push_out_the_sequence_of_a_peer_in_use(tmp_path):
    with Simulated(tmp_path) as agent:
        take(agent, "pump", summary(), 7, wall=-1e9)
        for number in range(2 * MAX_REMEMBERED):
            agent.peers.hear(f"other{number}", "lan", 4e9)
    with Simulated(tmp_path) as agent:
        assert agent.peers.version_of("pump").sequence == 7
        assert len(agent.peers.describe(agent.model, 0)) == MAX_REMEMBERED


def test_a_summary_is_carried_by_hand_between_stopped_and_running_agents(tmp_path):
    file, new = tmp_path / "pump-7.summary", tmp_path / "new"
    recurra("run", "--state", tmp_path / "old", send=labelled(base_rows(200)))
    recurra("export", file, "--state", tmp_path / "old")
    assert Classifier().add_peer("pump", file.read_bytes())
    with Running(new) as agent:
        assert "nothing to export" in recurra("export", tmp_path / "empty", status=1).stderr
        assert "pump-7 is a peer" in recurra("import", file).stdout
        assert agent.predict(PROBES) == ["lo", "hi"]
        assert "not kept" in recurra("import", file, "--name", "again", status=1).stderr
        (tmp_path / "large").write_bytes(SUMMARY.signature.ljust(MAX_SUMMARY, b"\x01"))
        assert "damaged" in recurra("import", tmp_path / "large", status=1).stderr
    assert [answer["prediction"] for answer in recurra("run", "--state", new, send=PROBES).answers] == ["lo", "hi"]
    [peer] = recurra("peers", "--json", "--state", new).messages[0]
    assert (peer["name"], peer["via"], peer["in_use"]) == ("pump-7", "import", True)
    assert "not kept" in recurra("peers", "drop", "pump-7", "--state", new).stdout
    assert recurra("run", "--state", new, send=PROBES).answers[0]["prediction"] is None
    assert "not a summary" in recurra("export", new / "model.sqlite", "--state", new, status=1).stderr


@pytest.mark.parametrize(("has_peers", "expected"), [(False, set()), (True, {"recurra.peers", "nacl"})])
def test_only_what_is_configured_is_imported(site, has_peers, expected):
    config = site.folder / "c.toml"
    config.write_text(f'[peers]\nkey_file = "fleet.key"\n{lan(free_port())}' if has_peers else "")
    environment = {**os.environ, "PYTHONPROFILEIMPORTTIME": "1"}
    done = subprocess.run(
        [*RECURRA, "run", "--config", config], input="", capture_output=True, text=True, env=environment
    )
    assert done.returncode == 0
    assert set(re.findall(r"\| +(recurra\.peers|nacl|zeroconf|paho)$", done.stderr, re.MULTILINE)) == expected
