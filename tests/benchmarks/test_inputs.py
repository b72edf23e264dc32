"""The benchmark's generated streams, and that every side of a comparison does the same job on them."""

import json

import pytest

from recurra import Classifier
from recurra_host.benchmarks.generated import Shape, generate, generate_text
from recurra_host.benchmarks.learners import LEARNERS, Recurra, why_missing
from recurra_host.benchmarks.options import Options
from recurra_host.benchmarks.processes import output_of, python, recurra_command
from recurra_host.benchmarks.sections.accuracy import REGIMES, score
from recurra_host.benchmarks.sections.pipes import WAYS
from recurra_host.benchmarks.sections.windows import with_recurra, with_river

CASE = Options().case(Shape(5, 3, rows=300))


def test_a_stream_has_its_shape_and_depends_only_on_the_seed():
    shape = Shape(30, 7, rows=900)
    stream = generate(shape, 1)
    assert (len(stream.rows), len(stream.features()), len(stream.classes())) == (900, 30, 7)
    assert stream == generate(shape, 1) != generate(shape, 2)
    assert generate_text(5, 1) == generate_text(5, 1) != generate_text(5, 2)


def test_its_concepts_come_back():
    model, events = Classifier(), set()
    for row, label in generate(Shape(rows=6000), 0).examples():
        model.learn_one(row, label)
        events |= {event["event"] for event in model.take_events()}
    assert "concept_recalled" in events


@pytest.mark.parametrize("way", WAYS, ids=lambda way: way.name)
def test_every_way_in_gives_the_dict_apis_answers(way, tmp_path):
    model, right = Classifier(), 0
    for row, label in CASE.stream.examples():
        right += model.predict_one(row) == label
        model.learn_one(row, label)
    (file := tmp_path / way.file).write_text(way.write(CASE.stream))
    if way.arguments == ("replay",):
        result = json.loads(output_of(recurra_command("replay", file, "--label", "label", "--json"), tmp_path))
        assert round(result["accuracy"] * result["rows"]) == right
    else:
        lines = map(json.loads, output_of(recurra_command(*way.arguments), tmp_path, file).splitlines())
        answers = [line["prediction"] for line in lines if "prediction" in line]
        assert sum(answer == label for answer, label in zip(answers, CASE.stream.labels, strict=True)) == right


@pytest.mark.parametrize("kind", LEARNERS, ids=lambda kind: kind.name)
def test_a_timed_run_teaches_the_model_and_it_survives_saving(kind, tmp_path):
    if reason := why_missing(kind):
        pytest.skip(reason)
    learner = kind(CASE)
    assert score(learner, REGIMES[0]) > 45
    learner.reset()
    learner.play(0, 100)
    learner.play(100, 250)
    learner.save(str(tmp_path / "model"))
    answers = [learner.predict(row) for row in range(250, 300)]
    assert sum(map(str.__eq__, answers, CASE.stream.labels[250:])) > 22
    learner.reset()
    learner.load(str(tmp_path / "model"))
    assert [learner.predict(row) for row in range(250, 300)] == answers


@pytest.mark.parametrize("kind", LEARNERS, ids=lambda kind: kind.name)
def test_every_learner_reads_the_context_as_a_category(kind):
    if reason := why_missing(kind):
        pytest.skip(reason)
    stream = Options().case(Shape(3, 2, rows=2000)).stream
    rows = [{**row, "place": f"near_{label}"} for row, label in stream.examples()]
    assert score(kind(CASE._replace(stream=stream._replace(rows=rows, context=("place",)))), REGIMES[0]) > 90


def test_the_adapter_passes_on_the_budget():
    assert Recurra(CASE._replace(budget="64KiB")).model.budget == 64 << 10


def test_rivers_windows_are_the_same_as_ours():
    ours, theirs = (slide(CASE.stream.rows, 50, 20) for slide in (with_recurra, with_river))
    assert len(ours) == 5
    assert [channel[:4] for channel in ours] == [pytest.approx(channel, abs=1e-5) for channel in theirs]


def test_the_bare_python_imports_nothing_of_a_development_environment(tmp_path):
    loaded = output_of([python(), "-c", "import sys; print(*sys.modules)"], tmp_path).decode().split()
    assert [name for name in loaded if "editable" in name or name in ("re", "pathlib", "_distutils_hack")] == []
