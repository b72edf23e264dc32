"""Simulates a room through three winters and summers, and shows the learner recall each season when it returns."""

import random
from argparse import ArgumentParser, Namespace
from typing import Any

from recurra.cli.scores import score_rows
from recurra.evaluation.replay import Replay
from recurra.evaluation.room import SEASONS, season_rows
from recurra.pipeline.flow import Pipeline
from recurra.pipeline.settings import Settings
from recurra.support.display import percent, size, table

YEARS = 3
ROWS_A_SEASON = 2000
FIRST_ROWS = 100
LABEL_SHARE = 0.1

_INTRODUCTION = f"""\
A simulated room: is anyone in? In winter, people raise the CO2 and switch on the lights. In summer
they open the windows and draw the blinds, so the same readings mean the opposite. The learner knows
whether the heating is on, as context, and gets the truth for {LABEL_SHARE:.0%} of the rows.
"""
_NEXT_STEPS = """
A new season has to be learned. One that returns is recalled, and starts where it left off.
Next: `recurra replay FILE --label COLUMN` tries your own recording, and `recurra run` a live stream."""


def add_arguments(parser: ArgumentParser) -> None:
    parser.add_argument("--seed", metavar="N", type=int, default=0, help="another room, by chance (default: 0)")


def run(args: Namespace) -> None:
    settings = Settings(context=["heating"], seed=args.seed)
    pipeline = Pipeline(settings.new_model(), settings)
    replay = Replay(pipeline, LABEL_SHARE, seed=args.seed)
    generator = random.Random(args.seed)
    lines = [("season", f"first {FIRST_ROWS} rows", "whole season", "events")]
    for year in range(1, YEARS + 1):
        lines += [(f"{season} {year}", *_play_season(replay, season, generator)) for season in SEASONS]
    model = pipeline.model
    totals = [*score_rows(replay.scores.summary()), ("memory", f"{size(model.memory_used)} of {size(model.budget)}")]
    print(_INTRODUCTION, table(lines), "", table(totals), _NEXT_STEPS, sep="\n")


def _play_season(replay: Replay, season: str, generator: random.Random) -> tuple[str, str, str]:
    """The accuracy at its start and over all of it, and what happened to the concepts."""
    events: list[dict[str, Any]] = []
    predictions: list[object] = []
    replay.pipeline.on_event = events.append
    replay.pipeline.on_answer = lambda id, prediction, confidence, concept: predictions.append(prediction)
    right = []
    for readings, truth in season_rows(season, ROWS_A_SEASON, generator):
        replay.row(replay.rows + 1, {**readings, "heating": "on" if season == "winter" else "off"}, truth)
        right.append(predictions.pop() == truth)
    happened = [
        f"concept {event['concept']} {event['event'].removeprefix('concept_')}"
        for event in events
        if "concept" in event
    ]
    return percent(sum(right[:FIRST_ROWS]) / FIRST_ROWS), percent(sum(right) / len(right)), ", ".join(happened)
