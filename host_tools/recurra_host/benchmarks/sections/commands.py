"""How long a person waits: for the first answer after a start, for `status`, and for the report."""

from collections.abc import Iterator
from pathlib import Path

from recurra_host.benchmarks.agents import running_agent
from recurra_host.benchmarks.generated import Shape
from recurra_host.benchmarks.options import Case, Options, need_modules
from recurra_host.benchmarks.processes import (
    Command,
    output_of,
    python,
    recurra_command,
    scratch,
    seconds_to_first_line,
)
from recurra_host.benchmarks.recordings import as_csv, as_json_lines
from recurra_host.benchmarks.results import Cell, Measure, Table
from recurra_host.benchmarks.timing import best_of, timed

SHAPES = [Shape(), Shape(3, 2, "64KiB", 1000), Shape(50, 10), Shape(500, 5, "64MiB", 2000)]

START = Measure("Start to first answer, with a saved state, over a bare Python", target=6, is_cost=True)
START_WITH_CONFIG = START._replace(name="The same with a config")
STATUS = Measure("`status` over a bare Python", is_cost=True)
REPORT = Measure("The report on a recording, over its replay", is_cost=True)


def measure(options: Options) -> Iterator[Table]:
    cases = [options.case(shape) for shape in options.pick(SHAPES, SHAPES[:1])]
    with scratch() as root:
        folders = [root / str(index) for index in range(len(cases))]
        columns: list[str | Measure] = ["State after", "`python -c pass`", "`run --state`", START]
        columns += "`run --config`", START_WITH_CONFIG, "`status`", STATUS
        rows = [_starts(options, case, folder) for case, folder in zip(cases, folders, strict=True)]
        yield Table("Milliseconds from the start to the first answer", columns, rows)
        need_modules("numpy", "matplotlib")
        rows = [_reports(options, case, folder) for case, folder in zip(cases[:2], folders, strict=False)]
        yield Table("Milliseconds for the report", ["Stream", "Replay", "On the file", REPORT, "On a state"], rows)


def _starts(options: Options, case: Case, folder: Path) -> list[Cell]:
    def wait_for(command: Command, question: bytes = b"") -> float:
        return 1000 * best_of(4 * options.repeats, seconds_to_first_line, command, folder, question)

    folder.mkdir()
    (folder / "rows.jsonl").write_text(as_json_lines(case.stream))
    (folder / "config.toml").write_text(f'budget = "{case.budget}"')
    run, row = recurra_command("run", "--state", "state"), as_json_lines(case.stream.head(1)).encode()
    output_of([*run, "--budget", case.budget], folder, folder / "rows.jsonl")
    bare = wait_for([python(), "-c", "pass"])
    waits = [wait_for(run, row), wait_for([*run, "--config", "config.toml"], row)]
    with running_agent(folder) as agent:
        waits.append(wait_for(recurra_command("status", "--state", agent.state)))
    return [case.name, bare, *(cell for wait in waits for cell in (wait, wait / bare))]


def _reports(options: Options, case: Case, folder: Path) -> list[Cell]:
    (folder / "rows.csv").write_text(as_csv(case.stream))
    report = [python(), "-c", "from recurra_host.cli import main; main()", "report"]
    flags = "rows.csv", "--label", "label", "--budget", case.budget
    replay, of_file, of_state = (
        1000 * best_of(options.repeats, timed, output_of, command, folder)
        for command in (recurra_command("replay", *flags), [*report, *flags], [*report, "--state", "state"])
    )
    return [case.name, replay, of_file, of_file / replay, of_state]
