from recurra_host.benchmarks.sections.kills import run_trial


def test_no_acknowledged_label_is_lost_to_a_kill(tmp_path):
    trial = run_trial(tmp_path, kills=12)
    assert trial.faults == []
    assert trial.counts["labels acknowledged"] > 0
