"""Recurra, MOA, River and Vowpal Wabbit behind one interface. A library is imported only when it is used."""

import os
import pickle
import tempfile
from abc import ABC, abstractmethod
from collections.abc import Sequence
from time import perf_counter
from typing import Any, ClassVar

from recurra_host.benchmarks.options import Case, Unavailable, need_modules, need_program
from recurra_host.benchmarks.recordings import as_arff


class Learner(ABC):
    """A model and one stream, whose rows are put into the library's own form before any clock starts."""

    name: ClassVar[str]
    module: ClassVar[str]
    reads_text = False
    model: Any

    def __init__(self, case: Case) -> None:
        self.stream, self.budget = case.stream, case.budget
        self.classes = self.stream.classes()
        self.prepare()
        self.reset()

    @classmethod
    def check_installed(cls) -> None:
        need_modules(cls.module)

    def prepare(self) -> None:
        self.inputs: Sequence[Any] = self.stream.rows

    def seconds_to_warm(self) -> float:
        return 0

    @abstractmethod
    def reset(self) -> None:
        """Starts a new model."""

    def predict(self, row: int) -> object:
        return self.model.predict_one(self.inputs[row])

    def learn(self, row: int) -> None:
        self.model.learn_one(self.inputs[row], self.stream.labels[row])

    def play(self, start: int, stop: int) -> float:
        """The seconds to predict and then learn each of these rows."""
        predict, learn = self.model.predict_one, self.model.learn_one
        examples = zip(self.inputs[start:stop], self.stream.labels[start:stop], strict=True)
        began = perf_counter()
        for row, label in examples:
            predict(row)
            learn(row, label)
        return perf_counter() - began

    def save(self, path: str) -> None:
        with open(path, "wb") as file:
            pickle.dump(self.model, file, pickle.HIGHEST_PROTOCOL)

    def load(self, path: str) -> None:
        """Only ever of a file that `save` has just written."""
        with open(path, "rb") as file:
            self.model = pickle.load(file)


class Recurra(Learner):
    name, module, reads_text = "Recurra", "recurra", True
    algorithm = "mrec"

    def reset(self) -> None:
        from recurra import Classifier

        self.model = Classifier(self.budget, self.stream.context, learner=self.algorithm, text=self.stream.text)

    def predict(self, row: int) -> object:
        return self.model.predict_one(self.inputs[row], row)

    def learn(self, row: int) -> None:
        self.model.learn_late(row, self.stream.labels[row])

    def save(self, path: str) -> None:
        with open(path, "wb") as file:
            file.write(self.model.to_bytes())

    def load(self, path: str) -> None:
        with open(path, "rb") as file:
            self.model = self.model.from_bytes(file.read())


class RiverForest(Learner):
    name, module = "River forest", "river"

    def reset(self) -> None:
        from river.forest import ARFClassifier

        self.model = ARFClassifier(n_models=10, seed=1, nominal_attributes=list(self.stream.context) or None)


class RiverTree(Learner):
    name, module = "River tree", "river"

    def reset(self) -> None:
        from river.tree import HoeffdingTreeClassifier

        self.model = HoeffdingTreeClassifier(nominal_attributes=list(self.stream.context) or None)


class Wabbit(Learner):
    """It gets lines of its own text format, and so splits a text's words itself, as Recurra does."""

    name, module, reads_text = "VW", "vowpalwabbit", True

    def prepare(self) -> None:
        short = {name: f"f{index}" for index, name in enumerate(self.stream.features())}

        def feature(name: str, value: float | str) -> str:
            if name in self.stream.text:
                return str(value)
            return f"{short[name]}={value}" if isinstance(value, str) else f"{short[name]}:{value}"

        # A zero is the same to it as no feature, and quicker left out.
        self.inputs = ["| " + " ".join(feature(*item) for item in row.items() if item[1]) for row in self.stream.rows]
        numbers = (self.classes.index(label) + 1 for label in self.stream.labels)
        self._labelled = [f"{number} {line}" for number, line in zip(numbers, self.inputs, strict=True)]

    def reset(self) -> None:
        self._open("--oaa", str(len(self.classes)))

    def _open(self, *arguments: str) -> None:
        from vowpalwabbit import Workspace

        self.model = Workspace(arg_list=[*arguments, "--quiet"])

    def predict(self, row: int) -> object:
        return self.classes[self.model.predict(self.inputs[row]) - 1]

    def learn(self, row: int) -> None:
        self.model.learn(self._labelled[row])

    def play(self, start: int, stop: int) -> float:
        predict, learn = self.model.predict, self.model.learn
        examples = zip(self.inputs[start:stop], self._labelled[start:stop], strict=True)
        began = perf_counter()
        for line, labelled in examples:
            predict(line)
            learn(labelled)
        return perf_counter() - began

    def save(self, path: str) -> None:
        self.model.save(path)

    def load(self, path: str) -> None:
        self._open("--initial_regressor", path)


class MoaForest(Learner):
    """Its timed loop runs in Java, on rows that are already in Java's memory."""

    name, module = "MOA", "capymoa"
    algorithm = "AdaptiveRandomForestClassifier"
    settings: ClassVar[dict[str, float]] = {"ensemble_size": 10}
    _warmed: ClassVar[set[str]] = set()

    @classmethod
    def check_installed(cls) -> None:
        super().check_installed()
        if not os.environ.get("JAVA_HOME"):
            need_program("java")

    def prepare(self) -> None:
        from capymoa.stream import ARFFStream

        with tempfile.NamedTemporaryFile("w", suffix=".arff") as file:
            print(as_arff(self.stream), file=file, end="", flush=True)
            source = ARFFStream(file.name)
            self._schema, reader = source.get_schema(), source.get_moa_stream()
            self._instances = _java("com.yahoo.labs.samoa.instances.Instances")(reader.getHeader(), 0)
            while reader.hasMoreInstances():
                self._instances.add(reader.nextInstance().getData())

    def seconds_to_warm(self) -> float:
        """For the JIT compiler, which has most to do the first time."""
        seconds = 0.3 if self.algorithm in self._warmed else 4
        self._warmed.add(self.algorithm)
        return seconds

    def reset(self) -> None:
        from capymoa import classifier

        self.model = getattr(classifier, self.algorithm)(self._schema, **self.settings).moa_learner

    def predict(self, row: int) -> object:
        votes = self.model.getVotesForInstance(self._instances.get(row))
        return self.classes[_java("moa.core.Utils").maxIndex(votes)]

    def learn(self, row: int) -> None:
        self.model.trainOnInstance(self._instances.get(row))

    def play(self, start: int, stop: int) -> float:
        from capymoa.evaluation import ClassificationEvaluator

        rows = _java("moa.streams.CachedInstancesStream")(type(self._instances)(self._instances, start, stop - start))
        evaluator = ClassificationEvaluator(self._schema).moa_basic_evaluator
        evaluate = _java("moa.evaluation.EfficientEvaluationLoops").PrequentialEvaluation
        began = perf_counter()
        evaluate(rows, self.model, evaluator, None, -1, stop - start, False, False)
        return perf_counter() - began

    def save(self, path: str) -> None:
        _java("moa.core.SerializeUtils").writeToFile(_java("java.io.File")(path), self.model)

    def load(self, path: str) -> None:
        self.model = _java("moa.core.SerializeUtils").readFromFile(_java("java.io.File")(path))


RIVALS: list[type[Learner]] = [MoaForest, RiverForest, RiverTree, Wabbit]
LEARNERS: list[type[Learner]] = [Recurra, *RIVALS]


def why_missing(learner: type[Learner]) -> str:
    try:
        learner.check_installed()
    except Unavailable as reason:
        return f"{learner.name} is skipped: {reason}."
    return ""


def start(learner: type[Learner], case: Case) -> Learner | None:
    """None if it is not installed, or cannot read these rows."""
    return None if why_missing(learner) or (case.stream.text and not learner.reads_text) else learner(case)


def _java(name: str) -> Any:
    from jpype import JClass

    return JClass(name)
