"""`nb` and `tree` beside River's (through dicts) and MOA's (in batch). All three trees have the same settings."""

from collections.abc import Iterator
from typing import ClassVar

from recurra_host.benchmarks.learners import Learner, MoaForest, Recurra, RiverTree, start
from recurra_host.benchmarks.options import NARROW, Case, Options
from recurra_host.benchmarks.results import MISSING, Cell, Measure, Table
from recurra_host.benchmarks.sections.accuracy import REGIMES, score
from recurra_host.benchmarks.sections.speed import as_matrix, learn_afresh
from recurra_host.benchmarks.timing import best_of, race


class OurBayes(Recurra):
    algorithm = "nb"


class OurTree(Recurra):
    algorithm = "tree"


class RiverBayes(Learner):
    name, module = "River", "river"

    def reset(self) -> None:
        from river.naive_bayes import GaussianNB

        self.model = GaussianNB()


class MoaBayes(MoaForest):
    algorithm = "NaiveBayes"
    settings: ClassVar[dict[str, float]] = {}


class MoaTree(MoaForest):
    algorithm = "HoeffdingTree"
    settings: ClassVar[dict[str, float]] = {"confidence": 1e-7}


def measure(options: Options) -> Iterator[Table]:
    cases = [case for case in options.real_or_generated("sensor") if len(case.stream.features()) <= NARROW]
    for ours, river, moa in (OurBayes, RiverBayes, MoaBayes), (OurTree, RiverTree, MoaTree):
        name = ours.algorithm
        columns: list[str | Measure] = ["Stream", "Recurra %", "River %", "MOA %"]
        columns += "Dicts a second", Measure(f"{name} on dicts, over River", "Over River")
        columns += "Batch rows a second", Measure(f"{name} in batch, over MOA", "Over MOA")
        rows = [_compare(options, case, ours(case), start(river, case), start(moa, case)) for case in cases]
        yield Table(f"`{name}` with every label", columns, rows)


def _compare(options: Options, case: Case, ours: Learner, river: Learner | None, moa: Learner | None) -> list[Cell]:
    scores = [score(learner, REGIMES[0]) if learner else MISSING for learner in (ours, river, moa)]
    rows, dicts, rivers = race(ours, river or ours, options.repeats)
    batch = best_of(options.repeats, learn_afresh, ours, as_matrix(case), case.stream.labels)
    moas = race(ours, moa, options.repeats).theirs if moa else MISSING
    return [case.name, *scores, rows / dicts, rivers / dicts if river else MISSING, rows / batch, moas / batch]
