"""Instructions a row, by callgrind: a figure that does not move with the machine's load.

It is the difference between a long input and its first half, so that starting and ending cancel.
"""

import marshal
import os
import re
from collections.abc import Callable, Iterator
from concurrent.futures import ThreadPoolExecutor
from functools import partial
from pathlib import Path

from recurra_host.benchmarks.generated import Shape
from recurra_host.benchmarks.options import Case, Options, need_program
from recurra_host.benchmarks.processes import Command, output_of, python, scratch
from recurra_host.benchmarks.results import Table
from recurra_host.benchmarks.sections.pipes import WAYS, Way

ROWS = 6000

# Both runs load the same file, so that reading it cancels too.
_SCRIPT = """
import marshal, recurra
def main(count):
    rows, labels, text = marshal.loads(open("rows", "rb").read())
    model = recurra.Classifier(text=text)
    for row, label in zip(rows[:{learned}], labels):
        model.predict_one(row)
        model.learn_one(row, label)
    for row in rows[{learned}:count]:
        model.predict_one(row)
main({count})
"""

Run = Callable[[Case, int, Path, Command], object]  # plays that many rows, under a command


def measure(options: Options) -> Iterator[Table]:
    need_program("valgrind")
    narrow, wide = (options.case(Shape(*size, rows=ROWS)) for size in ((10, 4), (50, 10)))
    paths: list[tuple[str, Case, Run]] = [
        (name, case, partial(_dicts, is_learning))
        for name, is_learning in (("Dicts, every label", True), ("Dicts, predicting only", False))
        for case in (narrow, wide)
    ]
    paths.append(("Dicts, every label", options.generated_text(), partial(_dicts, True)))
    paths += [(way.name, narrow, partial(_command, way)) for way in WAYS if way.name in ("replay CSV", "run")]
    names, cases, runs = zip(*options.pick(paths, paths[:1]), strict=True)
    with ThreadPoolExecutor(os.cpu_count()) as pool:
        rows = list(zip(names, (case.name for case in cases), pool.map(a_row, cases, runs), strict=True))
    yield Table("Instructions a row", ["Path", "Stream", "Instructions"], rows, "In the stream's second half.")


def a_row(case: Case, run: Run) -> int:
    rows, totals = len(case.stream.rows), []
    with scratch() as folder:
        run(case, 1, folder, [])  # so that no counted run compiles bytecode
        for count in rows // 2, rows:
            run(case, count, folder, ["valgrind", "--tool=callgrind", "--callgrind-out-file=counts"])
            totals += re.findall(r"^summary: (\d+)", (folder / "counts").read_text(), re.MULTILINE)
    return round((int(totals[1]) - int(totals[0])) / (rows - rows // 2))


def _dicts(is_learning: bool, case: Case, count: int, folder: Path, under: Command) -> None:
    stream = case.stream
    (folder / "rows").write_bytes(marshal.dumps((stream.rows, stream.labels, stream.text)))
    script = _SCRIPT.format(count=count, learned=count if is_learning else len(stream.rows) // 2)
    output_of([*under, python(), "-c", script], folder)


def _command(way: Way, case: Case, count: int, folder: Path, under: Command) -> None:
    case = case._replace(stream=case.stream.head(count))
    (folder / way.file).write_text(way.write(case.stream))
    way.play(case, folder, under)
