"""Each library in a fresh process, with nothing else in it: the time to its first answer, and its peak RSS."""

import marshal
from collections.abc import Iterator

from recurra_host.benchmarks.generated import Shape
from recurra_host.benchmarks.learners import Learner, MoaForest, Recurra, RiverForest, RiverTree, Wabbit, why_missing
from recurra_host.benchmarks.options import Options
from recurra_host.benchmarks.processes import peak_memory_in, python, scratch, seconds_to_first_line
from recurra_host.benchmarks.results import MISSING, Cell, Measure, Table
from recurra_host.benchmarks.timing import best_of

# The adapters in `learners` would outweigh Recurra itself, so each library has a user's few lines instead.
_ON_DICTS = "\ndef play(row, label): answer = model.predict_one(row); model.learn_one(row, label); return answer"
_SET_UPS: dict[type[Learner], str] = {
    Recurra: "from recurra import Classifier; model = Classifier()" + _ON_DICTS,
    RiverForest: "from river.forest import ARFClassifier; model = ARFClassifier(10, seed=1)" + _ON_DICTS,
    RiverTree: "from river.tree import HoeffdingTreeClassifier; model = HoeffdingTreeClassifier()" + _ON_DICTS,
    Wabbit: """
from vowpalwabbit import Workspace
model = Workspace(oaa=len(classes), quiet=True)
def play(row, label):
    line = "| " + " ".join(f"{name}:{value}" for name, value in row.items())
    answer = model.predict(line); model.learn(f"{classes.index(label) + 1} {line}"); return answer
""",
    MoaForest: """
import numpy
from capymoa.classifier import AdaptiveRandomForestClassifier
from capymoa.core import LabeledInstance
from capymoa.stream import Schema
schema = Schema.from_custom([*names, "label"], "label", {"label": classes})
model = AdaptiveRandomForestClassifier(schema, ensemble_size=10)
def play(row, label):
    instance = LabeledInstance.from_array(schema, numpy.array([*row.values()]), classes.index(label))
    answer = model.predict(instance); model.train(instance); return answer
""",
}
_SCRIPT = """
import marshal
file = open("rows", "rb")
names, classes, count = marshal.load(file)
{set_up}
print(play(*marshal.load(file)), flush=True)
for _ in range(count - 1):
    play(*marshal.load(file))
open("status", "w").write(open("/proc/self/status").read())
"""

START = Measure("A library's start, over Recurra's")
MEMORY = Measure("A library's RSS, over Recurra's")


def measure(options: Options) -> Iterator[Table]:
    name, stream, _ = options.case(Shape(rows=options.pick(5000, 1000)))
    figures = {}
    with scratch() as folder:
        records = [(stream.features(), stream.classes(), len(stream.rows)), *stream.examples()]
        (folder / "rows").write_bytes(b"".join(map(marshal.dumps, records)))
        for kind, set_up in _SET_UPS.items():
            if not why_missing(kind):
                command = [python(), "-c", _SCRIPT.format(set_up=set_up)]
                seconds = best_of(options.repeats, seconds_to_first_line, command, folder)
                figures[kind.name] = 1000 * seconds, peak_memory_in((folder / "status").read_text())
    our_start, our_memory = figures.pop(Recurra.name)
    rows: list[list[Cell]] = [[Recurra.name, our_start, MISSING, our_memory, MISSING]]
    rows += [
        [rival, start, start / our_start, memory, memory / our_memory] for rival, (start, memory) in figures.items()
    ]
    columns: list[str | Measure] = ["Library", "Ms to the first answer", START, "Peak RSS, MB", MEMORY]
    yield Table("Each library in a fresh process", columns, rows, f"On {name}. MOA's are with CapyMOA's imports.")
