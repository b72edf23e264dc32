"""deploy.sh, through a real sshd, into a scratch prefix under runit."""

import json
import re
import subprocess
import sys
import urllib.request
from pathlib import Path

from agents import eventually, free_port
from deployment import CONFIG, CRASHES, FORGETS, Clone, write_config


def fleet(ssh, prefix, *arguments):
    command = [Path(sys.executable).with_name("recurra-host"), "fleet", "status", "-F", ssh, "--prefix", prefix.path]
    return subprocess.run([*command, *arguments], capture_output=True, text=True)


def test_an_agents_life(tmp_path, ssh, prefix):
    clone = Clone(tmp_path / "clone", "-F", ssh, "--prefix", prefix.path, "--settle=1", "kitchen")
    clone.become("1.0")
    config = "--config", write_config(tmp_path)

    assert "would start room" in clone.deploy(*config, "--dry-run")
    assert prefix.listing() == {}

    said = clone.deploy("gone", *config, status=1)
    assert "kitchen: room is healthy on recurra 1.0" in said
    assert "failed on 1 of 2: gone" in said
    learned = prefix.teach()
    assert learned == 1

    pid, files = prefix.status()["pid"], prefix.listing()
    assert "nothing changed" in clone.deploy(*config)
    assert prefix.listing() == files

    write_config(tmp_path, text="budgit = 1\n" + CONFIG)
    assert "did you mean 'budget'" in clone.deploy(*config, status=1)
    assert prefix.status()["pid"] == pid
    write_config(tmp_path)

    clone.become("2.0")
    (prefix.path / "etc/recurra/room/room.toml").write_text("# by hand\n" + CONFIG)
    assert "healthy on recurra 2.0" in clone.deploy(*config)
    assert (prefix.path / "etc/recurra/room/room.toml.edited").read_text().startswith("# by hand")
    assert prefix.status()["labels"]["learned"] == learned

    for fault, reason in ((CRASHES, "this version is broken"), (FORGETS, "lost what was learned")):
        clone.become("3.0", fault)
        write_config(tmp_path, text="seed = 3\n" + CONFIG)
        said = clone.deploy(*config, status=1)
        assert reason in said
        assert "rolled back to recurra 2.0" in said
        assert prefix.status()["labels"]["learned"] == learned
        assert (prefix.path / "etc/recurra/room/room.toml").read_text() == CONFIG
        assert len(list(prefix.path.glob("opt/recurra/venvs/*"))) == 1

    table = fleet(ssh, prefix, "kitchen", "gone")
    assert table.returncode == 1
    assert re.search(r"kitchen +room +ok +2\.0\+\w+ +\S+ +(full|saver|survival) ", table.stdout)
    assert re.search(r"gone +- +unknown .*refused", table.stdout)

    assert "its state stays" in clone.deploy("--uninstall")
    assert not list(prefix.path.glob("opt/*")) + list(prefix.path.glob("var/service/*"))
    clone.become("2.0")
    clone.deploy(*config)
    assert prefix.status()["labels"]["learned"] == learned
    clone.deploy(*config, "--uninstall", "--purge")
    assert not (prefix.path / "var/lib/recurra").exists()


def test_agents_share_a_device_and_one_has_a_page(tmp_path, ssh, prefix):
    clone = Clone(tmp_path / "clone", "-F", ssh, "--prefix", prefix.path, "--settle=2", "kitchen")
    states, address = prefix.path / "var/lib/recurra", f"127.0.0.1:{free_port()}"
    clone.deploy("--config", write_config(tmp_path), "--ui-listen", address)
    clone.deploy("--config", write_config(tmp_path, "pump"))

    token = (states / "room/page-token").read_text().strip()
    browser = urllib.request.build_opener(urllib.request.ProxyHandler({}), urllib.request.HTTPCookieProcessor())
    assert browser.open(f"http://{address}/?token={token}").status == 200
    assert "several agents are running" in prefix.recurra("status").stderr
    agents = json.loads(fleet(ssh, prefix, "kitchen", "--json").stdout)
    assert [(each["agent"], each["health"]) for each in agents] == [("pump", "ok"), ("room", "ok")]

    assert "choose an agent with --name: pump, room" in clone.deploy("--uninstall", status=1)
    clone.deploy("--uninstall", "--name=room")
    assert [path.name for path in prefix.path.glob("var/service/*")] == ["recurra-pump"]
    assert prefix.status()["state"] == str(states / "pump")


def test_an_upgrade_that_is_cut_short_loses_nothing(tmp_path, ssh, prefix):
    clone = Clone(tmp_path / "clone", "--prefix", prefix.path, "--settle=1", "--config", write_config(tmp_path))
    over_ssh = "-F", ssh, "-o", "ControlMaster=no", "kitchen"
    clone.become("1.0")
    clone.deploy(*over_ssh)
    assert prefix.teach() == 1

    # Only the connection goes, and the device rolls back alone.
    clone.become("2.0", CRASHES)
    clone.kill_on_trial(*over_ssh)
    assert eventually(prefix.status)["labels"]["learned"] == 1
    eventually(lambda: len(list(prefix.path.glob("opt/recurra/venvs/*"))) == 1)
    subprocess.run(["flock", prefix.path / "opt/recurra", "true"], check=True)

    # The installer dies too, as in a power cut, and the broken version is left running.
    clone.kill_on_trial("--local")
    subprocess.run(["sv", "up", prefix.path / "var/service/recurra-room"], check=True)
    eventually(lambda: not any((prefix.path / "var/lib/recurra/room").iterdir()))
    clone.become("1.0")
    assert "was cut short" in clone.deploy(*over_ssh)
    assert prefix.status()["labels"]["learned"] == 1
