"""Asks a running agent how it is, and decides whether a new one can stay."""

import json
import socket
import time
from contextlib import chdir
from pathlib import Path

from .machine import DeployError, Json
from .services import Supervisor

REPLY_SECONDS = 20


def ask_status(state: Path) -> Json | None:
    """None if no agent answers."""
    try:
        with chdir(state), socket.socket(socket.AF_UNIX) as connection:  # a socket's address must be short
            connection.settimeout(REPLY_SECONDS)
            connection.connect("control.sock")
            connection.sendall(b'{"command": "status"}\n')
            reply: Json = json.loads(connection.makefile("rb").readline())
    except (OSError, ValueError):
        return None
    return None if "error" in reply else reply


def wait_until_healthy(supervisor: Supervisor, services: list[str], state: Path, timing: Json) -> Json:
    """Healthy: no service stops, and the agent answers, and still does once it has had time to settle."""
    give_up = time.monotonic() + timing["timeout"]
    pids: dict[str, int] = {}
    settled = None
    while True:
        for name in services:
            pid = supervisor.pid(name)
            if pids.get(name, pid) != pid:
                raise DeployError(f"{name} stopped. Its log ends:\n{supervisor.log(name)}")
            if pid:
                pids[name] = pid
        status, now = ask_status(state), time.monotonic()
        if status and status["pid"] == pids.get(services[0]) and len(pids) == len(services):
            if settled is None:
                settled = now + timing["settle"]
            elif now >= settled:
                return status
        elif now > (give_up if settled is None else max(give_up, settled)):
            name = next((name for name in services if name not in pids), services[0])
            raise DeployError(f"{name} gave no answer in {timing['timeout']} s. Its log ends:\n{supervisor.log(name)}")
        time.sleep(0.25)


def troubles(status: Json) -> list[str]:
    """What is amiss with an agent that runs."""
    found = [f"source {name}: {each['error']}" for name, each in status.get("sources", {}).items() if each["error"]]
    return found + ([status["save"]["error"]] if status["save"]["error"] else [])
