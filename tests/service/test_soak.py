import re

import pytest

from device import program
from recurra_host.benchmarks import soak
from recurra_host.benchmarks.soak.gauges import Sample, trends


def test_a_tiny_soak_passes_and_counts_its_rows(capsys):
    program("mosquitto")
    soak.main(["--rows", "20000", "--budget", "512KiB"])
    report = capsys.readouterr().out
    total, piped, published = (
        int(re.search(rf"{what} +([\d,]+)\n", report)[1].replace(",", ""))
        for what in ("rows answered", "came by the pipe", "came by MQTT")
    )
    assert total >= 20_000
    assert published > 400
    assert piped > published
    assert report.endswith("the soak passed\n")


def test_a_soak_that_runs_out_of_time_fails():
    program("mosquitto")
    with pytest.raises(TimeoutError, match="the time ran out"):
        soak.main(["--minutes", "0"])


@pytest.mark.parametrize("field", Sample._fields)
def test_growth_after_the_warm_up_is_found(field):
    def grown(samples):
        return [trend.late > trend.limit for trend in trends(samples)]

    flat = Sample(30, 18, 8, 5, 1)
    warming = [flat._replace(**{field: min(step, 20)}) for step in range(100)]
    leaking = [flat._replace(**{field: step}) for step in range(100)]
    assert not any(grown(warming))
    assert grown(leaking) == [name == field for name in Sample._fields]
