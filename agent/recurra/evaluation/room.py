"""A simulated room for the demo, in which the same reading means different things in different seasons."""

import random
from collections.abc import Iterator

# Season -> for each reading, its mean when the room is empty and when it is occupied.
SEASONS = {
    # Windows are shut: people raise the CO2, and switch on the lamps and the heating.
    "winter": {"co2": (560, 880), "light": (120, 420), "temperature": (19.5, 22.5)},
    # People open the windows, draw the blinds and start the fan; the empty room is stuffy, bright and warm.
    "summer": {"co2": (760, 540), "light": (460, 220), "temperature": (23.0, 20.5)},
}
NOISE = {"co2": 110, "light": 110, "temperature": 1.1}
CHANCE_OF_COMING_OR_GOING = 0.1


def season_rows(season: str, count: int, generator: random.Random) -> Iterator[tuple[dict[str, object], str]]:
    """Readings, each with the truth."""
    occupied = False
    for _ in range(count):
        occupied ^= generator.random() < CHANCE_OF_COMING_OR_GOING
        readings: dict[str, object] = {
            name: round(generator.gauss(means[occupied], NOISE[name]), 1) for name, means in SEASONS[season].items()
        }
        yield readings, "occupied" if occupied else "empty"
