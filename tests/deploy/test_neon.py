"""The hot loops of the aarch64 wheel."""

import pytest

from recurra_host.benchmarks.sections.neon import Loops, count_loops, hot_loops

HOT = [
    "discriminant.Discriminant_learn",
    "discriminant.Discriminant_refit",
    "discriminant.Discriminant_vote",
    "discriminant.Discriminant_whiten",
    "forest.Forest_learn",
    "forest.Forest_vote",
    "linear.Linear_learn",
    "linear.Linear_predict",
    "neighbours.Neighbours_vote_far",
    "neighbours.Neighbours_vote_near",
    "neighbours.measure_slots",
    "scales.Scales_encode",
    "scales.Scales_observe",
    "scales.Scales_standardise",
    "splits.choose_split",
]

ASSEMBLY = """
__pyx_f_scalar:
// %bb.0:
\tfadd\tv0.4s, v0.4s, v1.4s
.LBB0_1:  // =>This Inner Loop Header: Depth=1
\tmov\tv0.16b, v1.16b
\tfmul\ts0, s0, s1
\tb.ne\t.LBB0_1
.Lfunc_end0:
__pyx_f_vector:
.LBB1_1:  //   in Loop: Header=BB1_2 Depth=1
\tld1\t{ v0.4s }, [x0]
\tsmin\tv0.8h, v0.8h, v1.8h
// %bb.2:
\tret
.Lfunc_end1:
"""


@pytest.fixture(scope="module")
def loops():
    return hot_loops()


def test_only_arithmetic_inside_loops_counts():
    assert count_loops(ASSEMBLY) == {"scalar": Loops(3, 0, 1), "vector": Loops(2, 1, 0)}


def test_the_hot_loops_use_neon(loops):
    assert [name for name in HOT if name not in loops] == [], "renamed or inlined: see `recurra-host bench neon`"
    assert [name for name in HOT if not loops[name].vector] == []
