"""One live reading from each source, for `recurra check`."""

import select
import time
from contextlib import ExitStack
from typing import NamedTuple

from recurra.broker import make_broker
from recurra.config import Config
from recurra.rows import Label, Reading, Rejected
from recurra.rows.items import Values
from recurra.sources.feed import Feed
from recurra.sources.inbox import Inbox
from recurra.sources.kinds import make_source
from recurra.sources.source import close_sources

SETTLE = 0.3  # Seconds more, once all have answered, for a source's other topics.


class Sample(NamedTuple):
    source: str
    values: Values | None
    error: str | None


def sample_sources(config: Config, timeout: float = 5.0) -> list[Sample]:
    """A source with neither values nor an error is ready, but has nothing to show: a label topic, or stdin."""
    broker = make_broker(config, visitor=True)
    inbox = Inbox(config.sources)
    feeds = [Feed(name, config, inbox) for name in config.sources]
    seen: dict[str, Values] = {}
    rejections: dict[str, str] = {}

    def failure(feed: Feed) -> str | None:
        return broker.error if broker and config.sources[feed.name].type == "mqtt" else feed.error

    def has_answered(feed: Feed) -> bool:
        source = config.sources[feed.name]
        if not getattr(source, "topics", True) and broker and broker.connected:
            return True
        has_all = feed.name in seen and (bool(source.window) or seen[feed.name].keys() >= set(source.fields or ()))
        return has_all or bool(failure(feed)) or feed.state == "ended"

    def sample(feed: Feed) -> Sample:
        source = config.sources[feed.name]
        if feed.name in seen:
            unheard = dict.fromkeys(source.fields or () if not source.window else ())
            return Sample(feed.name, unheard | seen[feed.name], None)
        error = failure(feed) or rejections.get(feed.name)
        may_be_silent = not (feed.readings or feed.unselected) and (source.type == "stdin" or has_answered(feed))
        return Sample(feed.name, None, error or (None if may_be_silent else _silence(feed)))

    with ExitStack() as stack:
        sources = [make_source(config, feed, broker, sampling=True) for feed in feeds]
        stack.callback(close_sources, sources, inbox)
        for source in sources:
            source.start()
        if broker:
            broker.start()
            stack.callback(broker.close)
        longest_window = max((each.window.length for each in config.sources.values() if each.window), default=0)
        deadline = time.monotonic() + timeout + min(longest_window, timeout)
        while (now := time.monotonic()) < deadline:
            select.select([inbox], [], [], min(0.05, deadline - now))
            for item in inbox.take(64)[0]:
                if isinstance(item, Reading | Label):
                    values, label = (item.values, item.label) if isinstance(item, Reading) else ({}, item.value)
                    kept = seen.get(item.source, {}) if config.sources[item.source].merge else {}
                    seen[item.source] = kept | values | ({} if label is None else {"label": label})
                elif isinstance(item, Rejected):
                    rejections[item.source] = item.reason
            if all(map(has_answered, feeds)):
                deadline = min(deadline, now + SETTLE)
        return [sample(feed) for feed in feeds]


def _silence(feed: Feed) -> str:
    if feed.unselected:
        return f"no reading had any of its `fields`; these came: {', '.join(feed.unselected)[:500]}"
    return f"{feed.readings} samples came, too few to fill a window" if feed.readings else "no reading came in time"
