"""Where answers go, and the decision that turns the learner's probabilities into an answer."""

from recurra.outputs.fan_out import Outputs

__all__ = ["Outputs"]
