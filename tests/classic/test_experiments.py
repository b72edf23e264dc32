import os

import pytest

from recurra_host import experiments
from recurra_host.experiments.results import Panel, as_table


def test_a_lead_is_paired_by_seed():
    panel = Panel("Accuracy", ("a", "b"))
    for a, b in (10, 9), (50, 47):
        panel.add("case", "a", a)
        panel.add("case", "b", b)
    assert [cell.strip() for cell in as_table(panel).splitlines()[2].split("|")[1:-1]] == [
        "case",
        "30.0",
        "28.0",
        "+2.0 ± 2.0",
    ]


@pytest.mark.skipif(not os.path.isdir(os.environ.get("RECURRA_STREAMS", "")), reason="needs the benchmark streams")
def test_an_experiment_gives_a_table_and_a_plot(tmp_path, capsys):
    experiments.main(["h6", "--seeds", "2", "--plot", str(tmp_path / "plot.svg")])
    assert "Lead of adaptive over full" in capsys.readouterr().out
    assert "full lasts 70%" in (tmp_path / "plot.svg").read_text()
