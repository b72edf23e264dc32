"""Services under runit, run by the user who deploys: on Termux, or under any prefix."""

import os
import shlex
import shutil
import subprocess
import time
from contextlib import suppress
from pathlib import Path

from .machine import DeployError, Machine, last_lines, remove, run, succeeds
from .packages import install_packages
from .services import File, Service, shell_script

SECONDS_TO_NOTICE = 15  # runsvdir looks for new services every five


class Runit:
    def __init__(self, machine: Machine) -> None:
        self._machine = machine
        self._services = machine.root / "var/service"
        self._logs = machine.root / "var/log/sv"

    def prepare(self) -> int:
        if self._machine.termux:
            install_packages(self._machine, ["termux-services"])
            # Termux starts runsvdir from a login shell, and there may have been none since it was installed.
            folders = {"SVDIR": str(self._services), "LOGDIR": str(self._logs.parent)}
            quiet = subprocess.DEVNULL
            subprocess.run(
                ["service-daemon", "start"],
                env=os.environ | folders,
                stdin=quiet,
                stdout=quiet,
                stderr=quiet,
                start_new_session=True,
            )
        if not shutil.which("sv"):
            raise DeployError("runit is not installed")
        return -1

    def files(self, service: Service) -> dict[Path, File]:
        variables = shlex.quote(str(self._machine.configs / f"{service.agent}.env"))
        logs = shlex.quote(str(self._logs / service.name))
        scripts = {
            "run": [
                "exec 2>&1 </dev/null",
                *(["termux-wake-lock"] if self._machine.termux else []),
                f"if [ -f {variables} ]; then set -a; . {variables}; set +a; fi",
                f"exec {shlex.join(service.command)}{' >/dev/null' if service.notifies else ''}",
            ],
            "log/run": [f"mkdir -p {logs} && chmod 700 {logs}", f"exec svlogd -tt {logs}"],
        }
        return {self._services / service.name / path: shell_script(lines) for path, lines in scripts.items()}

    def create(self, name: str) -> None:
        """runsv looks for log/ only once, so the folder must appear whole. runsvdir passes over a hidden one."""
        if not (self._services / name).exists():
            draft = self._services / f".{name}"
            (draft / "log").mkdir(parents=True, exist_ok=True)
            (draft / "down").touch()
            draft.rename(self._services / name)

    def start(self, name: str) -> None:
        folder = self._services / name
        (folder / "down").unlink(missing_ok=True)
        give_up = time.monotonic() + SECONDS_TO_NOTICE
        while not succeeds("sv", "up", folder):
            if time.monotonic() > give_up:
                raise DeployError(f"nothing supervises {self._services}; keep `runsvdir {self._services}` running")
            time.sleep(0.2)

    def stop(self, name: str) -> None:
        folder = self._services / name
        if folder.exists():
            succeeds("sv", "-w", "90", "force-stop", folder)
            # After a crash runsv is deaf for a second. Until it has heard, sv would not pass on an `up`.
            with suppress(DeployError):  # nothing supervises it
                while ", want up" in run("sv", "status", folder).partition("; ")[0]:
                    succeeds("sv", "down", folder)
                    time.sleep(0.2)
            succeeds("sv", "force-stop", folder)

    def remove(self, name: str) -> None:
        if (self._services / name).exists():
            self.stop(name)
            hidden = (self._services / name).rename(self._services / f".{name}")
            succeeds("sv", "force-shutdown", hidden)
            remove(hidden)

    def pid(self, name: str) -> int:
        with suppress(OSError, ValueError):
            return int((self._services / name / "supervise/pid").read_text())
        return 0

    def log(self, name: str) -> str:
        with suppress(OSError):
            return last_lines((self._logs / name / "current").read_text(errors="replace"))
        return ""
