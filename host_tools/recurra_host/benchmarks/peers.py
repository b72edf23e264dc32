"""What peers' summaries do for accuracy. No peer is trained on a row that the device is given."""

import argparse
import random
from collections import defaultdict
from collections.abc import Callable, Iterable, Mapping
from statistics import mean
from typing import NamedTuple

from recurra import Classifier
from recurra_host.streams import load_column, load_stream

LABEL_SHARE = 0.05
NEIGHBOURS = 8
PEER_ROWS = 2000
SETTLING_LABELS = 50


class Example(NamedTuple):
    row: dict[str, float | str]
    label: str
    subject: str  # a person, or the true concept


class Score(NamedTuple):
    right: int
    rows: int
    followed: float  # the share of rows at which the peer named for the row's subject had the most weight


def examples_of(name: str) -> list[Example]:
    stream = load_stream(name)
    return list(map(Example, stream.rows, stream.labels, load_column(name, "subject")))


def by_subject(examples: list[Example]) -> dict[str, list[Example]]:
    groups = defaultdict(list)
    for example in examples:
        groups[example.subject].append(example)
    return groups


def without_place(examples: list[Example]) -> list[Example]:
    return [each._replace(row={name: cell for name, cell in each.row.items() if name != "place"}) for each in examples]


def flipped(examples: list[Example]) -> list[Example]:
    """Each label becomes the next class, so that all are wrong."""
    classes = sorted({example.label for example in examples})
    wrong = dict(zip(classes, classes[1:] + classes[:1], strict=True))
    return [example._replace(label=wrong[example.label]) for example in examples]


def summaries(examples: list[Example], share: float = 1.0) -> dict[str, bytes]:
    """One for each subject."""
    made = {}
    for subject, group in by_subject(examples).items():
        model, draw = Classifier(), random.Random(subject).random
        for row, label, _ in group:
            model.predict_one(row)
            if draw() < share:
                model.learn_one(row, label)
        made[subject] = model.summary()
    return made


def score(
    examples: list[Example], peers: Mapping[str, bytes], seed: object, after: int = 0, context: tuple[str, ...] = ()
) -> Score:
    """A new device with few labels, scored once it has had `after` of them. A seed labels the same rows every time."""
    model, draw = Classifier(context=context), random.Random(str(seed)).random
    for name, summary in peers.items():
        model.add_peer(name, summary)
    hits, followed = [], []
    for index, (row, label, subject) in enumerate(examples):
        hit = model.predict_one(row) == label
        if model.labels >= after:
            hits.append(hit)
        if subject in peers and index % 20 == 0:
            followed.append(max(model.peers(), key=lambda peer: peer["weight"])["name"] == subject)
        if draw() < LABEL_SHARE:
            model.learn_one(row, label)
    return Score(sum(hits), len(hits), mean(followed or [0]))


def accuracy(scores: Iterable[Score]) -> float:
    right, rows, _ = map(sum, zip(*scores, strict=True))
    return 100 * float(right) / float(rows)


def people(seeds: range) -> None:
    examples = examples_of("wisdm")
    groups = by_subject(examples)
    names = list(groups)

    def with_peers(offers: Mapping[str, bytes]) -> float:
        return accuracy(
            score(groups[name], {peer: offers[peer] for peer in following if peer in offers}, (name, seed))
            for place, name in enumerate(names)
            for following in [(2 * names)[place + 1 : place + 1 + NEIGHBOURS]]
            for seed in seeds
        )

    alone, helped = with_peers({}), with_peers(summaries(examples))
    fewer = (helped - alone) / (100 - alone)
    print(f"wisdm, a device a person: {alone:.1f} alone, {helped:.1f} with peers; {fewer:.0%} fewer errors")
    print(f"  with peers that also had only 5% of their labels: {with_peers(summaries(examples, LABEL_SHARE)):.1f}")
    print(f"  with flipped peers, from the first row: {with_peers(summaries(flipped(examples))):.1f}", flush=True)

    # One person's rows hold about 8 labels. For 50, one device gets all the people who are not its peers.
    lenders = set(names[-NEIGHBOURS:])
    hostile = summaries([example for example in flipped(examples) if example.subject in lenders])
    compare_flipped("wisdm, 28 people", [each for each in examples if each.subject not in lenders], hostile, seeds)


def drift(seeds: range) -> None:
    examples = examples_of("rec_trees")
    lent = [example for group in by_subject(examples).values() for example in group[-PEER_ROWS:]]
    lent_rows = set(map(id, lent))
    own = [example for example in examples if id(example) not in lent_rows]
    honest, hostile = summaries(without_place(lent)), summaries(flipped(without_place(lent)))
    for title, rows, context in ("with place", own, ("place",)), ("without place", without_place(own), ()):
        alone, helped = ([score(rows, peers, seed, 0, context) for seed in seeds] for peers in ({}, honest))
        print(
            f"rec_trees, {len(rows):,} rows {title}: {accuracy(alone):.1f} alone, {accuracy(helped):.1f} with peers; "
            f"the right peer has the most weight at {mean(each.followed for each in helped):.0%} of rows"
        )
        compare_flipped(f"rec_trees {title}", rows, hostile, seeds, context)


def compare_flipped(
    title: str, examples: list[Example], hostile: dict[str, bytes], seeds: range, context: tuple[str, ...] = ()
) -> None:
    alone, misled = (
        accuracy(score(examples, peers, seed, SETTLING_LABELS, context) for seed in seeds) for peers in ({}, hostile)
    )
    print(f"{title}, after {SETTLING_LABELS} labels: {alone:.1f} alone, {misled:.1f} with flipped peers", flush=True)


PARTS: dict[str, Callable[[range], None]] = {"people": people, "drift": drift}


def main(argv: list[str]) -> None:
    parser = argparse.ArgumentParser("recurra-host peers", description=__doc__)
    parser.add_argument("--only", action="append", choices=PARTS, help="measure just this; repeatable")
    parser.add_argument("--seeds", type=int, default=5, help="draws of the labelled rows")
    args = parser.parse_args(argv)
    for name in args.only or PARTS:
        PARTS[name](range(args.seeds))
