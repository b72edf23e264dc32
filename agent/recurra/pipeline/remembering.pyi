from collections.abc import Callable
from typing import Any

from recurra import Classifier
from recurra.pipeline.backlog import Backlog
from recurra.pipeline.flow import Pipeline
from recurra.pipeline.scores import Scoreboard
from recurra.pipeline.settings import Settings
from recurra.store.entries import Entry
from recurra.store.history import History

SCORED_LABELS: int

class RememberingPipeline(Pipeline):
    history: History
    scores: Scoreboard
    backlog: Backlog
    frozen: bool
    postponing: bool
    on_unlabelled_row: Callable[[dict[str, Any], Any, Any], None] | None
    last_prediction: Any
    last_confidence: float
    last_values: dict[str, Any]
    def __init__(self, model: Classifier, settings: Settings, history: History) -> None: ...
    def newest_row(self, keep: bool) -> Entry | None: ...
    def teach(self, values: dict[str, Any], label: Any, row: int) -> None: ...
    def learn_postponed(self) -> None: ...
    def repeat(self, entry: Entry) -> None: ...
