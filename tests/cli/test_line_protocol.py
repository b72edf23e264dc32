import json
import os
import random
import subprocess
import sys

import pytest

from agents import RECURRA, as_lines, base_rows, labelled, recurra, strict_json
from recurra.cli import _arguments, run
from recurra.pipeline.encoding import OutputLines


def test_a_row_is_answered_and_a_label_is_not():
    done = recurra("run", send=[{"id": 17, "co2": 612}, {"id": 17, "label": "empty"}, {"co2": 640, "label": "empty"}])
    first, second = done.answers
    assert first == {"id": 17, "prediction": None, "confidence": 0.0, "concept": None}
    assert list(second) == ["prediction", "confidence", "concept"]
    assert second["prediction"] == "empty"
    assert done.stderr == ""


def test_a_row_is_predicted_before_its_own_label_is_learned():
    draw = random.Random(1)
    rows = [{"a": draw.random(), "label": draw.choice("xy")} for _ in range(1000)]
    answers = recurra("run", send=rows).answers
    assert sum(answer["prediction"] == row["label"] for answer, row in zip(answers, rows, strict=True)) < 580


def test_late_labels_teach_and_an_unknown_id_is_reported():
    pairs = base_rows(600)
    messages = [{"id": f"r{index}", **row} for index, (row, _) in enumerate(pairs[:500])]
    messages += [{"id": f"r{index}", "label": label} for index, (_, label) in enumerate(pairs[:500])]
    done = recurra("run", send=[*messages, {"id": "nobody", "label": "hi"}, *(row for row, _ in pairs[500:])])
    assert (
        sum(answer["prediction"] == pair[1] for answer, pair in zip(done.answers[500:], pairs[500:], strict=True)) > 90
    )
    assert "'nobody'" in done.stderr


@pytest.mark.parametrize("label", [0, False, 1.5, 'Naïve "quote"\n', 10**30])
def test_a_prediction_repeats_its_label_in_spelling_and_type(label):
    prediction = recurra("run", send=[{"a": 1, "label": label}, {"a": 1}]).answers[1]["prediction"]
    assert (prediction, type(prediction)) == (label, type(label))


@pytest.mark.parametrize("with_state", [False, True])
def test_ids_of_every_kind_come_back_and_find_their_rows(with_state, tmp_path):
    ids = [0, -1, 10**30, 1.5, "", "é\n", "17"]
    messages = [*({"id": id, "a": 1} for id in ids), *({"id": id, "label": "x"} for id in [*ids[:-1], 17.0])]
    done = recurra("run", *["--state", tmp_path] * with_state, send=messages)
    assert [answer["id"] for answer in done.answers] == ids
    assert done.stderr == ""


def test_an_id_or_a_label_of_the_wrong_kind_is_rejected():
    done = recurra("run", send=[{"id": [1], "a": 1}, {"id": "x" * 256, "a": 1}, {"a": 1, "label": {"b": 1}}, {"a": 1}])
    assert [answer["prediction"] for answer in done.answers] == [None, None]
    assert all(f"line {number}: " in done.stderr for number in (1, 2, 3))


def test_bad_lines_are_counted_with_reasons_in_flat_memory(tmp_path):
    def run(lines):
        (tmp_path / "in").write_bytes(as_lines(lines))
        program = "import sys; from recurra.cli import main; main(['run']); print(open('/proc/self/status').read())"
        with (tmp_path / "in").open() as stdin:
            done = subprocess.run([sys.executable, "-c", program], stdin=stdin, capture_output=True, text=True)
        answers = [strict_json(line) for line in done.stdout.splitlines() if '"prediction"' in line]
        return answers, done.stderr, int(done.stdout.split("VmHWM:")[1].split()[0])

    good = labelled(base_rows(96))
    bad = [
        b'{"a": 0.3, "b',
        b'{"a": "\xff"}',
        b'{"a": "%b"}' % (b"x" * 50_000_000),
        b'{"a":' * 10_000 + b"1" + b"}" * 10_000,
    ]
    clean_answers, _, clean_peak = run(good)
    answers, log, peak = run([*good[:10], *bad, *good[10:]])
    assert answers == clean_answers
    assert len(answers) == 96
    for number, reason in enumerate(["cut off", "UTF-8", "longer than", "nested"], 11):
        assert any(f"line {number}: " in line and reason in line for line in log.splitlines())
    assert "4 rejected" in log
    assert peak < clean_peak + 6000


def test_a_flood_of_bad_lines_makes_a_short_log():
    log = recurra("run", send=[b"nonsense"] * 5000).stderr
    assert len(log.splitlines()) < 30
    assert "5,000 rejected" in log


def test_each_answer_comes_as_soon_as_no_input_waits():
    with subprocess.Popen([*RECURRA, "run"], stdin=subprocess.PIPE, stdout=subprocess.PIPE, bufsize=0) as process:
        for id in range(3):
            process.stdin.write(as_lines([{"id": id, "a": 1}]))
            assert json.loads(process.stdout.readline())["id"] == id
    assert process.returncode == 0


def test_runs_repeat_exactly_with_or_without_a_state_and_events_share_stdout(tmp_path):
    rows = labelled(base_rows(2000) + base_rows(2000, 1, flipped=True) + base_rows(2000, 2))
    done = recurra("run", send=rows)
    assert done.stdout == recurra("run", "--state", tmp_path, send=rows).stdout
    events = [message for message in done.messages if "event" in message]
    assert "concept_recalled" in [event["event"] for event in events]
    assert len(done.answers) + len(events) == len(done.messages)


def test_ignored_fields_and_the_time_are_never_features():
    pairs = base_rows(200)
    plain = recurra("run", "--time", "t", send=[{"t": "2025-01-01 10:00", **row} for row in labelled(pairs)])
    leaky = [
        {"t": f"2025-01-01 10:{59 * (row['label'] == 'hi'):02}", "leak": row["label"], **row} for row in labelled(pairs)
    ]
    assert recurra("run", "--time", "t", "--ignore", "leak", send=leaky).stdout == plain.stdout


def test_a_label_line_may_carry_a_time_and_a_bad_time_costs_no_row():
    done = recurra(
        "run", "--time", "t", send=[{"id": 1, "t": "soon", "a": 1}, {"id": 1, "t": 1.7e9, "label": "x"}, {"a": 1}]
    )
    assert [answer["prediction"] for answer in done.answers] == [None, "x"]
    assert "'soon' is not a time" in done.stderr


def test_the_plain_agent_imports_none_of_the_device_machinery():
    environment = {**os.environ, "PYTHONPROFILEIMPORTTIME": "1"}
    log = recurra("run", send=[{"a": 1, "label": "x"}], env=environment).stderr
    imported = {line.split("|")[-1].strip() for line in log.splitlines()}
    heavy = {"recurra.config", "recurra.sources", "sqlite3", "psutil", "numpy", "logging", "dataclasses", "shutil"}
    assert "recurra.service.loop" in imported
    assert not imported & heavy


@pytest.mark.parametrize(
    ("flags", "cause"),
    [(["--budget", "lots"], "lots"), (["--learner", "svm"], "svm"), (["--context", "a", "--ignore", "a"], "ignored")],
)
def test_a_wrong_flag_names_its_cause(flags, cause):
    assert cause in recurra("run", *flags, status=1).stderr


def test_any_answer_is_strict_json():
    draw = random.Random(0)
    texts = [
        "".join(chr(draw.choice([draw.randrange(128), draw.randrange(0xD000)])) for _ in range(3)) for _ in range(500)
    ]
    for value in [*texts, None, True, False, 0, -3, 2.5, 10**40]:
        lines, confidence = OutputLines(), draw.random()
        lines.answer("id" if value is None else value, value, confidence, 3)
        lines.event({"event": "x", "evidence": [float("nan"), value]})
        answer, event = map(strict_json, lines.take().decode("ascii").splitlines())
        assert answer["prediction"] == value
        assert answer["confidence"] == pytest.approx(confidence, abs=0.00051)
        assert event["evidence"] == [None, value]


def test_a_text_field_may_be_a_list_of_words_or_their_counts():
    lessons = [{"note": "a leak", "label": "fault"}, {"note": "all quiet", "label": "fine"}] * 30
    rows = [{"note": ["a", "Leak"]}, {"note": {"quiet": 2, "leak": 0}}, {"note": {"leak": 1}}, {"note": ["quiet"]}]
    answers = recurra("run", "--text", "note", send=lessons + rows).answers[-4:]
    assert [answer["prediction"] for answer in answers] == ["fault", "fine", "fault", "fine"]


@pytest.mark.parametrize(
    ("words", "is_plain"),
    [
        *[(words, True) for words in ("", "--state s", "--config c --state s")],
        *[(words, False) for words in ("--state", "--state -h", "--state a --state b", "--state=s x", "--seed 1")],
    ],
)
def test_the_usual_flags_are_read_as_argparse_reads_them(words, is_plain):
    expected = _arguments(run, ["run", *words.split()]) if is_plain else None
    assert run.plain_arguments(words.split()) == expected


def test_the_first_answer_waits_for_nothing_that_it_does_not_need(tmp_path):
    environment = {**os.environ, "PYTHONPROFILEIMPORTTIME": "1"}
    command = [*RECURRA, "run", "--state", tmp_path]
    (tmp_path / "rows").write_text('{"a": 1}\n')
    with (tmp_path / "rows").open() as rows:
        output = subprocess.check_output(command, stdin=rows, stderr=subprocess.STDOUT, env=environment, text=True)
    before, _, after = output.partition('{"prediction"')
    assert "recurra.service.control" in after
    assert "argparse" not in before
