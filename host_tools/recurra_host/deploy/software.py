"""What a device gets: the agent's wheel for its CPU, and each dependency by the best way open to it."""

import re
import sys
from pathlib import Path
from typing import NamedTuple

from recurra_host.deploy.device.machine import DeployError, Json
from recurra_host.wheels.project import Module, Project, cached, declared, digest, filling, run
from recurra_host.wheels.wheel import build_wheel

PLATFORMS = {"x86_64-linux-gnu": "x86_64", "aarch64-linux-gnu": "aarch64", "arm-linux-gnueabihf": "armhf"}

# PyPI has no wheels of these for 32-bit ARM, or for Android.
_APT = {"msgpack": "python3-msgpack", "psutil": "python3-psutil", "pynacl": "python3-nacl"}
_TERMUX = {"psutil": "python-psutil"}
_TOO_OLD_IN_APT = {"zeroconf"}
_EXTRAS_OF_THE_WORKSTATION = {"host", "bench", "dev", "deploy"}


class Supply(NamedTuple):
    cpu: str | None  # None: it compiles the agent itself
    shipped: list[str]  # requirements, as wheels from here
    packages: list[str]  # from its distribution
    online: list[str]  # requirements that its own pip fetches


def choose_supply(facts: Json, uses: set[str]) -> Supply:
    project = declared()
    extras = sorted(project["optional-dependencies"].keys() & uses - _EXTRAS_OF_THE_WORKSTATION)
    needed = project["dependencies"] + [each for extra in extras for each in project["optional-dependencies"][extra]]
    by_name = {re.split(r"[^\w.-]", each)[0].lower(): each for each in needed}
    if facts["init"] == "Termux":
        packages = ["clang", *(_TERMUX[name] for name in by_name if name in _TERMUX)]
        packages += ["termux-api"] if "termux" in uses else []
        return Supply(None, [], packages, [each for name, each in by_name.items() if name not in _TERMUX])
    if facts["platform"] not in PLATFORMS or not facts["libc"]:
        raise DeployError(f"there is no wheel for {facts['platform']}; there is for {', '.join(PLATFORMS)}")
    cpu = PLATFORMS[facts["platform"]]
    if cpu != "armhf":
        return Supply(cpu, needed, [], [])
    shipped = [each for name, each in by_name.items() if name not in _APT.keys() | _TOO_OLD_IN_APT]
    online = [each for name, each in by_name.items() if name in _TOO_OLD_IN_APT]
    return Supply(cpu, shipped, [_APT[name] for name in by_name if name in _APT], online)


def gather(project: Project, facts: Json, supply: Supply) -> tuple[Json, dict[str, bytes]]:
    """A description for the device, and the files that go with it."""
    wheels = [build_wheel(project, supply.cpu), *_download(facts, supply)]
    modules: list[Module] = [] if supply.cpu else project.modules
    files = {f"wheels/{wheel.name}": wheel.read_bytes() for wheel in wheels}
    files |= {f"code/{module.path}.c": module.code for module in modules}
    to_compile = [(module.path, module.flags) for module in modules]
    installed = (content for path, content in files.items() if not path.startswith("wheels/pip-"))
    description = {
        "id": digest(facts["python"], supply, to_compile, *installed),
        "version": project.version,
        "packages": supply.packages,
        "online": supply.online,
        "compile": to_compile,
    }
    return description, files


def _download(facts: Json, supply: Supply) -> list[Path]:
    platforms = ["any"]
    if supply.cpu in ("x86_64", "aarch64"):
        glibc = int(facts["libc"].split(".")[1])
        platforms = [f"manylinux_2_{minor}_{supply.cpu}" for minor in range(glibc, 16, -1)]
        platforms.append(f"manylinux2014_{supply.cpu}")
    options = [f"--python-version={facts['python']}", *(f"--platform={platform}" for platform in platforms)]
    folder = cached("dependencies", options, supply.shipped)
    if not folder.exists():
        with filling(folder) as scratch:
            download = sys.executable, "-m", "pip", "download", "--only-binary=:all:", f"--dest={scratch}"
            run("fetching the dependencies", *download, *options, "pip", *supply.shipped)
    return sorted(folder.glob("*.whl"))
