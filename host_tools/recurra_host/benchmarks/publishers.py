"""One real agent among simulated publishers on a loopback mosquitto: its bytes, memory and CPU, by the fleet's size.

Time is compressed: in each interval of a few seconds, every publisher has a new summary.
"""

import argparse
import random
import tempfile
import time
from itertools import islice
from pathlib import Path
from typing import NamedTuple

import psutil

from recurra import Classifier
from recurra.config.agent import MqttConfig
from recurra.peers.fleet import Topics
from recurra.peers.key_file import read_key, write_new_key
from recurra.peers.mailbox import Mailbox
from recurra.peers.message import FleetKey, Message
from recurra.peers.version import Version
from recurra_host.benchmarks.agents import running_agent
from recurra_host.benchmarks.footprint import broker, drifting_rows, peak_memory

ROOT = "fleet"
DISTINCT_SUMMARIES = 200
CONFIG = """
strategy.fixed = "full"
mqtt = {{ host = "127.0.0.1", port = {port} }}
peers = {{ key_file = "fleet.key", interval = "{interval}s", mqtt.topic = "{root}" }}
"""


class Cost(NamedTuple):
    received: int
    sent: int
    fetched: int
    in_use: int
    memory: str
    cpu_seconds: float


def make_summaries(count: int) -> list[bytes]:
    """Of one concept, each from other rows of it. They must differ, as a model refuses a repeat."""
    rows, made = list(islice(drifting_rows(), 5000)), []
    for seed in range(count):
        model = Classifier(seed=seed)
        for row in random.Random(seed).sample(rows, 300):
            model.learn_one({name: value for name, value in row.items() if name != "label"}, row["label"])
        made.append(model.summary())
    return made


def publish_round(config: MqttConfig, key: FleetKey, publishers: int, sequence: int, summaries: list[bytes]) -> None:
    """Each writes what a device writes: its summary, its card, and a place in the index."""
    topics, draw = Topics(ROOT, key), random.Random(sequence)
    with Mailbox(config) as mailbox:
        for number in draw.sample(range(publishers), publishers):
            name, summary = f"device-{number}", draw.choice(summaries)
            message = Message(name, Version(sequence - 1).followed_by(summary), summary)
            place = topics.index[number] if publishers < len(topics.index) else draw.choice(topics.index)
            mailbox.write(topics.summary(name), key.seal(message))
            for topic in topics.card(name), place:
                mailbox.write(topic, key.seal(message.card()))


def measure(folder: Path, publishers: int, summaries: list[bytes], rounds: int, interval: float) -> Cost:
    write_new_key(str(folder / "fleet.key"))
    key, rows = FleetKey(read_key(str(folder / "fleet.key"))), drifting_rows()
    with broker(folder) as port:
        config = MqttConfig(host="127.0.0.1", port=port)
        publish_round(config, key, publishers, 1, summaries)
        with running_agent(folder, CONFIG.format(port=port, interval=interval, root=ROOT)) as agent:
            process, start = psutil.Process(agent.process.pid), time.monotonic()
            cpu_before = sum(process.cpu_times()[:2])
            for number in range(1, rounds + 1):
                agent.send(islice(rows, 100))
                publish_round(config, key, publishers, number + 1, summaries)
                time.sleep(max(0, start + number * interval - time.monotonic()))
            if time.monotonic() > start + (rounds + 0.5) * interval:
                raise SystemExit("the publishers could not keep up, so the runs differ in length: raise --interval")
            cpu, sync = sum(process.cpu_times()[:2]) - cpu_before, agent.ask("status")["sync"]
            facts = (sync[fact] for fact in ("bytes_received", "bytes_sent", "summaries_received", "in_use"))
            return Cost._make([*facts, peak_memory(agent), cpu])


def main(argv: list[str]) -> None:
    parser = argparse.ArgumentParser("recurra-host publishers", description=__doc__)
    parser.add_argument("--publishers", type=int, nargs="+", default=[10, 1000])
    parser.add_argument("--rounds", type=int, default=12)
    parser.add_argument("--interval", type=float, default=5, help="in seconds")
    args = parser.parse_args(argv)
    summaries = make_summaries(DISTINCT_SUMMARIES)
    print(f"{args.rounds} intervals of {args.interval:g} s; summaries of up to {max(map(len, summaries)):,} bytes")
    print(f"{'publishers':>10}{'bytes in':>11}{'bytes out':>11}{'fetched':>9}{'in use':>8}{'peak RSS':>10}{'CPU':>8}")
    for publishers in args.publishers:
        with tempfile.TemporaryDirectory() as folder:
            cost = measure(Path(folder), publishers, summaries, args.rounds, args.interval)
        print(
            f"{publishers:10,}{cost.received:11,}{cost.sent:11,}{cost.fetched:9}{cost.in_use:8}{cost.memory:>10}"
            f"{cost.cpu_seconds:6.2f} s",
            flush=True,
        )
