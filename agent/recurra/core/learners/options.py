"""The learners' names and options. A learner is written `tree`, or with options `tree:splits=exhaustive,grace=50`."""

from __future__ import annotations

Choices = tuple[str, ...]  # the first is the default
Range = tuple[float, float, float]  # the default, the least and the most

_TREE: dict[str, Choices | Range] = {
    "leaves": ("adaptive", "nb", "majority"),
    "grace": (200, 1, 1_000_000),
    "delta": (1e-7, 1e-30, 0.5),
    "tie": (0.05, 0, 1),
}
_DISCARD = ("utility", "oldest")
_MREC: dict[str, Choices | Range] = {
    "detector": ("ddm", "page-hinkley", "adwin"),
    "ensemble": (1, 1, 24),
    "concepts": (24, 1, 24),
    "discard": _DISCARD,
}
LEARNERS: dict[str, dict[str, Choices | Range]] = {
    "mrec": {"discard": _DISCARD},
    "nb": {},
    "tree": {**_TREE, "splits": ("gaussian", "exhaustive")},
    "cvfdt": {**_TREE, "window": (2000, 16, 1_000_000)},
    "dwm": {"period": (50, 1, 1_000_000), "beta": (0.5, 0.001, 0.999), "theta": (0.01, 1e-6, 0.999)},
    "mrec-nb": _MREC,
    "mrec-tree": {**_TREE, **_MREC},
}


def parse_learner(text: str) -> tuple[str, dict[str, str | float]]:
    """The name, and a value for each of its options."""
    name, _, given = (part.strip() for part in text.partition(":"))
    if name not in LEARNERS:
        raise ValueError(f"there is no learner {name!r}; choose from: {', '.join(LEARNERS)}")
    known = LEARNERS[name]
    options: dict[str, str | float] = {key: allowed[0] for key, allowed in known.items()}
    for item in given.split(",") if given else ():
        key, _, value = (part.strip() for part in item.partition("="))
        if key not in known:
            raise ValueError(f"the learner {name} has no option {key!r}; it has: {', '.join(known) or 'none'}")
        options[key] = _checked(key, value, known[key])
    return name, options


def _checked(key: str, text: str, allowed: Choices | Range) -> str | float:
    if isinstance(allowed[0], str):
        if text not in allowed:
            raise ValueError(f"{key} cannot be {text!r}; choose from: {', '.join(map(str, allowed))}")
        return text
    default, least, most = allowed
    try:
        number = type(default)(text)
        if float(least) <= float(number) <= float(most):
            return number
    except (ValueError, OverflowError):
        pass
    kind = "whole number" if isinstance(default, int) else "number"
    raise ValueError(f"{key} must be a {kind} from {least} to {most}, not {text!r}")
