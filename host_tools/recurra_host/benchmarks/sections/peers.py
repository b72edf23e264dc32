"""What peers' summaries do for accuracy. No peer is trained on a row that the device is given."""

import random
from collections import defaultdict
from collections.abc import Iterable, Iterator, Mapping
from statistics import mean
from typing import NamedTuple

from recurra import Classifier
from recurra_host.benchmarks.options import Options, need_streams
from recurra_host.benchmarks.results import MISSING, Cell, Table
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


def people(seeds: range) -> Iterator[list[Cell]]:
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

    alone = with_peers({})
    yield ["wisdm, a device a person", alone, with_peers(summaries(examples)), MISSING]
    yield ["The same, peers with 5% of their labels", alone, with_peers(summaries(examples, LABEL_SHARE)), MISSING]
    yield ["The same, flipped peers", alone, with_peers(summaries(flipped(examples))), MISSING]

    # One person's rows hold about 8 labels. For 50, one device gets all the people who are not its peers.
    lenders = set(names[-NEIGHBOURS:])
    hostile = summaries([example for example in flipped(examples) if example.subject in lenders])
    yield compare_flipped(
        "wisdm, 28 people", [each for each in examples if each.subject not in lenders], hostile, seeds
    )


def drift(seeds: range) -> Iterator[list[Cell]]:
    examples = examples_of("rec_trees")
    lent = [example for group in by_subject(examples).values() for example in group[-PEER_ROWS:]]
    lent_rows = set(map(id, lent))
    own = [example for example in examples if id(example) not in lent_rows]
    honest, hostile = summaries(without_place(lent)), summaries(flipped(without_place(lent)))
    for title, rows, context in ("with place", own, ("place",)), ("without place", without_place(own), ()):
        alone, helped = ([score(rows, peers, seed, 0, context) for seed in seeds] for peers in ({}, honest))
        yield [f"rec_trees {title}", accuracy(alone), accuracy(helped), 100 * mean(each.followed for each in helped)]
        yield compare_flipped(f"rec_trees {title}", rows, hostile, seeds, context)


def compare_flipped(
    title: str, examples: list[Example], hostile: dict[str, bytes], seeds: range, context: tuple[str, ...] = ()
) -> list[Cell]:
    alone, misled = (
        accuracy(score(examples, peers, seed, SETTLING_LABELS, context) for seed in seeds) for peers in ({}, hostile)
    )
    return [f"{title}, flipped peers, after {SETTLING_LABELS} labels", alone, misled, MISSING]


def measure(options: Options) -> Iterator[Table]:
    need_streams()
    columns = ["Stream", "Alone", "With peers", "% of rows with the right peer foremost"]
    yield Table("Accuracy % with peers", columns, [*people(options.seeds(5)), *drift(options.seeds(5))])
