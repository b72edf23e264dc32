import csv
import json
import re

import pytest

from agents import Running, base_rows, labelled, recurra
from browsing import DESKTOP, MARKUP, PHONE, browser_page, fits_its_width
from recurra.core.learners.options import LEARNERS
from recurra.support.display import percent
from recurra_host import compare, report


@pytest.fixture
def recording(tmp_path, monkeypatch):
    """Base, flipped, base; with markup for a feature, a class and a context."""
    monkeypatch.chdir(tmp_path)
    with open("log.csv", "w", newline="") as file:
        writer = csv.writer(file)
        writer.writerow([MARKUP, "noise", "place", "truth"])
        for seed, place in enumerate(["lab", MARKUP, "lab"]):
            for row, label in base_rows(500, seed, flipped=seed == 1):
                writer.writerow([row["a"], row["b"], place, MARKUP if label == "hi" else label])
    return ["log.csv", "--label", "truth", "--context", "place"]


@pytest.fixture
def findings(monkeypatch):
    """What each report was drawn from."""
    drawn, render = [], report.render
    monkeypatch.setattr(report, "render", lambda found: drawn.append(found) or render(found))
    return drawn


def test_a_replay_s_report_agrees_with_replay_and_stands_alone(tmp_path, recording, findings):
    report.main(recording)
    [found], [result] = findings, recurra("replay", *recording, "--json").messages
    assert sum(count for truth, guess, count in found.confusion if truth == guess) / 1500 == result["accuracy"]
    assert sum(count for *_, count in found.confusion) == 1500
    assert sum(shares[0] for _, shares in found.accuracy) / len(found.accuracy) == pytest.approx(
        result["accuracy"], 0.02
    )
    assert found.influence[MARKUP] > 5 * found.influence["noise"]
    assert found.samples[len(found.samples) // 2].context == {"place": MARKUP}
    requests = []
    with browser_page(DESKTOP) as page:
        page.on("request", requests.append)
        page.goto((tmp_path / "report.html").as_uri())
        text = page.locator("body").text_content()
        assert percent(result["accuracy"]) in text
        assert percent(result["baselines"]["majority"]) in text
        assert page.get_by_role("columnheader", name=MARKUP).count() == 1
        assert [page.locator(name).count() for name in ("svg", "img", "script")] == [3, 0, 0]
        page.set_viewport_size(PHONE)
        assert fits_its_width(page)
    assert len(requests) == 1


def test_a_device_s_report_while_it_runs_and_after(tmp_path, findings):
    state, config, output = tmp_path / "state", tmp_path / "phone.toml", tmp_path / "out.html"
    config.write_text('[strategy]\nfixed = "saver"')
    with Running(state, "--config", config) as agent:
        report.main([str(state), "-o", str(output)])
        assert "Nothing over time yet" in output.read_text()
        for seed in range(3):
            agent.predict(labelled(base_rows(250, seed)))
        report.main(["--state", str(state), "-o", str(output)])
        accuracy = agent.status()["recent"]["accuracy"]
        agent.stop()
    report.main([str(state), "-o", str(output)])
    _, running, stopped = findings
    assert running.scores["accuracy"] == stopped.scores["accuracy"] == stopped.accuracy[-1][1][0] == accuracy
    assert len(stopped.samples) >= len(running.samples) >= 3
    assert stopped.samples[-1].strategy == "saver"
    assert next(iter(stopped.influence)) == "a"


@pytest.mark.parametrize(
    "rows", ["1,x\n", "".join(f"{n % 7},c{n % 30}\n" for n in range(90))], ids=["one row", "30 classes"]
)
def test_odd_recordings_get_a_report(tmp_path, rows):
    (tmp_path / "odd.csv").write_text(f"a,y\n{rows}")
    report.main([str(tmp_path / "odd.csv"), "--label", "y", "-o", str(tmp_path / "r.html")])
    cells = re.findall(r'<td style="background[^>]*>(\d+)<', (tmp_path / "r.html").read_text())
    assert sum(map(int, cells)) == rows.count("\n")


def test_it_overwrites_only_a_report(recording):
    with pytest.raises(ValueError, match="not a report"):
        report.main([*recording, "-o", "log.csv"])


def test_compare_ranks_every_learner_and_budget_as_replay_scores_them(recording, capsys):
    flags = [*recording, "--label-share", "20%"]
    compare.main([*flags, "--budgets", "128KiB", "--json"])
    ranking = json.loads(capsys.readouterr().out)
    scores = {(each["learner"], each["budget"]): each["accuracy"] for each in ranking}
    assert scores.keys() == {("mrec", 128 << 10), *((learner, 2 << 20) for learner in LEARNERS)}
    assert list(scores.values()) == sorted(scores.values(), reverse=True)
    [result] = recurra("replay", *flags, "--budget", "128KiB", "--json").messages
    assert scores["mrec", 128 << 10] == result["accuracy"]
