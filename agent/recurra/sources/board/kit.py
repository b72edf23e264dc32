"""What a board needs to predict alone: a summary, and a recipe for each of its features.

If the summary uses a feature that the board cannot derive, the kit is a refusal. A guess in that feature's place
would give wrong answers that look like right ones.
"""

import msgpack

from recurra.config import Config
from recurra.config.sources import STATISTICS
from recurra.core.reading.labels import label_key
from recurra.envelope import SUMMARY
from recurra.sources.board.intake import Channels

Recipe = list[str | int]


def make_kit(summary: bytes, config: Config, name: str, channels: Channels) -> bytes:
    content = SUMMARY.unseal(summary)
    if not content["models"] or content["classes"] < 2 or not content["features"]:
        return refusal("the agent has not learned enough yet")
    features = [feature.partition(b"\xff") for feature in _texts(content["names"])]
    recipes = _recipes(config, name, channels.names)
    lacking = {field.decode() for field, is_category, _ in features if is_category or field.decode() not in recipes}
    if lacking:
        return refusal(f"the model uses what the board does not have: {', '.join(sorted(lacking))}")
    labels = [label_key(text[1:].decode()) for text in _texts(content["labels"])]  # A letter for the type comes first.
    window, decision = config.sources[name].window, config.decision
    costs = {label_key(label): cost for label, cost in (decision.costs or {}).items()}
    kit = {
        "names": channels.names,
        "rate": channels.rate,
        "window": window.samples if window else 0,
        "step": window.step_samples if window else 1,
        "recipes": [recipes[field.decode()] for field, _, _ in features],
        "labels": labels,
        "costs": [costs.get(label, 1) for label in labels],
        "min_confidence": decision.min_confidence,
        "debounce_ms": round(1000 * decision.debounce),
        "summary": summary,
    }
    return msgpack.packb(kit)


def refusal(reason: str) -> bytes:
    return msgpack.packb({"refusal": reason[:160]})


def _texts(table: bytes) -> list[bytes]:
    return table.split(b"\0")[:-1]


def _recipes(config: Config, name: str, channels: list[str]) -> dict[str, Recipe]:
    """Every feature that the board can derive, under the name that the learner knows it by."""
    source = config.sources[name]
    renamed = source.fields or {channel: channel for channel in channels}
    places = {field: channels.index(channel) for field, channel in renamed.items() if channel in channels}
    recipes: dict[str, Recipe] = {field: ["value", place] for field, place in places.items()}
    if source.window:
        recipes |= {f"{field}.{kind}": [kind, place] for field, place in places.items() for kind in STATISTICS}
        for first, second in source.window.correlations:
            if first in places and second in places:
                recipes[f"{first}.{second}.correlation"] = ["correlation", places[first], places[second]]
    recipes = {(source.prefix or "") + field: recipe for field, recipe in recipes.items()}
    for other in config.sources.values():
        if other is not source:
            for field in other.fields or ():
                recipes.pop(field, None)
    return recipes
