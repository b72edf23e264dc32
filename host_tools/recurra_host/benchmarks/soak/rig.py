"""The agent of a soak, with its broker, its fleet, its battery and its traffic."""

import subprocess
import time
from collections.abc import Callable, Iterator
from contextlib import ExitStack, contextmanager
from pathlib import Path
from typing import Any

from recurra.config.agent import MqttConfig
from recurra.peers.key_file import read_key, write_new_key
from recurra.peers.message import FleetKey
from recurra_host.benchmarks.agents import broker, running_agent
from recurra_host.benchmarks.publishers import ROOT, make_summaries, publish_round
from recurra_host.benchmarks.soak.traffic import ANSWERS, LABELS, READINGS, Traffic

PEERS = 24  # more than an agent uses, so that they keep displacing each other
PATIENCE = 60.0  # seconds for anything that the agent is due to do

# Time is compressed: a day's saves, syncs and history pass in seconds. The machine's own load must switch nothing.
CONFIG = """
budget = "{budget}"
save_interval = "2s"
history = {{ max_age = "3s", max_size = "4MiB" }}
mqtt = {{ host = "127.0.0.1", port = {port} }}
peers = {{ key_file = "fleet.key", interval = "1s", mqtt.topic = "{fleet}" }}
decision.debounce = "5ms"
outputs.mqtt = {{ topic = "{answers}", every_row = false }}

[sources.pipe]
type = "stdin"

[sources.mqtt]
type = "mqtt"
topics = ["{readings}/#"]
fields = {{ co2 = "{readings}.co2", mode = "{readings}.mode" }}
label_topic = "{labels}"

[strategy]
interval = "100ms"
hold = "100ms"
battery_command = ["cat", "{battery}"]
default_rules = false
rules = [
    {{ use = "survival", battery_below = 5 }},
    {{ use = "saver", battery_below = 20 }},
    {{ use = "shrink", context = {{ mode = "tight" }} }},
]
"""

Status = dict[str, Any]


class Rig:
    def __init__(self, folder: Path, budget: str, seconds: float, stack: ExitStack) -> None:
        self.started = time.monotonic()
        self._deadline = self.started + seconds
        self._folder = folder
        self._summaries = make_summaries(4 * PEERS)
        write_new_key(str(folder / "fleet.key"))
        self._key = FleetKey(read_key(str(folder / "fleet.key")))
        self.set_battery(100)
        self._broker = stack.enter_context(ExitStack())
        self._port = self._broker.enter_context(broker(folder))
        topics = {"fleet": ROOT, "answers": ANSWERS, "readings": READINGS, "labels": LABELS}
        config = CONFIG.format(budget=budget, port=self._port, battery=folder / "battery", **topics)
        self.agent = stack.enter_context(running_agent(folder, config, stdout=subprocess.PIPE))
        self.traffic = Traffic(self.agent.process, self._port)
        stack.callback(self.traffic.close)

    def status(self) -> Status:
        if self.agent.process.poll() is not None:
            raise OSError(f"the agent ended: {self.agent.log.read_text()[-2000:]}")
        return self.agent.ask("status")

    def wait_for(self, what: str, holds: Callable[[Status], object]) -> None:
        give_up = time.monotonic() + PATIENCE
        while time.monotonic() < min(give_up, self._deadline):
            if holds(self.status()):
                return
            time.sleep(0.1)
        cause = "it did not come" if give_up < self._deadline else "the time ran out"
        raise TimeoutError(f"the soak failed after {self.traffic.answered.total():,} rows, awaiting {what}: {cause}")

    def set_battery(self, percent: int) -> None:
        (self._folder / "charge").write_text(str(percent))
        (self._folder / "charge").replace(self._folder / "battery")

    def publish_summaries(self, sequence: int) -> None:
        publish_round(MqttConfig(host="127.0.0.1", port=self._port), self._key, PEERS, sequence, self._summaries)

    def stop_broker(self) -> None:
        self._broker.close()

    def start_broker(self) -> None:
        self._broker.enter_context(broker(self._folder, self._port))

    def stop(self) -> list[str]:
        """Ends the agent as a service manager would. Returns the faults."""
        self.agent.process.terminate()
        faults = [f"the agent exited with {status}"] if (status := self.agent.process.wait(PATIENCE)) else []
        _, found, traceback = self.agent.log.read_text().partition("Traceback")
        return [*faults, f"the agent logged: {found}{traceback[:2000]}"] if found else faults


@contextmanager
def rigged(folder: Path, budget: str, seconds: float) -> Iterator[Rig]:
    with ExitStack() as stack:
        yield Rig(folder, budget, seconds, stack)
