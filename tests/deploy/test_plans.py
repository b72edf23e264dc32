"""What is sent to which device, and what is refused before any is touched."""

import subprocess
import sys

import pytest

from deployment import CONFIG, write_config
from emulation import need
from recurra_host.deploy.command import main
from recurra_host.deploy.config import read_shipment
from recurra_host.deploy.device.machine import DeployError
from recurra_host.deploy.device.services import Service
from recurra_host.deploy.device.systemd import unit_text
from recurra_host.deploy.software import choose_supply
from recurra_host.wheels.project import ROOT


def facts(platform, init="systemd", libc="glibc 2.36"):
    return {"platform": platform, "init": init, "libc": libc, "python": "3.11"}


def names(requirements):
    return [each.split(">")[0] for each in requirements]


def test_a_64_bit_pi_fetches_nothing():
    supply = choose_supply(facts("aarch64-linux-gnu"), read_shipment(ROOT / "examples/room.toml").uses)
    assert (supply.cpu, supply.packages, supply.online) == ("aarch64", [], [])
    assert names(supply.shipped) == ["msgpack", "psutil", "paho-mqtt"]


def test_a_32_bit_pi_takes_what_is_compiled_from_apt():
    supply = choose_supply(facts("arm-linux-gnueabihf"), {"serial", "peers"})
    assert (supply.cpu, supply.packages) == ("armhf", ["python3-msgpack", "python3-psutil", "python3-nacl"])
    assert (names(supply.shipped), names(supply.online)) == (["pyserial"], ["zeroconf"])


def test_a_phone_compiles_for_itself():
    supply = choose_supply(
        facts("aarch64-linux-android", "Termux", ""), read_shipment(ROOT / "examples/phone.toml").uses
    )
    assert (supply.cpu, supply.packages) == (None, ["clang", "python-psutil", "termux-api"])


@pytest.mark.parametrize("platform", ["riscv64-linux-gnu", "x86_64-linux-musl", "darwin"])
def test_another_platform_is_named(platform):
    with pytest.raises(DeployError, match=f"no wheel for {platform}"):
        choose_supply(facts(platform), set())


def test_files_beside_the_config_go_with_it(tmp_path):
    (tmp_path / "secret").write_text("hunter2")
    tables = '[sources.air.fields]\npath = "co2"\n[mqtt]\npassword_file = "./secret"\nca_file = "/etc/ca.pem"\n'
    shipment = read_shipment(write_config(tmp_path, "living room", "\ufeff" + CONFIG + tables))
    assert shipment.executable == {"living_room.toml": False, "bin/read air": True, "secret": False}
    assert shipment.files["secret"] == b"hunter2"


@pytest.mark.parametrize(
    ("text", "cause"),
    [
        ("budget = ", "room.toml: Invalid value"),
        ("seed = 1", "a service has no stdin"),
        ("sources = 3", "must be a table"),
        ('[sources.log]\ntype = "file"\npath = "log.jsonl"', "absolute path on the device"),
        (CONFIG + '[mqtt]\nca_file = "../ca.pem"', "within the config's folder"),
        (CONFIG + '[mqtt]\nca_file = "ca.pem"', "ca.pem: No such file"),
    ],
)
def test_a_config_that_cannot_be_shipped(tmp_path, text, cause):
    with pytest.raises(DeployError, match=cause):
        read_shipment(write_config(tmp_path, text=text))


@pytest.mark.parametrize(
    "flags", [["--name=../etc"], ["--name=a b"], ["--purge"], ["--ui-listen=a b:1"], ["--settle=x"]]
)
def test_bad_flags_are_refused_first(tmp_path, flags):
    with pytest.raises(SystemExit) as refusal:
        main(["--local", f"--prefix={tmp_path}", "--dry-run", f"--config={tmp_path}/absent.toml", *flags])
    assert refusal.value.code == 2


def test_the_unit_is_valid_and_hardened(tmp_path):
    need("systemd-analyze")
    unit = tmp_path / "recurra-room.service"
    unit.write_text(unit_text(Service("recurra-room", [sys.executable], "room", True, 104 << 20, 10, [])))
    subprocess.run(["systemd-analyze", "verify", "--recursive-errors=no", unit], check=True)
    subprocess.run(["systemd-analyze", "security", "--offline=true", "--threshold=30", unit], check=True)
    assert "\nMemoryMax=104M\nLimitDATA=184M\n" in unit.read_text()
