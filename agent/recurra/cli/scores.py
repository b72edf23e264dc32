"""Scores, in the lines that `replay`, `demo` and `status` have in common."""

from typing import Any

from recurra.support.display import counted, listed, percent


def score_rows(scores: dict[str, Any]) -> list[tuple[str, str]]:
    baselines, kappa = scores["baselines"], scores["kappa"]
    return [
        (
            "accuracy",
            f"{percent(scores['accuracy'])} of {counted(scores['scored'], 'labelled row')}"
            + ("" if kappa is None else f", kappa {kappa:.3f}"),
        ),
        (
            "baselines",
            f"majority {percent(baselines['majority'])}, repeat last label {percent(baselines['repeat_last'])}",
        ),
        ("recall", listed(f"{name}: {percent(share)}" for name, share in scores["recall"].items())),
    ]
