"""Installs, upgrades and removes one named agent."""

import json
import os
from pathlib import Path

from .environment import make_venv
from .health import ask_status, troubles, wait_until_healthy
from .machine import DeployError, Json, Machine, remove, run, say, write
from .release import Release
from .services import File, Service, Supervisor, service_names

# Beside the model itself, the agent may hold a copy to load or to go back to, and the bytes of each.
BASE_MEMORY = 96 << 20
BUDGETS_OF_MEMORY = 4
BASE_THREADS = 8
THREADS_A_SOURCE = 2

_ASK_CONFIG = """
import json, sys
from recurra.config import load_config
config = load_config(sys.argv[1])
print(json.dumps([config.budget, len(config.sources), config.control.group]))
"""


class Agent:
    def __init__(self, machine: Machine, supervisor: Supervisor, name: str) -> None:
        self._machine, self._supervisor, self._name = machine, supervisor, name
        self._config = machine.configs / name
        self._record = machine.records / f"{name}.json"
        self._state = machine.states / name
        self._state_before = machine.states / f".{name}.before"  # there only while a new release is on trial
        self._state_aside = machine.states / f".{name}.aside"  # the last state that lost to another
        self._group = -1

    def install(self, request: Json, bundle: Path) -> str:
        old, software = Release.read(self._record), request["software"]
        if not request["dry_run"]:
            self._group = self._supervisor.prepare()
        if old and old.fingerprint == request["fingerprint"] and self._is_running(old):
            return f"{self._name} is up to date and healthy; nothing changed"
        if request["dry_run"]:
            return self._forecast(old, request)
        new = self._release(request, make_venv(self._machine, software, bundle), bundle / "config")
        if self._state_before.exists():
            say("the last deployment was cut short")
            if ask_status(self._state):
                self._set_aside(self._state_before, "the state from before it")
            else:
                self._stop()
                self._restore_state()
        elif old:
            self._keep_edits(old, found := old.as_found())
            old = found
        for trouble in troubles(self._switch(old, new, request["timing"])):
            say(f"note: {trouble}")
        if request["ui"] is not None:
            say(f"the page's token is in {self._state / 'page-token'}")
        return f"{self._name} is healthy on recurra {new.version}, as {' and '.join(new.services)}"

    def uninstall(self, purge: bool, dry_run: bool) -> str:
        kept = [self._state, *self._machine.states.glob(f".{self._name}.*"), self._config.with_suffix(".env")]
        doomed = [path for path in (self._config, self._record, *(kept if purge else ())) if path.exists()]
        if not doomed:
            return f"{self._name} is not installed; nothing changed"
        if dry_run:
            return f"would remove the services of {self._name}, and {', '.join(map(str, doomed))}"
        for name in reversed(service_names(self._name)):
            self._supervisor.remove(name)
        for path in doomed:
            remove(path)
        return f"{self._name} is removed" + (", with its state" if purge else f"; its state stays in {self._state}")

    def _is_running(self, release: Release) -> bool:
        running = all(map(self._supervisor.pid, release.services)) and ask_status(self._state) is not None
        return running and release.is_intact() and not self._state_before.exists()

    def _forecast(self, old: Release | None, request: Json) -> str:
        software = request["software"]
        if not (self._machine.venvs / software["id"] / "complete").exists():
            say(f"would install recurra {software['version']} in {self._machine.venvs / software['id']}")
            if needed := software["packages"] + software["online"]:
                say(f"would fetch on the device, unless present: {', '.join(needed)}")
        say(f"would check {request['config']}, and write it to {self._config}")
        action = f"restart {self._name} (now on recurra {old.version})" if old else f"start {self._name}"
        return f"would {action}, with its state in {self._state}"

    def _release(self, request: Json, venv: Path, config: Path) -> Release:
        """The new version itself checks the config, while the old one still runs."""
        program, name = venv / "bin/recurra", request["config"]
        run(program, "check", "--no-sources", name, cwd=config, failure="the config was refused")
        budget, sources, group = json.loads(run(venv / "bin/python", "-I", "-c", _ASK_CONFIG, name, cwd=config))
        agent_name, page_name = service_names(self._name)
        state = "--state", str(self._state)
        agent = Service(
            name=agent_name,
            command=[str(program), "run", "--config", str(self._config / name), *state],
            agent=self._name,
            notifies=True,
            memory=BASE_MEMORY + BUDGETS_OF_MEMORY * budget,
            threads=BASE_THREADS + THREADS_A_SOURCE * sources,
            groups=[group] if group else [],
        )
        services = [agent]
        if request["ui"] is not None:
            command = [str(program), "ui", *state, *request["ui"]]
            services.append(agent._replace(name=page_name, command=command, notifies=False, threads=64))
        private = 0o750 if self._machine.systemd else 0o700
        files = {
            self._config / path: File((config / path).read_bytes(), private & (0o777 if executable else 0o666))
            for path, executable in request["files"].items()
        }
        for service in services:
            files |= self._supervisor.files(service)
        version = request["software"]["version"]
        return Release(request["fingerprint"], version, venv.name, [each.name for each in services], files)

    def _keep_edits(self, recorded: Release, found: Release) -> None:
        for path, file in found.files.items():
            if file != recorded.files[path]:
                write(copy := path.with_name(f"{path.name}.edited"), file.content, 0o600)
                say(f"{path} was edited on the device; that version is kept as {copy.name}")

    def _switch(self, old: Release | None, new: Release, timing: Json) -> Json:
        before = ask_status(self._state)
        had_state = self._state.exists()
        try:
            self._stop()
            self._copy_state()
            status = self._start(new, old, timing)
            # An agent that cannot read its saved model sets it aside, and runs on without it.
            if before and status["labels"]["learned"] < before["labels"]["learned"]:
                raise DeployError("the new version lost what was learned")
            write(self._record, new.to_bytes(), 0o640, self._group)
        except (DeployError, OSError) as error:
            say(f"not healthy: {error}")
            self._stop()
            self._restore_state()
            if old:
                self._start(old, new, timing)
                raise DeployError(f"rolled back to recurra {old.version} and its state; that is healthy") from None
            self.uninstall(purge=False, dry_run=False)
            if not had_state:
                remove(self._state)
            raise DeployError("nothing was installed") from None
        if self._state_before.exists():  # renamed first: half a copy must never pass for a whole one
            remove(self._state_before.rename(self._state_before.with_suffix(".partial")))
        return status

    def _start(self, release: Release, replaced: Release | None, timing: Json) -> Json:
        for name in service_names(self._name):
            (self._supervisor.create if name in release.services else self._supervisor.remove)(name)
        for path in (replaced.files.keys() if replaced else set()) - release.files.keys():
            remove(path)
        for path, file in release.files.items():
            write(path, *file, self._group if path.is_relative_to(self._config) else -1)
        self._state.mkdir(0o750, parents=True, exist_ok=True)  # the page may start before the agent
        say(f"starting {' and '.join(release.services)}")
        for name in release.services:
            self._supervisor.start(name)
        return wait_until_healthy(self._supervisor, release.services, self._state, timing)

    def _stop(self) -> None:
        for name in reversed(service_names(self._name)):
            self._supervisor.stop(name)

    def _copy_state(self) -> None:
        """The copy takes its name only when it is whole and on disk."""
        if self._state.exists():
            remove(draft := self._state_before.with_suffix(".partial"))
            try:
                remove(self._state / "control.sock")
                run("cp", "-a", self._state, draft, failure="the state could not be copied")
                os.sync()
                draft.rename(self._state_before)
            finally:
                remove(draft)

    def _restore_state(self) -> None:
        if self._state_before.exists():
            if self._state.exists():
                self._set_aside(self._state, "the state as the failed version left it")
            self._state_before.rename(self._state)

    def _set_aside(self, state: Path, what: str) -> None:
        remove(self._state_aside)
        state.rename(self._state_aside)
        say(f"{what} is kept in {self._state_aside}")
