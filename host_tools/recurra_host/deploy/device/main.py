"""Carries out one request. Lines of progress go to stdout, and then one line with the reply."""

import fcntl
import json
import os
import shlex
import signal
from contextlib import suppress
from pathlib import Path

from .agent import Agent
from .health import ask_status, troubles
from .machine import DeployError, Json, Machine, remove, say, write
from .release import Release
from .runit import Runit
from .services import SIGNATURE, shell_script
from .systemd import Systemd

REPLY_MARK = "recurra-reply: "


def main(bundle: str) -> None:
    for number in (signal.SIGHUP, signal.SIGINT):  # with the workstation gone, still finish or roll back
        signal.signal(number, lambda *_: None)
    os.umask(0o022)
    os.environ["PATH"] = f"{os.environ.get('PATH', os.defpath)}:/usr/sbin:/sbin"
    os.environ["DEBIAN_FRONTEND"] = "noninteractive"
    request = json.loads(Path(bundle, "request.json").read_bytes())
    try:
        reply = _carry_out(Machine(request["prefix"]), request, Path(bundle))
    except (DeployError, OSError) as error:
        reply = {"error": str(error)}
    say(f"\n{REPLY_MARK}{json.dumps(reply)}")


def _carry_out(machine: Machine, request: Json, bundle: Path) -> Json:
    if request["action"] == "facts":
        return machine.facts()
    if request["action"] == "status":
        return {"agents": [_status(machine, name) for name in machine.names()]}
    if request["dry_run"]:
        return {"outcome": _change(machine, request, bundle)}
    machine.home.mkdir(parents=True, exist_ok=True)
    try:
        fcntl.flock(os.open(machine.home, os.O_RDONLY), fcntl.LOCK_EX | fcntl.LOCK_NB)
    except BlockingIOError:
        raise DeployError("another deployment is under way there") from None
    try:
        return {"outcome": _change(machine, request, bundle)}
    finally:
        _tidy(machine)
        os.sync()


def _change(machine: Machine, request: Json, bundle: Path) -> str:
    names = [request["name"]] if request["name"] else machine.names()
    if not names:
        return "no agent is installed; nothing changed"
    if len(names) > 1:
        raise DeployError(f"choose an agent with --name: {', '.join(names)}")
    agent = Agent(machine, Systemd(machine) if machine.systemd else Runit(machine), names[0])
    if request["action"] == "uninstall":
        return agent.uninstall(request["purge"], request["dry_run"])
    return agent.install(request, bundle)


def _status(machine: Machine, name: str) -> Json:
    try:
        release = Release.read(machine.records / f"{name}.json")
    except PermissionError:
        raise DeployError("this user is not in the group recurra") from None
    status = ask_status(machine.states / name)
    return {
        "agent": name,
        "version": release and release.version,
        "build": release and release.venv,
        "troubles": troubles(status) if status else [],
        "status": status,
    }


def _tidy(machine: Machine) -> None:
    """Keep the venvs that agents use, and point the `recurra` command at the one that was deployed last."""
    records = sorted(machine.records.glob("*.json"), key=lambda path: path.stat().st_mtime)
    used = [machine.venvs / release.venv for release in map(Release.read, records) if release]
    on_trial = any(machine.states.glob(".*.before"))
    for venv in [] if on_trial else set(machine.venvs.glob("*")) - set(used):
        remove(venv / "complete")
        remove(venv)
    current = machine.launcher.read_bytes() if machine.launcher.exists() else None
    if current is not None and SIGNATURE.encode() not in current:
        say(f"{machine.launcher} is someone else's, and stays; give it --state {machine.states}/NAME")
    elif used:
        states, program = shlex.quote(str(machine.states)), shlex.quote(str(used[-1] / "bin/recurra"))
        launcher = shell_script([f'RECURRA_DEPLOYED={states} exec {program} "$@"'])
        if launcher.content != current:
            write(machine.launcher, *launcher)
    else:
        remove(machine.launcher)
    for folder in (machine.venvs, machine.records, machine.home, machine.configs, machine.states):
        with suppress(OSError):
            folder.rmdir()  # only if it is empty
