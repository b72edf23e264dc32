"""The fuzzer's targets on seeded inputs. `recurra-host fuzz` runs them with coverage and a sanitiser."""

import random

import pytest

from recurra_host.fuzzing.targets import EDIT, TARGETS


@pytest.mark.parametrize("decoder", TARGETS)
def test_a_forged_input_is_refused_or_runs(decoder):
    target, draw = TARGETS[decoder](), random.Random(0)
    accepted = sum(target(draw.randbytes(draw.randrange(EDIT.size, 4 * EDIT.size))) for _ in range(3000))
    assert 300 < accepted < 2700
