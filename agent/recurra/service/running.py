"""Puts a running agent together: the plain one on stdin and stdout, and the one with a state folder."""

import math
import os
from collections.abc import Callable, Iterator
from contextlib import ExitStack, contextmanager
from typing import TYPE_CHECKING

from recurra.pipeline.flow import Pipeline
from recurra.pipeline.settings import Settings
from recurra.service.loop import Loop
from recurra.service.stdio import LineReader, LineWriter
from recurra.support.lasting import lasting
from recurra.support.log import say
from recurra.support.stdout import write_stdout

if TYPE_CHECKING:
    from recurra.service.agent import Agent
    from recurra.service.requests import Requests


def run_on_stdio(settings: Settings, state: str | None) -> None:
    with Loop() as loop, ExitStack() as stack:
        if state is None:
            pipeline = Pipeline(settings.new_model(), settings, live=True)
        else:
            with lasting():
                from recurra.service.agent import Agent

            agent = stack.enter_context(Agent(state, settings))
            stack.enter_context(serving(agent, loop, answer_first=True))
            pipeline = agent.pipeline
        writer = LineWriter(loop, write_stdout)
        pipeline.on_answer, pipeline.on_event = writer.lines.answer, writer.lines.event
        LineReader(loop, pipeline)
        run_to_end(loop, pipeline, writer)


@contextmanager
def serving(
    agent: "Agent", loop: Loop, socket: str | None = None, group: int = -1, answer_first: bool = False
) -> Iterator["Requests"]:
    """Give an agent its timers and its control socket. With `answer_first`, input that is waiting goes before that."""
    from recurra.service.requests import Requests

    requests = Requests(agent)
    loop.on_wake = agent.wake
    loop.timers += agent, requests.sampler
    if agent.pipeline.frozen:
        say("learning is frozen; `recurra unfreeze` resumes it")
    with ExitStack() as stack:

        def listen() -> None:
            stack.enter_context(_listening(agent, loop, requests, socket, group))

        stack.callback(requests.sampler.close)
        if answer_first:
            loop.timers.append(_Once(listen))
        else:
            listen()
        yield requests


@contextmanager
def _listening(agent: "Agent", loop: Loop, requests: "Requests", socket: str | None, group: int) -> Iterator[None]:
    from recurra.service.control import SOCKET_NAME, ControlServer
    from recurra.service.registry import announced

    usual_place = agent.folder.file(SOCKET_NAME)
    with ExitStack() as stack:
        try:
            if os.path.lexists(usual_place):
                os.remove(usual_place)
            loop.timers.append(stack.enter_context(ControlServer(loop, socket or usual_place, requests, group)))
            if socket and not os.path.lexists(usual_place):
                os.symlink(socket, usual_place)
        except OSError as error:
            if socket:
                raise
            # A full disk, or a memory card's FAT, cannot hold a socket.
            say(f"{error}; commands such as `recurra status` will not reach this agent")
        stack.enter_context(announced(agent.folder.path))
        yield


class _Once:
    """A timer for the end of the loop's first turn."""

    def __init__(self, action: Callable[[], None]) -> None:
        self.deadline = 0.0
        self._action = action

    def tick(self, now: float) -> None:
        self.deadline = math.inf
        self._action()


def run_to_end(loop: Loop, pipeline: Pipeline, writer: LineWriter) -> None:
    loop.timers.insert(0, writer)  # answers go out before a save; what later timers add goes out in the next turn
    loop.run()
    if pipeline.rejected or pipeline.label_counts["expired"]:
        say(f"in all: {pipeline.rejected:,} rejected; labels without a row: {pipeline.label_counts['expired']:,}")
    if writer.failure:
        raise writer.failure
