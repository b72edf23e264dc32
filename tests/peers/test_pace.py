import pytest

from agents import Simulated, base_rows, free_port, labelled
from device import parse
from fleets import lan
from recurra.device.sync import Sync
from recurra.service.loop import Loop
from recurra.strategy.rules import Switch


@pytest.mark.parametrize(
    ("strategy", "memory_pressure", "pause", "sequence"),
    [
        ("full", False, 60, 1),
        ("saver", False, 240, 1),
        ("survival", False, 60, 0),
        ("full", True, 60, 0),
    ],
)
def test_rounds_and_summaries_follow_the_strategy(site, strategy, memory_pressure, pause, sequence):
    config = parse(f'[peers]\nkey_file = "{site.folder}/fleet.key"\ninterval = "1m"\n{lan(free_port())}')
    agent = site.enter_context(Simulated(site.folder / "state"))
    agent.feed(labelled(base_rows(50)))
    sync = Sync(config, config.peers, agent, Loop(), lambda: Switch(strategy, memory_pressure, ""))
    site.callback(sync.close)
    for _ in range(10):
        sync.tick(now := sync.deadline)
    assert sync.deadline - now == pytest.approx(pause, rel=0.1)
    assert sync.status()["sequence"] == sequence
