import random
import select

from device import parse
from recurra.sources.feed import Feed
from recurra.sources.inbox import Inbox
from recurra.support.shedding import SheddingQueue

LIVE = '[sources.s]\ntype = "serial"\nport = "p"\n[sources.t]\ntype = "system"'


def feeds():
    inbox = Inbox("st", capacity=20_000)
    return inbox, *(Feed(name, parse(LIVE), inbox) for name in "st")


def test_a_source_ten_times_too_fast_loses_only_unlabelled_readings():
    inbox, fast, slow = feeds()
    taken = []
    slow.reading({"n": -1})
    for n in range(10_000):
        fast.reading({"n": n, "label": "x" if n % 50 == 0 else None})
        assert len(inbox.queues["s"]) <= 70
        if n % 10 == 9:
            taken += inbox.take(1)[0]
    taken += inbox.take(100)[0]
    numbers = [next(iter(reading.values.values())) for reading in taken]
    assert numbers == sorted(numbers)
    assert {-1, 9999, *range(0, 10_000, 50)} <= set(numbers)
    assert inbox.shed("s") == (10_001 - len(taken), 0)


def test_a_persons_label_outlasts_labelled_readings_and_its_receipt_follows_it():
    inbox, feed, _ = feeds()
    feed.reading({"n": 0, "label": "x"})
    inbox.with_receipt(print, feed.reading, {"label": "fault", "last": "5m"})
    assert inbox.take(1)[1] == []
    for n in range(1000):
        feed.reading({"n": n, "label": "x"})
    (label,), receipts = inbox.take(1)
    assert (label.value, receipts) == ("fault", [print])
    shed, with_labels = inbox.shed("s")
    assert shed == with_labels > 900


def test_the_inbox_is_readable_only_while_it_holds_something():
    inbox, feed, _ = feeds()
    feed.reading({"n": 1})
    feed.reading({"n": 2})
    for expected in ([inbox], [inbox], []):
        assert select.select([inbox], [], [], 0)[0] == expected
        inbox.take(1)


def test_the_queue_matches_a_plain_model():
    chance, queue, model = random.Random(0), SheddingQueue(100, ranks=3), []
    for n in range(5000):
        if model and chance.random() < 0.3:
            assert queue.pop() == model.pop(0)[1]
            continue
        rank, size = chance.randrange(3), chance.randrange(1, 120 if n % 99 == 0 else 20)
        queue.put(n, size, rank)
        model.append((rank, n, size))
        while sum(size for *_, size in model) > 100 and len(model) > 1:
            model.remove(min(model))
        assert len(queue) == len(model)
