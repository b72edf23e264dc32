"""Makes each configured source. A kind's module is imported only if it is used."""

from typing import TYPE_CHECKING

from recurra.config import Config
from recurra.config import sources as kinds
from recurra.sources.feed import Feed
from recurra.sources.source import Source

if TYPE_CHECKING:
    from recurra.broker.connection import Broker


def make_source(config: Config, feed: Feed, broker: "Broker | None", sampling: bool = False) -> Source:
    match source := config.sources[feed.name]:
        case kinds.MqttSourceConfig():
            from recurra.broker.topics import output_topics
            from recurra.sources.mqtt import MqttSource

            assert broker
            return MqttSource(source, feed, broker, frozenset(output_topics(config.outputs.mqtt).values()))
        case kinds.FileConfig():
            from recurra.sources.file import FileSource

            return FileSource(source, feed, with_last_line=sampling)
        case kinds.CommandConfig():
            from recurra.sources.command import CommandSource

            return CommandSource(source, feed)
        case kinds.SerialConfig():
            from recurra.sources.serial_port import SerialSource

            return SerialSource(source, feed)
        case kinds.BoardConfig():
            from recurra.sources.board.source import BoardSource

            return BoardSource(config, source, feed)
        case kinds.LinesConfig():
            from recurra.sources.stdin import StdinSource

            return StdinSource(source, feed)
        case kinds.TermuxConfig():
            from recurra.sources.termux import TermuxSource

            return TermuxSource(source, feed)
        case kinds.KernelConfig() as kernel:
            from recurra.sources.kernel import open_device
            from recurra.sources.polled import PolledSource

            return PolledSource(kernel, feed, lambda: open_device(kernel))
        case _:
            from recurra.sources.polled import PolledSource
            from recurra.sources.system import open_system

            assert isinstance(source, kinds.PolledConfig)
            return PolledSource(source, feed, open_system)
