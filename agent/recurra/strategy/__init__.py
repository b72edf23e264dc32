"""The situation-aware service (the thesis's UDSM): resources and context choose a strategy. The loop applies it."""

from recurra.strategy.rules import Switch
from recurra.strategy.service import StrategyService

__all__ = ["StrategyService", "Switch"]
