"""Strict JSON, in ASCII, for whatever the agent puts out."""

import math
from json import dumps
from json.encoder import encode_basestring_ascii as _quoted
from typing import Any

_CONFIDENCES = [repr(thousandths / 1000) for thousandths in range(1001)]  # printing a float takes longer than this


def answer_line(id: Any, prediction: Any, confidence: float, concept: int | None) -> str:
    """The same as `to_json` of the answer, several times faster."""
    label = _quoted(prediction) if type(prediction) is str else _scalar(prediction)
    sure = _CONFIDENCES[int(confidence * 1000 + 0.5)]
    start = f'{{"id": {id}, ' if type(id) is int else "{" if id is None else f'{{"id": {_scalar(id)}, '
    return (
        f'{start}"prediction": {label}, "confidence": {sure}, "concept": {"null" if concept is None else concept}}}\n'
    )


def to_json(value: Any) -> str:
    return dumps(_finite(value))


def _scalar(value: Any) -> str:
    kind = type(value)
    return _quoted(value) if kind is str else str(value) if kind is int else "null" if value is None else to_json(value)


def _finite(value: Any) -> Any:
    """JSON has no NaN or Infinity."""
    if isinstance(value, dict):
        return {name: _finite(inner) for name, inner in value.items()}
    if isinstance(value, list | tuple):
        return [_finite(inner) for inner in value]
    return None if isinstance(value, float) and not math.isfinite(value) else value
