"""The agent of a config file: sources, through the pipeline, to outputs, under the strategy service."""

import grp
from contextlib import ExitStack

from recurra.broker import make_broker
from recurra.config import Config, ConfigError
from recurra.device.answers import Answers
from recurra.device.intake import Intake
from recurra.device.strategist import Strategist
from recurra.device.watchdog import watchdogs
from recurra.outputs import Outputs
from recurra.pipeline.settings import Settings
from recurra.service.agent import Agent
from recurra.service.loop import Loop
from recurra.service.running import run_to_end, serving
from recurra.service.stdio import LineReader, LineWriter
from recurra.sources import Inputs
from recurra.strategy import StrategyService
from recurra.support.log import say


def run_device(config: Config, settings: Settings, state: str) -> None:
    group = group_id(config)
    with Loop() as loop, ExitStack() as stack:
        loop.timers += watchdogs()
        history = config.history
        agent = stack.enter_context(Agent(state, settings, config.save_interval, history.max_age, history.max_size))
        if group != -1:
            agent.folder.share_with(group)
        requests = stack.enter_context(serving(agent, loop, config.control.socket, group))
        broker = make_broker(config)
        if broker:
            stack.callback(broker.close)
        outputs = Outputs(config, broker)
        stack.callback(outputs.close)
        strategy = StrategyService(config.strategy)
        stack.callback(strategy.close)
        answers = Answers(agent, outputs, LineWriter(loop, outputs.write))
        inputs = Inputs(config, broker, agent.pipeline.model.max_features) if config.sources else None
        loop.timers.append(Strategist(agent, strategy, inputs))
        requests.more_status.append(lambda: {"strategy": strategy.status(), "outputs": outputs.status()})
        requests.sampler.strategy = strategy.status
        questions = None
        if config.asking:
            from recurra.device.questions import Questions

            questions = Questions(agent, config.asking)
            requests.more_status.append(questions.status)
            requests.add_answering(questions.answer)
        if broker and (mqtt := config.outputs.mqtt) and mqtt.home_assistant:
            from recurra.device.home_assistant import HomeAssistant

            device = HomeAssistant(mqtt, broker, agent, loop, lambda: strategy.current.strategy, questions)
            outputs.add("home_assistant", device)
        if config.peers:
            from recurra.device.sync import Sync

            sync = Sync(config, config.peers, agent, loop, lambda: strategy.current)
            stack.callback(sync.close)
            loop.timers.append(sync)
            requests.more_status.append(lambda: {"sync": sync.status()})
        if inputs:
            stack.callback(inputs.close)
            loop.timers.append(Intake(agent, inputs, loop, config))
            requests.more_status.append(lambda: {"sources": inputs.status()})
            if any(source.type == "board" for source in config.sources.values()):
                from recurra.device.briefing import briefings

                loop.timers += briefings(inputs, config, agent.pipeline, lambda: answers.latest)
            for each in inputs.sources:
                each.resume(agent.history.bookmark(each.feed.name))
            inputs.start()
        else:
            LineReader(loop, agent.pipeline)
        strategy.start()
        if broker:
            broker.start()
        say(f"running, with the state in {agent.folder.path}")
        run_to_end(loop, agent.pipeline, answers.writer)


def group_id(config: Config) -> int:
    """The group that may use the control socket, or -1 for the user's own."""
    try:
        return -1 if config.control.group is None else grp.getgrnam(config.control.group).gr_gid
    except KeyError:
        raise ConfigError(f"there is no group {config.control.group!r}", "control", "group") from None
