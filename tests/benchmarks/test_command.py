"""`recurra-host bench`, on inputs too small to time."""

import json
import os

import pytest

from emulation import need
from recurra_host.benchmarks import learners, options
from recurra_host.benchmarks.command import DEFAULT, NAMED_ONLY, main

NEED_STREAMS = "spans", "peers"
NEED_PROGRAMS = {"live": "mosquitto", "sync": "mosquitto", "instructions": "valgrind"}
TESTED_ELSEWHERE = {"kills", "neon", "publishers", "soak"}


@pytest.fixture
def bench(tmp_path, monkeypatch):
    monkeypatch.setenv("PATH", f"{os.environ['PATH']}:/usr/sbin")

    def run(*arguments):
        main([*arguments, "--quick", "--rows", "200", "--repeats", "1", "--json", str(tmp_path / "out.json")])
        return json.loads((tmp_path / "out.json").read_text())

    return run


@pytest.mark.parametrize("section", [name for name in DEFAULT | NAMED_ONLY if name not in TESTED_ELSEWHERE])
def test_each_section_gives_figures(bench, section, capsys):
    if section in NEED_STREAMS and not os.environ.get("RECURRA_STREAMS"):
        pytest.skip("RECURRA_STREAMS is not set")
    if section in NEED_PROGRAMS:
        need(NEED_PROGRAMS[section])
    result, printed = bench(section), capsys.readouterr().out
    assert result["tables"] and not result["skipped"]
    for table in result["tables"]:
        assert f"### {table['title']}" in printed
        assert all(len(row) == len(table["columns"]) for row in table["rows"])
    assert section == "live" or all(row[1] for row in result["tables"][0]["rows"])  # there, under a tick of CPU


def test_what_is_not_installed_is_skipped_with_its_reason(bench, monkeypatch, capsys):
    monkeypatch.delenv("RECURRA_STREAMS", raising=False)
    monkeypatch.setattr(options.shutil, "which", lambda name, path: None)
    monkeypatch.setattr(options, "find_spec", lambda name: name in ("recurra", "paho"))
    result = bench("speed", "live", "instructions", "spans")
    assert result["skipped"] == {
        "instructions": "the program valgrind is not installed",
        "spans": "RECURRA_STREAMS is not set",
    }
    printed = capsys.readouterr().out
    assert all(f"{kind.name} is skipped: the module {kind.module} is" in printed for kind in learners.RIVALS)
    assert "the program mosquitto is not" in printed and "the module serial is not" in printed
    assert "### Targets" not in printed


@pytest.mark.parametrize("arguments", [["sped"], ["speed", "soak"], ["--rows", "0"], ["--json", "/no/such/file"]])
def test_wrong_arguments_are_refused_before_anything_runs(arguments, capsys):
    with pytest.raises(SystemExit) as refusal:
        main(arguments)
    assert refusal.value.code == 2
    assert not capsys.readouterr().out
