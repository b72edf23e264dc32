"""H3 and H4: the selection of words."""

from recurra import Classifier
from recurra_host.experiments.results import Panel
from recurra_host.experiments.runs import accuracy
from recurra_host.streams import load_stream, stream_names

LABEL_SHARE = 0.5


def compare(panel: Panel, variants: dict[str, str], budgets: tuple[str, ...], seeds: range) -> list[Panel]:
    for name in stream_names("text"):
        stream = load_stream(name)
        for budget in budgets:
            for variant, selector in variants.items():
                for seed in seeds:
                    model = Classifier(budget, seed=seed, text=stream.text, selector=selector)
                    panel.add(f"{name}, {budget}", variant, accuracy(model, stream, LABEL_SHARE))
    return [panel]


def against_none(seeds: range) -> list[Panel]:
    """With no selection, the words that come first keep their places."""
    panel = Panel("Accuracy %", ("selection", "none"))
    return compare(panel, {"selection": "adaptive", "none": "fixed:0"}, ("2MiB", "512KiB", "128KiB", "64KiB"), seeds)


def selectors(seeds: range) -> list[Panel]:
    panel = Panel("Accuracy %", ("adaptive", "best:500"), ("adaptive", "fixed:3.84"))
    return compare(panel, {name: name for name in ("adaptive", "best:500", "fixed:3.84")}, ("256KiB", "64KiB"), seeds)
