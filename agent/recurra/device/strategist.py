"""Puts the strategy service's switches into effect, in the learner and in the sources."""

from typing import TYPE_CHECKING

from recurra.service.agent import Agent
from recurra.strategy import StrategyService
from recurra.strategy.rules import SLOWDOWNS
from recurra.support.log import say

if TYPE_CHECKING:
    from recurra.sources import Inputs


class Strategist:
    def __init__(self, agent: Agent, service: StrategyService) -> None:
        self.inputs: Inputs | None = None
        self._agent = agent
        self._service = service

    @property
    def deadline(self) -> float:
        return self._service.deadline

    def tick(self, now: float) -> None:
        switch = self._service.decide(now, self._agent.pipeline.last_values)
        if switch is None:
            return
        say(f"strategy: {switch.strategy}{', with fewer concepts in memory' * switch.memory_pressure}: {switch.reason}")
        self._agent.set_strategy(switch.strategy, switch.memory_pressure)
        if self.inputs:
            self.inputs.slow_down(SLOWDOWNS[switch.strategy])
