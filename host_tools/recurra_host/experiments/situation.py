"""H6: the agent's own rules against fixed strategies, on a simulated battery and memory trace.

The occupancy stream has a row a minute. A strategy samples every row, every 4th or every 10th, and its last answer
stands in between. The battery is refilled every two days; while it is empty there is no answer, which counts as wrong.
"""

import random
import time
from statistics import mean
from typing import NamedTuple

from recurra import Classifier
from recurra.config.strategy import StrategyConfig
from recurra.strategy.rules import SLOWDOWNS, Rules, Situation
from recurra_host.experiments.results import Panel
from recurra_host.streams import Stream, load_stream

CHARGE_MINUTES = 2 * 24 * 60
IDLE_SHARE = 0.1  # of the full strategy's drain; the rest follows the samples taken
LABEL_SHARE = 0.2  # of the samples
SHORTAGE_MINUTES = 240  # of free memory, once a day


class Outcome(NamedTuple):
    accuracy: float
    running: float  # percent of the time
    pressed_memory: float  # KiB, during shortages


def live(stream: Stream, fixed: str | None, endurance: float, seed: int) -> Outcome:
    """`endurance` is the share of the time between charges that the full strategy lasts."""
    generator = random.Random(seed)
    phase = generator.randrange(CHARGE_MINUTES)
    labelled = [generator.random() < LABEL_SHARE for _ in stream.rows]
    model, rules = Classifier(seed=seed), Rules(StrategyConfig())
    drain = 100 / (endurance * CHARGE_MINUTES)
    battery, answer, parked = 100.0, None, None
    right, running, pressed = 0, 0, []
    for minute, (row, label) in enumerate(zip(stream.rows, stream.labels, strict=True)):
        battery = 100 if (minute + phase) % CHARGE_MINUTES == 0 else battery
        if battery <= 0:
            continue
        is_short = (minute + 7 * phase) % (24 * 60) < SHORTAGE_MINUTES
        if fixed is None:
            facts = {"battery": battery, "plugged": False, "memory_free": 5 if is_short else 50}
            rules.decide(Situation(facts, {}, time.gmtime(60 * minute)), 60 * minute)
        if model.strategy != (strategy := fixed or rules.current.strategy):
            model.strategy = strategy
        if rules.current.memory_pressure and parked is None:
            parked = model.shrink()
        elif parked is not None and not rules.current.memory_pressure:
            model.restore(parked)
            parked = None
        battery -= IDLE_SHARE * drain
        if minute % SLOWDOWNS[strategy] == 0:
            battery -= (1 - IDLE_SHARE) * drain
            answer = model.predict_one(row)
            model.learn_one(row, label if labelled[minute] else None)
        right, running = right + (answer == label), running + 1
        if is_short:
            pressed.append(model.memory_used / 1024)
    return Outcome(100 * right / len(stream.rows), 100 * running / len(stream.rows), mean(pressed or [0]))


def strategies(seeds: range) -> list[Panel]:
    stream = load_stream("occupancy")
    panels = [Panel("Accuracy %", ("adaptive", "full"), ("adaptive", "saver")), Panel("Time running %")]
    panels.append(Panel("KiB held while memory is short"))
    for endurance in 1.5, 0.9, 0.7, 0.3:
        for fixed in None, *SLOWDOWNS:
            for seed in seeds:
                for panel, value in zip(panels, live(stream, fixed, endurance, seed), strict=True):
                    panel.add(f"full lasts {endurance:.0%}", fixed or "adaptive", value)
    return panels
