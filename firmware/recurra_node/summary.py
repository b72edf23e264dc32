"""Runs the first model of a summary, as the core's `Peer` does. docs/summaries.md describes the tables."""

import math
import struct

from recurra_node.packing import unpack

TYPE_CHECKING = False
if TYPE_CHECKING:
    from typing import Any

LEAF = 255


class Summary:
    def __init__(self, data: Any) -> None:
        tag, version, _, content = unpack(data)
        if tag != "recurra-summary" or version != 1:
            raise ValueError("the summary's format is not known: install the firmware again")
        self.classes = content["classes"]
        self._features = content["features"]
        self._frames = struct.unpack(f"<{2 * self._features}d", content["frames"])
        self._blend = struct.unpack_from("<3f", content["blends"])
        self._biases = struct.unpack_from(f"<{self.classes}f", content["biases"])
        self._roots = struct.unpack_from(f"<{content['trees']}H", content["roots"])
        self._weights = content["weights"]
        self._nodes = content["nodes"]

    def predict(self, values: list[float]) -> list[float]:
        """Each class's probability, given each feature's value."""
        frames = self._frames
        levels = [_level((value - frames[2 * index]) / frames[2 * index + 1]) for index, value in enumerate(values)]
        scale, linear_weight, forest_weight = self._blend
        linear = _softmax([bias + scale * self._dot(label, levels) for label, bias in enumerate(self._biases)])
        votes = self._vote(levels)
        gain = 50 / (sum(votes) + 1e-6)
        return _softmax(
            [
                linear_weight * math.log(1 + 50 * share) + forest_weight * math.log(1 + gain * vote)
                for share, vote in zip(linear, votes)
            ]
        )

    def _dot(self, label: int, levels: list[int]) -> int:
        start = label * self._features
        return sum([_signed(self._weights[start + index]) * level for index, level in enumerate(levels)])

    def _vote(self, levels: list[int]) -> list[int]:
        nodes, votes = self._nodes, [0] * self.classes
        for root in self._roots:
            at = 4 * root
            while nodes[at] != LEAF:
                at += 4 * (nodes[at + 2] | nodes[at + 3] << 8) if levels[nodes[at]] > _signed(nodes[at + 1]) else 4
            votes[nodes[at + 1]] += nodes[at + 3] >> 4
            votes[nodes[at + 2]] += nodes[at + 3] & 15
        return votes


def _signed(byte: int) -> int:
    return (byte ^ 128) - 128


def _level(z: float) -> int:
    mantissa, exponent = math.frexp(1 + min(abs(z), 16))
    code = int(1024 * (exponent - 2 + 2 * mantissa) + 0.5)
    return max(-127, min(127, (-code if z < 0 else code) >> 5))


def _softmax(scores: list[float]) -> list[float]:
    top = max(scores)
    powers = [math.exp(max(score - top, -30)) for score in scores]
    total = sum(powers)
    return [power / total for power in powers]
