"""The cost of 8 and of 64 peers: to take their summaries, to predict with them, and to a real agent."""

from collections.abc import Iterator

from recurra_host.benchmarks.generated import Shape
from recurra_host.benchmarks.learners import Recurra
from recurra_host.benchmarks.options import Case, Options
from recurra_host.benchmarks.results import Cell, Measure, Table
from recurra_host.benchmarks.sections.publishers import among_publishers
from recurra_host.benchmarks.timing import best_of, play_afresh, timed

PEERS = 8, 64
LENT_ROWS = 500


class WithPeers(Recurra):
    """Each peer has learned a stretch of its own, from the same concepts."""

    def __init__(self, case: Case, peers: int) -> None:
        lender, rows = Recurra(case), len(case.stream.rows)
        self.summaries = {}
        for peer in range(peers):
            lender.reset()
            lender.play(start := peer * rows // (2 * peers), min(rows, start + LENT_ROWS))
            self.summaries[f"peer{peer}"] = lender.model.summary()
        super().__init__(case)

    def reset(self) -> None:
        super().reset()
        for name, summary in self.summaries.items():
            self.model.add_peer(name, summary)


def measure(options: Options) -> Iterator[Table]:
    rows: list[list[Cell]] = []
    for case in map(options.case, options.pick([Shape(rows=10_000), Shape(50, 10, rows=5000)], [Shape()])):
        alone = best_of(options.repeats, play_afresh, Recurra(case))
        for peers in PEERS:
            learner = WithPeers(case, peers)
            taking, in_use = best_of(options.repeats, timed, learner.reset), len(learner.model.peers())
            playing = best_of(options.repeats, play_afresh, learner)
            making = best_of(options.repeats, timed, learner.model.summary)
            speed = len(case.stream.rows) / playing
            rows.append([f"{peers} peers, {case.name}", in_use, 1000 * making, 1000 * taking, speed, alone / playing])
    columns = ["Case", "In use", "Ms to make a summary", "Ms to take all", "Rows a second"]
    yield Table("Peers in a model", [*columns, Measure("Dicts with peers, over none", "Over no peers")], rows)
    yield among_publishers(PEERS, rounds=options.pick(4, 2), interval=options.pick(2, 1))
