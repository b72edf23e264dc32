"""Ten times the rows, features, classes, concepts or peers: the time that it takes, and the memory."""

from collections.abc import Iterator

from recurra_host.benchmarks.generated import Shape
from recurra_host.benchmarks.learners import Learner, Recurra
from recurra_host.benchmarks.options import Options
from recurra_host.benchmarks.results import Cell, Measure, Table
from recurra_host.benchmarks.sections.sync import WithPeers
from recurra_host.benchmarks.timing import best_of, play_afresh, timed

STEPS = [
    ("rows", Shape(rows=2000)),
    ("features", Shape(5, rows=5000)),
    ("classes", Shape(classes=2, rows=5000)),
    ("concepts", Shape(concepts=2, rows=30_000)),
    ("rows", Shape(rows=20_000)),
    ("features", Shape(50, rows=5000)),
    ("features", Shape(500, budget="64MiB", rows=500)),
    ("classes", Shape(classes=10, rows=5000)),
    ("classes", Shape(classes=10, budget="64MiB", rows=5000)),
]
PEERS = 1, 6

TIME = Measure("Time at ten times the size (about ten)", target=11, is_cost=True)
MEMORY = Measure("Memory used, over the budget", "Share of the budget", target=1, is_cost=True)


def measure(options: Options) -> Iterator[Table]:
    rows = []
    for what, shape in options.pick(STEPS, STEPS[:4]):
        small = shape._replace(rows=min(shape.rows, options.rows))
        size = getattr(small, what)
        learners = (Recurra(Options(options.seed).case(each)) for each in (small, small._replace(**{what: 10 * size})))
        rows.append(_compare(options, f"{size:,} to {10 * size:,} {what}, in {shape.budget}", *learners))
    case = options.case(Shape(rows=5000))
    for peers in PEERS:
        few, many = WithPeers(case, peers), WithPeers(case, 10 * peers)
        kept = f"{len(few.model.peers())} and {len(many.model.peers())} kept"
        rows.append(_compare(options, f"{peers} to {10 * peers} peers ({kept}), in {case.budget}", few, many))
    note = "Dicts with every label, from a new model. The memory is the larger one's `memory_used` at the end, not RSS."
    yield Table("Ten times the size", ["Step", "Ms before", "Ms after", TIME, "Bytes used", MEMORY], rows, note)


def _compare(options: Options, name: str, small: Learner, large: Learner) -> list[Cell]:
    before, after = (best_of(options.repeats, timed, play_afresh, learner) for learner in (small, large))
    used = large.model.memory_used
    return [name, 1000 * before, 1000 * after, after / before, used, used / large.model.budget]
