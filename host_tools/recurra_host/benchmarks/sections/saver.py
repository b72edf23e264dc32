"""What the saver strategy costs in accuracy, and saves in time, with every label."""

from collections.abc import Iterator

from recurra_host.benchmarks.options import Options
from recurra_host.benchmarks.results import Cell, Measure, Table
from recurra_host.benchmarks.sections.corrections import taught
from recurra_host.benchmarks.timing import best_of, timed

STRATEGIES = "full", "saver"
CHANGE = Measure("Points that saver changes", "Change", is_lead=True)
TIME = Measure("Saver's time over full's", "Time", target=1 / 3, is_cost=True)


def measure(options: Options) -> Iterator[Table]:
    rows: list[list[Cell]] = []
    full_total = saver_total = lost = 0.0
    for name, stream, _ in options.real_or_generated("sensor"):
        full, saver = (taught(stream, _always, strategy) for strategy in STRATEGIES)
        slow, quick = (best_of(options.repeats, timed, taught, stream, _always, strategy) for strategy in STRATEGIES)
        rows.append([name, full, saver, saver - full, quick / slow])
        full_total, saver_total, lost = full_total + slow, saver_total + quick, lost + full - saver
    if rows:
        note = (
            f"Saver loses {lost / len(rows):.2f} points, and takes {saver_total / full_total:.2f} of the time in all."
        )
        yield Table("The saver strategy", ["Stream", "Full %", "Saver %", CHANGE, TIME], rows, note)


def _always(hit: bool) -> bool:
    return True
