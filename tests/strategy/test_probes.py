import json
import math
import os
import subprocess
import sys
import threading
import time

import psutil
import pytest

from agents import eventually
from device import has_ended, parse, script, write_tree
from recurra.strategy import StrategyService, probes

BATTERY = {"BAT0/type": "Battery", "BAT0/capacity": 57, "BAT0/status": "Discharging"}
MOUSE = {"hidpp_battery_0/type": "Battery", "hidpp_battery_0/scope": "Device", "hidpp_battery_0/capacity": 3}


@pytest.mark.parametrize(
    ("files", "facts"),
    [
        ({"AC/type": "Mains", "AC/online": 1}, {}),
        (MOUSE, {}),
        (MOUSE | BATTERY, {"battery": 57, "plugged": False}),
        (BATTERY | {"usb/type": "USB", "usb/online": 1}, {"battery": 57, "plugged": True}),
        (BATTERY | {"BAT0/capacity": 101, "BAT0/status": "Full"}, {"battery": 100, "plugged": True}),
        (BATTERY | {"BAT0/capacity": 255}, {"plugged": False}),
        (BATTERY | {"BAT0/capacity": "error"}, {}),
        (BATTERY | {"BAT0/capacity": 0, "BAT0/present": 0}, {}),
        (BATTERY | {"BAT0/energy_now": 0, "BAT0/energy_full": 0}, {"battery": 57, "plugged": False}),
        ({"max17040/type": "Battery", "max17040/charge_now": 1, "max17040/charge_full": 8}, {"battery": 12.5}),
    ],
)
def test_the_kernels_batteries(tmp_path, files, facts):
    write_tree(tmp_path / "sys/class/power_supply", files)
    assert probes.read_battery(str(tmp_path)) == facts


def test_a_cgroup_limit_on_a_parent_counts_and_its_cache_does_not(tmp_path):
    write_tree(tmp_path, {"proc/self/cgroup": "0::/slice/unit"})
    files = {"unit/memory.max": "max", "unit/memory.current": 5, "memory.max": 1000, "memory.current": 1000}
    write_tree(tmp_path / "sys/fs/cgroup/slice", files | {"memory.stat": "anon 990\ninactive_file 10"})
    assert probes.read_resources(str(tmp_path))["memory_free"] == 1


def test_an_older_cgroup_and_none_at_all(tmp_path):
    assert probes.cgroup_memory_free(str(tmp_path)) == []
    write_tree(tmp_path, {"proc/self/cgroup": "5:cpu:/other\n4:memory:/unit\n0::/"})
    files = {"memory.limit_in_bytes": 2**63 - 4096, "memory.usage_in_bytes": 5}
    files |= {"unit/memory.limit_in_bytes": 1000, "unit/memory.usage_in_bytes": 750}
    write_tree(tmp_path / "sys/fs/cgroup/memory", files)
    assert probes.cgroup_memory_free(str(tmp_path)) == [25]


def test_where_psutil_is_denied_or_absent(tmp_path, monkeypatch):
    def denied():
        raise PermissionError

    for call in ("sensors_battery", "sensors_temperatures", "getloadavg"):
        monkeypatch.setattr(psutil, call, denied)
    assert probes.read_battery(str(tmp_path)) == {}
    assert list(probes.read_resources(str(tmp_path))) == ["memory_free"]
    monkeypatch.setitem(sys.modules, "psutil", None)
    assert probes.read_resources(str(tmp_path)) == {}


@pytest.mark.parametrize(
    ("output", "facts"),
    [
        ("57", {"battery": 57}),
        ("battery: 57.5%", {"battery": 57.5}),
        ('{"percentage": 101, "plugged": "PLUGGED_AC"}', {"battery": 100, "plugged": True}),
        ('{"plugged": false, "temperature": 31}', {"plugged": False, "battery_temperature": 31}),
    ],
)
def test_a_battery_command(output, facts):
    assert probes.ask_battery_command(["echo", output]) == facts


@pytest.mark.parametrize("output", ["", "{}", "-1", "NaN", "true", "I2C error: 5", '{"percentage": null}'])
def test_a_battery_command_that_does_not_know(output):
    with pytest.raises(ValueError, match="printed no percentage"):
        probes.ask_battery_command(["echo", output])


def test_a_hung_battery_command_is_killed(tmp_path):
    command = script(tmp_path / "c", f"sleep 600 & echo $! > {tmp_path}/pid; wait")
    with pytest.raises(TimeoutError):
        probes.ask_battery_command([str(command)], timeout=0.5)
    eventually(lambda: has_ended((tmp_path / "pid").read_text()))


def test_termux_is_found_by_itself(tmp_path, monkeypatch):
    answer = json.dumps({"percentage": 4, "plugged": "UNPLUGGED", "temperature": 30.1}, indent=2)
    script(tmp_path / "termux-battery-status", f"echo '{answer}'")
    monkeypatch.setenv("PATH", f"{tmp_path}:{os.environ['PATH']}")
    service = StrategyService(parse("").strategy)
    service.start()
    eventually(lambda: service.status()["situation"]["battery"] == 4)
    assert service.decide(time.monotonic(), {}).strategy == "survival"
    service.close()


def test_a_hung_probe_holds_up_nothing_and_its_last_answer_lasts_a_while():
    release, answers = threading.Event(), [{"battery": 10}]

    def hangs_after_one_answer():
        return answers.pop() if answers else release.wait() and {}

    service = StrategyService(parse("").strategy, [(hangs_after_one_answer, 0.01), (lambda: {"load": 0.1}, 0.01)])
    service.start()
    eventually(lambda: all(service.status()["situation"][fact] for fact in ("battery", "load")))
    service.close()
    now = time.monotonic()
    found = [service.decide(now + seconds, {}) for seconds in (0, 400, 800, 1000, 1100)]
    release.set()
    assert [switch and switch.strategy for switch in found] == ["saver", None, None, None, "full"]


def test_a_fixed_strategy_is_announced_once():
    service = StrategyService(parse('[strategy]\nfixed = "saver"').strategy)
    service.start()
    assert service.decide(service.deadline, {}) == ("saver", False, "fixed in the config")
    assert service.deadline == math.inf


def test_a_hung_helper_does_not_outlive_the_agent(tmp_path):
    helper = script(tmp_path / "c", f"echo $$ > {tmp_path}/new; mv {tmp_path}/new {tmp_path}/pid; sleep 600")
    code = f"""
from recurra.config.strategy import StrategyConfig
from recurra.strategy import StrategyService
StrategyService(StrategyConfig(battery_command=["{helper}"])).start()
input()
"""
    with subprocess.Popen([sys.executable, "-c", code], stdin=subprocess.PIPE) as agent:
        eventually((tmp_path / "pid").exists)
        agent.communicate(b"\n")
    eventually(lambda: has_ended((tmp_path / "pid").read_text()))
