"""A simulated fleet: devices that publish their summaries to a broker."""

import random
from itertools import islice

from recurra import Classifier
from recurra.config.agent import MqttConfig
from recurra.peers.fleet import Topics
from recurra.peers.mailbox import Mailbox
from recurra.peers.message import FleetKey, Message
from recurra.peers.version import Version
from recurra_host.benchmarks.generated import drifting_rows

ROOT = "fleet"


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
