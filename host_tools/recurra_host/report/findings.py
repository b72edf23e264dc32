"""What a report shows, gathered from a replay or from a state folder."""

import os
from argparse import Namespace
from collections import deque
from contextlib import closing, suppress
from itertools import islice, pairwise
from typing import Any, NamedTuple

from recurra import Classifier
from recurra.cli.replay import play, replay_settings
from recurra.evaluation.replay import Replay
from recurra.pipeline.flow import Pipeline
from recurra.service.client import NotRunning, ask, ask_or_do
from recurra.service.sampler import named_context
from recurra.store.checkpoints import NEWEST, opened_checkpoint
from recurra.store.history import History
from recurra.store.trail import Sample
from recurra.ui.overview import fetch_overview
from recurra_host.report.influence import influence

MAX_SAMPLES = 1024
ACCURACY_POINTS = 60
LEAST_SCORED = 50  # labelled rows behind a point of the accuracy chart
LAST_ROWS = 200
LEAST_TALLY_GAP = 10  # rows

Point = tuple[float, list[float | None]]  # a place on the axis, and three accuracies


class Tally(NamedTuple):
    rows: int
    scored: int
    right: list[float]  # of those: by the learner, and by each baseline


class Findings(NamedTuple):
    name: str
    is_replay: bool  # then the axis counts rows, and otherwise it is the time
    rows: int
    scores: dict[str, Any]
    confusion: list[Any]
    accuracy: list[Point]
    samples: list[Sample]
    concepts: list[dict[str, Any]]
    influence: dict[str, float]
    memory: dict[str, int]
    notes: list[str]

    def place(self, sample: Sample) -> float:
        return sample.rows if self.is_replay else sample.time


class _SampledReplay(Replay):
    """Keeps evenly spaced samples of a recording of unknown length, by halving them whenever there are too many."""

    def __init__(self, pipeline: Pipeline, args: Namespace) -> None:
        super().__init__(pipeline, args.label_share, args.label_delay, pipeline.model.seed)
        self.samples: list[Sample] = []
        self.last_rows: deque[dict[str, Any]] = deque(maxlen=LAST_ROWS)
        self._stride = 1
        self._tallies: list[Tally] = []
        self._next_tally = 0

    def row(self, line: int, values: dict[str, Any], label: Any = None, id: object = None) -> None:
        before = self.rows
        super().row(line, values, label, id)
        if self.rows == before:
            return
        self.last_rows.append(values)
        if self.rows % self._stride == 0:
            self.take_sample()
        if len(self.samples) >= MAX_SAMPLES:
            del self.samples[::2]
            self._stride *= 2
        if self.rows >= self._next_tally:
            self._take_tally()

    def take_sample(self) -> None:
        model = self.pipeline.model
        context = named_context(model.context, self.last_rows[-1])
        self.samples.append(Sample(0.0, self.rows, None, model.concept, context, (), "full", None, model.memory_used))

    def accuracy_by_stretch(self) -> list[Point]:
        self._take_tally()
        total = self._tallies[-1].scored
        least = min(total, max(LEAST_SCORED, total // ACCURACY_POINTS))
        marks = [Tally(0, 0, [0.0] * 3)]
        for tally in self._tallies:
            gained, left = tally.scored - marks[-1].scored, total - tally.scored
            if gained and (not left or (gained >= least and left >= least // 2)):
                marks.append(tally)
        return [
            ((start + end) / 2, [(new - old) / (scored - earlier) for old, new in zip(before, right, strict=True)])
            for (start, earlier, before), (end, scored, right) in pairwise(marks)
        ]

    def _take_tally(self) -> None:
        """With many classes a summary costs as much as dozens of rows, so there are only a few to a point."""
        scores = self.scores.summary()
        shares = scores["accuracy"], *scores["baselines"].values()
        self._tallies.append(Tally(self.rows, scores["scored"], [scores["scored"] * (each or 0) for each in shares]))
        self._next_tally = self.rows + max(LEAST_TALLY_GAP, self.rows // (4 * ACCURACY_POINTS))


def of_replay(args: Namespace) -> Findings:
    settings = replay_settings(args)
    replay = _SampledReplay(Pipeline(settings.new_model(), settings), args)
    result, model = play(args, replay), replay.pipeline.model
    if result["interrupted"]:
        raise KeyboardInterrupt
    replay.take_sample()
    notes = [f"Learner {model.learner}, given {result['labels_learned']:,} labels."]
    notes += [f"Each came {args.label_delay:,} rows late."] * bool(args.label_delay)
    notes += [f"Rejected lines: {result['rejected']:,}."] * bool(result["rejected"])
    notes += [f"Left out: {name} ({why})." for name, why in islice(result["left_out"].items(), 12)]
    return Findings(
        os.path.basename(args.file),
        True,
        replay.rows,
        result,
        replay.scores.confusion(),
        replay.accuracy_by_stretch(),
        replay.samples,
        model.concepts(),
        influence(model, list(replay.last_rows)),
        result["memory"],
        notes,
    )


def of_state(folder: str) -> Findings:
    overview = fetch_overview(folder, ask_or_do)
    with suppress(NotRunning):
        ask(folder, {"command": "flush"})
    with closing(History(folder, owner=False)) as history:
        rows = list(islice((entry.values for entry in history.newest_first() if entry.values is not None), LAST_ROWS))
    samples = sorted(overview["samples"], key=lambda sample: sample.time)
    model = None
    with suppress(FileNotFoundError), opened_checkpoint(os.path.join(folder, NEWEST)) as parts:
        model = Classifier.from_bytes(parts["model"])
    notes = [
        f"{overview['labels']['learned']:,} rows learned.",
        "Scores are of the last 500 labelled rows; if mostly mistakes get labels, they look worse than the model is.",
    ]
    return Findings(
        os.path.basename(overview["state"]),
        False,
        overview["rows"],
        overview["recent"],
        overview["confusion"],
        [(sample.time, list(sample.accuracy)) for sample in samples if sample.accuracy[0] is not None],
        samples,
        overview["concept_list"],
        influence(model, rows[::-1]) if model else {},
        overview["memory"],
        notes,
    )
