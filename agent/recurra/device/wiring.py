"""The agent of a config file: sources, through the pipeline, to outputs, under the strategy service.

Each optional part is imported only if the config asks for it.
"""

import grp
from contextlib import ExitStack
from typing import TYPE_CHECKING

from recurra.broker import make_broker
from recurra.config import Config, ConfigError
from recurra.device.answers import Answers
from recurra.device.strategist import Strategist
from recurra.device.watchdog import watchdogs
from recurra.outputs import Outputs
from recurra.pipeline.settings import Settings
from recurra.service.agent import Agent
from recurra.service.loop import Loop
from recurra.service.running import run_to_end, serving
from recurra.service.stdio import LineReader, LineWriter
from recurra.strategy import StrategyService
from recurra.support.log import say

if TYPE_CHECKING:
    from recurra.device.questions import Questions


def run_device(config: Config, settings: Settings, state: str) -> None:
    group = group_id(config)
    with Loop() as loop, ExitStack() as stack:
        loop.timers += watchdogs()
        history = config.history
        agent = stack.enter_context(Agent(state, settings, config.save_interval, history.max_age, history.max_size))
        if group != -1:
            agent.folder.share_with(group)
        _Device(config, agent, loop, stack, group).run()


def group_id(config: Config) -> int:
    """The group that may use the control socket, or -1 for the user's own."""
    try:
        return -1 if config.control.group is None else grp.getgrnam(config.control.group).gr_gid
    except KeyError:
        raise ConfigError(f"there is no group {config.control.group!r}", "control", "group") from None


class _Device:
    """Its parts are closed by `stack`, the last made first."""

    def __init__(self, config: Config, agent: Agent, loop: Loop, stack: ExitStack, group: int) -> None:
        self._config, self._agent, self._loop, self._stack = config, agent, loop, stack
        self._requests = requests = stack.enter_context(serving(agent, loop, config.control.socket, group))
        self._broker = broker = make_broker(config)
        if broker:
            stack.callback(broker.close)
        self._outputs = outputs = Outputs(config, broker)
        stack.callback(outputs.close)
        self._strategy = strategy = StrategyService(config.strategy)
        stack.callback(strategy.close)
        self._writer = LineWriter(loop, outputs.write)
        self._answers = Answers(config, agent.pipeline, outputs, self._writer)
        self._strategist = Strategist(agent, strategy)
        loop.timers.append(self._strategist)
        requests.more_status.append(lambda: {"strategy": strategy.status(), "outputs": outputs.status()})
        requests.sampler.strategy = strategy.status

    def run(self) -> None:
        self._add_home_assistant(self._add_questions())
        self._add_sync()
        self._add_sources()
        self._strategy.start()
        if self._broker:
            self._broker.start()
        say(f"running, with the state in {self._agent.folder.path}")
        run_to_end(self._loop, self._agent.pipeline, self._writer)

    def _add_questions(self) -> "Questions | None":
        if not self._config.asking:
            return None
        from recurra.device.questions import Questions

        questions = Questions(self._agent, self._config.asking)
        self._requests.more_status.append(questions.status)
        self._requests.add_answering(questions.answer)
        return questions

    def _add_home_assistant(self, questions: "Questions | None") -> None:
        mqtt, broker, strategy = self._config.outputs.mqtt, self._broker, self._strategy
        if not (broker and mqtt and mqtt.home_assistant):
            return
        from recurra.device.home_assistant import HomeAssistant

        device = HomeAssistant(mqtt, broker, self._agent, self._loop, lambda: strategy.current.strategy, questions)
        self._outputs.add("home_assistant", device)

    def _add_sync(self) -> None:
        if not self._config.peers:
            return
        from recurra.device.sync import Sync

        sync = Sync(self._config, self._config.peers, self._agent, self._loop, lambda: self._strategy.current)
        self._stack.callback(sync.close)
        self._loop.timers.append(sync)
        self._requests.more_status.append(lambda: {"sync": sync.status()})

    def _add_sources(self) -> None:
        config, agent, loop = self._config, self._agent, self._loop
        if not config.sources:
            LineReader(loop, agent.pipeline)
            return
        from recurra.device.intake import Intake
        from recurra.sources import Inputs

        self._strategist.inputs = inputs = Inputs(config, self._broker, agent.pipeline.model.max_features)
        self._stack.callback(inputs.close)
        loop.timers.append(Intake(agent, inputs, loop, config))
        self._requests.more_status.append(lambda: {"sources": inputs.status()})
        if any(source.type == "board" for source in config.sources.values()):
            from recurra.device.briefing import briefings

            loop.timers += briefings(inputs, config, agent.pipeline, self._answers.latest)
        for source in inputs.sources:
            source.resume(agent.history.bookmark(source.feed.name))
        inputs.start()
