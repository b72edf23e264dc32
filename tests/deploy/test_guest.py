"""deploy.sh against real systemd, sshd and sudo, in a guest that has no network, compiler or pip."""

import json
import re

import pytest

from agents import eventually
from deployment import CRASHES, Clone, write_config
from emulation import SUDO_PASSWORD, Guest, slow

pytestmark = slow
UNIT = "recurra-room.service"


@pytest.fixture
def guest(tmp_path):
    guest = Guest(tmp_path)
    try:
        guest.power_on()
        yield guest
    finally:
        guest.cut_power()


def test_an_agents_life(tmp_path, guest):
    def status():
        return json.loads(guest.attempt("recurra status --json", "kitchen").stdout or "null")

    def learned():
        return eventually(status, 600)["labels"]["learned"]

    def teach():
        eventually(lambda: guest.attempt("recurra label empty", "kitchen").returncode == 0, 120)

    def show(name):
        return guest.run(f"systemctl show --value --property={name} {UNIT}")

    clone = Clone(
        tmp_path / "clone", "-F", guest.ssh_config, "--settle=3", "kitchen", RECURRA_SUDO_PASSWORD=SUDO_PASSWORD
    )
    clone.become("1.0")
    config = "--config", write_config(tmp_path), "--ui"

    # Install.
    assert "sudo refused" in clone.deploy(*config, status=1, RECURRA_SUDO_PASSWORD="wrong")
    assert "healthy on recurra 1.0" in clone.deploy(*config)
    teach()
    assert learned() == 1
    pid = show("MainPID")
    assert "nothing changed" in clone.deploy(*config)
    assert show("MainPID") == pid
    assert guest.run(f"ps -o user= -p {pid}") == "recurra"
    assert "dialout" in show("SupplementaryGroups")
    assert "memory" not in guest.run("cat /sys/fs/cgroup/cgroup.controllers")
    assert re.search(r"Max data size +\d+", guest.run(f"cat /proc/{pid}/limits"))
    exposure = re.search(r"level for \S+ ([\d.]+)", guest.run(f"systemd-analyze security {UNIT}"))[1]
    print("exposure", exposure)
    assert float(exposure) <= 3

    # Reboot.
    boot = guest.run("cat /proc/sys/kernel/random/boot_id")
    guest.attempt("systemctl reboot")
    eventually(lambda: guest.attempt("cat /proc/sys/kernel/random/boot_id").stdout.strip() not in ("", boot), 600)
    assert learned() == 1

    # The watchdog, with a shorter period: it leaves a working loop alone, and restarts a stuck one.
    dropin = f"/run/systemd/system/{UNIT}.d"
    guest.run(f"mkdir {dropin}; printf '[Service]\\nWatchdogSec=8\\n' > {dropin}/short.conf; systemctl daemon-reload")
    guest.run(f"systemctl restart {UNIT}")
    pid = show("MainPID")
    eventually(lambda: status()["uptime"] > 12, 120)
    assert show("MainPID") == pid
    guest.run(f"kill -STOP {pid}")
    eventually(lambda: show("MainPID") not in ("0", pid), 120)
    assert "Watchdog timeout" in guest.run(f"journalctl --unit {UNIT}")
    guest.run(f"rm -r {dropin}; systemctl daemon-reload")
    assert learned() == 1

    # An upgrade, and one that fails.
    clone.become("2.0")
    assert "healthy on recurra 2.0" in clone.deploy(*config)
    assert learned() == 1
    clone.become("3.0", CRASHES)
    said = clone.deploy(*config, status=1)
    assert "this version is broken" in said
    assert "rolled back to recurra 2.0" in said
    assert learned() == 1

    # A power cut, straight after a label.
    teach()
    guest.cut_power()
    guest.power_on()
    assert learned() == 2

    # Uninstall.
    clone.deploy("--uninstall")
    assert guest.run("find /opt /etc /usr/local -name '*recurra*'") == ""
    assert guest.attempt("pgrep -u recurra").stdout == ""
    assert guest.run("ls /var/lib/recurra/room")
    clone.deploy("--uninstall", "--purge", "--name=room")
    assert guest.attempt("ls /var/lib/recurra").returncode
