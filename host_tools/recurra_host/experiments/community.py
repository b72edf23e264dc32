"""H5: a device with few labels, among peers that have each learned one concept of rec_trees from other rows."""

import random
from collections import Counter
from typing import NamedTuple

from recurra import Classifier
from recurra_host.benchmarks.sections.peers import (
    LABEL_SHARE,
    Example,
    by_subject,
    examples_of,
    summaries,
    without_place,
)
from recurra_host.experiments.results import Panel
from recurra_host.experiments.runs import accuracy
from recurra_host.streams import Stream

PEER_ROWS, OWN_ROWS = 2000, 8000


class Setting(NamedTuple):
    granularity: int | None = None
    noise: float = 0  # the share of the peers' labels that is drawn at random
    taught: float = 1  # the share of the device's concepts that a peer has met
    features: int | None = None  # each peer keeps only so many, its most useful


SETTINGS = {
    "defaults": Setting(),
    "granularity 0": Setting(granularity=0),
    "granularity 4": Setting(granularity=4),
    "30% noise at the peers": Setting(noise=0.3),
    "60% noise at the peers": Setting(noise=0.6),
    "peers know half the concepts": Setting(taught=0.5),
    "peers know other concepts": Setting(taught=0),
    "peers keep 5 features": Setting(features=5),
    "peers keep 2 features": Setting(features=2),
}


def lend(groups: list[list[Example]], setting: Setting, seed: int) -> dict[str, bytes]:
    generator, lent = random.Random(seed), []
    classes = sorted({example.label for group in groups for example in group})
    for index, group in enumerate(groups):
        if index >= setting.taught * len(groups):  # another concept: the same tree over shuffled features
            names = generator.sample(list(group[0].row), len(group[0].row))
            group = [each._replace(row=dict(zip(names, each.row.values(), strict=True))) for each in group]
        if setting.features:
            model = Classifier()
            for each in group:
                model.learn_one(each.row, each.label)
            kept = max(model.concepts(), key=lambda concept: concept["labels"])["features"][: setting.features]
            group = [each._replace(row={name: each.row[name] for name in kept}) for each in group]
        lent += [
            each._replace(label=generator.choice(classes)) if generator.random() < setting.noise else each
            for each in group
        ]
    return summaries(lent)


def plain_vote(offers: dict[str, bytes], stream: Stream, seed: int) -> float:
    """One vote for the local model and one for each peer; the local model breaks ties."""
    voters = [Classifier(seed=seed)] + [Classifier("256KiB") for _ in offers]
    for voter, offer in zip(voters[1:], offers.items(), strict=True):
        voter.add_peer(*offer)
    draw, right = random.Random(seed).random, 0
    for row, label in zip(stream.rows, stream.labels, strict=True):
        right += Counter(voter.predict_one(row) for voter in voters).most_common(1)[0][0] == label
        if draw() < LABEL_SHARE:
            voters[0].learn_one(row, label)
    return 100 * right / len(stream.rows)


def peers(seeds: range) -> list[Panel]:
    examples = without_place(examples_of("rec_trees"))
    groups = [group[-PEER_ROWS:] for group in by_subject(examples).values()]
    lent = {id(example) for group in groups for example in group}
    own = [example for example in examples if id(example) not in lent]
    panel = Panel("Accuracy %", ("Coll-Stream", "local only"), ("Coll-Stream", "plain vote"))
    for seed in seeds:
        start = random.Random(seed).randrange(len(own) - OWN_ROWS)
        rows, labels, _ = zip(*own[start : start + OWN_ROWS], strict=True)
        stream = Stream(list(rows), list(labels), ())
        alone = accuracy(Classifier(seed=seed), stream, LABEL_SHARE)
        for condition, setting in SETTINGS.items():
            offers, model = lend(groups, setting, seed), Classifier(seed=seed)
            if setting.granularity is not None:
                model.granularity = setting.granularity
            for offer in offers.items():
                model.add_peer(*offer)
            panel.add(condition, "Coll-Stream", accuracy(model, stream, LABEL_SHARE))
            panel.add(condition, "local only", alone)
            panel.add(condition, "plain vote", plain_vote(offers, stream, seed))
    return [panel]
