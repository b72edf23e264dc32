"""The agent of a config file: sources, through the pipeline, to outputs, under the strategy service."""

import grp
import time
from contextlib import ExitStack
from typing import Any

from recurra.broker import make_broker
from recurra.config import Config, ConfigError
from recurra.device.watchdog import watchdogs
from recurra.labels.desk import NoRows
from recurra.outputs import Outputs
from recurra.pipeline.flow import checked_id
from recurra.pipeline.settings import Settings
from recurra.rows import Bookmark, Item, Label, Row
from recurra.service.agent import Agent
from recurra.service.loop import Loop
from recurra.service.running import run_to_end, serving
from recurra.service.stdio import LineReader, LineWriter
from recurra.sources import Inputs
from recurra.strategy import StrategyService
from recurra.support.allowance import Allowance
from recurra.support.log import explain, say, warn

# Labels from sources are stored one by one, as a person's are, for as long as they come no faster than a person's.
# Those of a machine would wear out the card; they are safe from the next save.
PERSONS_LABELS_AT_ONCE = 100
PERSONS_LABELS_A_SECOND = 1 / 60
SECONDS_TO_DRAIN = 0.5  # on stopping, for what the sources have queued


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
        answers = _Answers(agent, outputs, LineWriter(loop, outputs.write))
        inputs = Inputs(config, broker, agent.pipeline.model.max_features) if config.sources else None
        loop.timers.append(_Strategist(agent, strategy, inputs))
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
            loop.timers.append(_Intake(agent, inputs, loop, config))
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


class _Answers:
    def __init__(self, agent: Agent, outputs: Outputs, writer: LineWriter) -> None:
        self.writer = writer
        self.latest: tuple[object, ...] = ()  # the last answer, once there is one
        self._outputs = outputs
        self._pipeline = agent.pipeline
        self._pipeline.on_answer, self._pipeline.on_event = self._answer, self._event

    def _answer(self, id: Any, prediction: Any, confidence: float, concept: int | None) -> None:
        state, confidence = self._outputs.decide(
            prediction, confidence, self._pipeline.model.probabilities, time.monotonic()
        )
        self.latest = (state,)
        answer = {"prediction": state, "confidence": round(confidence, 3), "concept": concept}
        self._outputs.answer(answer if id is None else {"id": id, **answer})
        self.writer.lines.answer(id, state, confidence, concept)

    def _event(self, event: dict[str, Any]) -> None:
        self._outputs.event(event)
        self.writer.lines.event(event)


class _Intake:
    def __init__(self, agent: Agent, inputs: Inputs, loop: Loop, config: Config) -> None:
        self._live_sources = {name for name, source in config.sources.items() if source.live}
        self._agent = agent
        self._inputs = inputs
        self._loop = loop
        self._persons_labels = Allowance(PERSONS_LABELS_AT_ONCE, PERSONS_LABELS_A_SECOND, time.monotonic())
        loop.watch(inputs.fileno(), lambda: self.tick(time.monotonic()))

    @property
    def deadline(self) -> float:
        return self._inputs.deadline

    def tick(self, now: float) -> None:
        self._take(self._inputs.take(now))
        while self._loop.stopping and time.monotonic() < now + SECONDS_TO_DRAIN and (items := self._inputs.take(now)):
            self._take(items)
        if self._inputs.finished:
            self._loop.stop()

    def _take(self, items: list[Item]) -> None:
        pipeline = self._agent.pipeline
        for item in items:
            try:
                if isinstance(item, Row):
                    pipeline.row(item.values, checked_id(item.id), item.label)
                elif isinstance(item, Label):
                    self._label(item)
                elif isinstance(item, Bookmark):
                    self._agent.history.set_bookmark(*item)
                else:
                    pipeline.reject(item.source, item.reason)
            except ValueError as error:
                pipeline.reject(getattr(item, "source", "a row"), error)
            except OSError as error:
                warn("disk", explain(error))
        self._inputs.acknowledge()

    def _label(self, label: Label) -> None:
        desk, id = self._agent.labels, checked_id(label.id)
        if label.receipt and self._agent.journal.has_receipt(label.receipt):
            return
        # A line of a pipe or a file is part of the stream, unless it labels a span.
        may_be_a_persons = bool(label.ago or label.between) or label.source in self._live_sources
        store = bool(label.receipt) or (may_be_a_persons and self._persons_labels.spend(1, time.monotonic()))
        try:
            if label.ago:
                desk.label_last(label.value, *label.ago, store=store, receipt=label.receipt)
            elif label.between:
                desk.label_span(label.value, *label.between, by_date=True, store=store)
            elif store or id is None:
                desk.label_row(label.value, id, store, label.receipt)
            else:
                self._agent.pipeline.label(id, label.value)
        except NoRows as error:
            warn("expired", f"{label.source}: the label {label.value!r} was not learned: {error}")


class _Strategist:
    def __init__(self, agent: Agent, service: StrategyService, inputs: Inputs | None) -> None:
        self._agent = agent
        self._service = service
        self._inputs = inputs

    @property
    def deadline(self) -> float:
        return self._service.deadline

    def tick(self, now: float) -> None:
        switch = self._service.decide(now, self._agent.pipeline.last_values)
        if switch is None:
            return
        say(f"strategy: {switch.strategy}{', with fewer concepts in memory' * switch.memory_pressure}: {switch.reason}")
        self._agent.set_strategy(switch.strategy, switch.memory_pressure)
        if self._inputs:
            self._inputs.set_strategy(switch.strategy)
