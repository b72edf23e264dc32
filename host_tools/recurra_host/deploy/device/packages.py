"""Packages from the device's own distribution."""

import os
from contextlib import suppress

from .machine import DeployError, Machine, run, say, succeeds


def install_packages(machine: Machine, names: list[str]) -> None:
    if not (missing := [name for name in names if not _is_installed(name)]):
        return
    say(f"installing {', '.join(missing)} with {'pkg' if machine.termux else 'apt'}; the device needs the internet")
    if machine.termux:
        run("pkg", "install", "-y", *missing)
    elif os.geteuid():
        raise DeployError(f"first run there: sudo apt install {' '.join(missing)}")
    else:
        succeeds("apt-get", "update")  # one unreachable source need not matter
        run("apt-get", "install", "--yes", "--no-install-recommends", "-o", "DPkg::Lock::Timeout=300", *missing)


def _is_installed(name: str) -> bool:
    with suppress(DeployError):
        return run("dpkg-query", "--show", "--showformat=${db:Status-Status}", name) == "installed"
    return False
