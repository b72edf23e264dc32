import math

import pytest

from agents import Simulated
from recurra.service.sampler import INTERVAL, MAX_UNWRITTEN, Sampler
from recurra.store import trail


def test_old_samples_are_thinned_and_the_oldest_dropped(tmp_path, monkeypatch):
    for name, value in {"RECENT": 10, "OLD": 3, "THINNING": 20}.items():
        monkeypatch.setattr(trail, name, value)
    for start in range(1, 200, 50):
        samples = [trail.Sample(time, 0, "a", 1, {}, (), "full", None, 0) for time in range(start, start + 50)]
        trail.write_samples(tmp_path, list(map(trail.packed, samples)))
    assert [sample.time for sample in trail.read_samples(tmp_path)] == [140, 160, 180, *range(191, 201)]
    assert len(trail.read_samples(tmp_path, since=199)) == 2


def test_samples_follow_rows_and_are_bounded_in_memory(tmp_path):
    with Simulated(tmp_path) as agent:
        sampler = Sampler(agent)
        assert sampler.deadline == math.inf  # an idle agent is not woken
        for _ in range(3 * 300):
            agent.feed([{"a": 1}], INTERVAL / 3)
            if sampler.deadline <= agent.clock.now():
                sampler.tick(agent.clock.now())
            assert len(sampler.unwritten()) < MAX_UNWRITTEN
        sampler.close()
    samples = trail.read_samples(tmp_path)
    assert (len(samples), samples[-1].rows) == (301, 900)


def test_a_damaged_trail_is_named_to_a_reader_and_replaced_by_the_agent(tmp_path):
    (tmp_path / trail.FILE_NAME).write_bytes(b"junk" * 500)
    with pytest.raises(OSError, match=trail.FILE_NAME):
        trail.read_samples(tmp_path)
    trail.write_samples(tmp_path, [trail.packed(trail.Sample(1, 0, "a", 1, {}, (), "full", None, 0))])
    assert len(trail.read_samples(tmp_path)) == 1
