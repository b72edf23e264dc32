"""One real agent among simulated publishers on a loopback mosquitto: its bytes, memory and CPU, by the fleet's size.

Time is compressed: in each interval of a few seconds, every publisher has a new summary.
"""

import time
from collections.abc import Iterator
from itertools import islice
from pathlib import Path

from recurra.config.agent import MqttConfig
from recurra.peers.key_file import read_key, write_new_key
from recurra.peers.message import FleetKey
from recurra_host.benchmarks.agents import broker, running_agent
from recurra_host.benchmarks.generated import drifting_rows
from recurra_host.benchmarks.options import Options, need_modules
from recurra_host.benchmarks.processes import cpu_seconds, peak_memory, scratch
from recurra_host.benchmarks.publishers import ROOT, make_summaries, publish_round
from recurra_host.benchmarks.results import Cell, Table

DISTINCT_SUMMARIES = 200
CONFIG = """
strategy.fixed = "full"
mqtt = {{ host = "127.0.0.1", port = {port} }}
peers = {{ key_file = "fleet.key", interval = "{interval}s", mqtt.topic = "{root}" }}
"""


def measure(options: Options) -> Iterator[Table]:
    yield among_publishers(options.pick((10, 1000), (10, 100)), rounds=options.pick(12, 2), interval=options.pick(5, 2))


def among_publishers(fleets: tuple[int, int], rounds: int, interval: float) -> Table:
    need_modules("nacl")
    summaries, rows = make_summaries(min(DISTINCT_SUMMARIES, max(fleets))), []
    for publishers in fleets:
        with scratch() as folder:
            rows.append([f"{publishers:,}", *_cost(folder, publishers, summaries, rounds, interval)])
    columns = ["Publishers", "Bytes in", "Bytes out", "Summaries fetched", "Peers in use"]
    columns += "Peak RSS, MB", "CPU seconds", "Seconds in all"
    note = f"{rounds} intervals of {interval:g} s; summaries of up to {max(map(len, summaries)):,} bytes."
    return Table("An agent that syncs over MQTT", columns, rows, note)


def _cost(folder: Path, publishers: int, summaries: list[bytes], rounds: int, interval: float) -> list[Cell]:
    write_new_key(str(folder / "fleet.key"))
    key, rows = FleetKey(read_key(str(folder / "fleet.key"))), drifting_rows()
    with broker(folder) as port:
        config = MqttConfig(host="127.0.0.1", port=port)
        publish_round(config, key, publishers, 1, summaries)
        with running_agent(folder, CONFIG.format(port=port, interval=interval, root=ROOT)) as agent:
            cpu_before, start = cpu_seconds(agent.process.pid), time.monotonic()
            for number in range(1, rounds + 1):
                agent.send(islice(rows, 100))
                publish_round(config, key, publishers, number + 1, summaries)
                time.sleep(max(0, start + number * interval - time.monotonic()))
            cpu, sync = cpu_seconds(agent.process.pid) - cpu_before, agent.ask("status")["sync"]
            facts = (sync[fact] for fact in ("bytes_received", "bytes_sent", "summaries_received", "in_use"))
            return [*facts, peak_memory(agent.process.pid), cpu, time.monotonic() - start]
