"""What `recurra status` shows."""

import os
from typing import Any

from recurra.service.agent import Agent


def status_of(agent: Agent) -> dict[str, Any]:
    """`rows` and `labels.learned` count over restarts; rejections and the other label counts, since the start."""
    pipeline, history, now = agent.pipeline, agent.history, agent.clock.now()
    model, counts, session = pipeline.model, pipeline.label_counts, agent.labels.session
    prediction, confidence, concept = pipeline.last_prediction, pipeline.last_confidence, model.concept
    concepts = {each["id"]: each["name"] for each in model.concepts()}
    given, taught = agent.journal.totals()
    waiting = sum(batch.last - batch.first + 1 for batch in agent.journal.batches_after(agent.labels.learned))
    return {
        "state": agent.folder.path,
        "pid": os.getpid(),
        "uptime": now - agent.started,
        "rows": model.rows,
        "rejected": pipeline.rejected,
        "left_out": pipeline.screen.left_out,
        "prediction": prediction,
        "confidence": confidence,
        "concept": concept,
        "concept_name": concepts.get(concept),
        "concepts": len(concepts),
        "classes": model.classes,
        "frozen": pipeline.frozen,
        "labels": {
            "learned": model.labels,
            **{outcome: counts[outcome] for outcome in ("matched", "expired", "repeated", "frozen")},
            "waiting": waiting + len(pipeline.backlog),
            "given": given,
            "given_rows": taught,
            "session": session and session.value,
        },
        "recent": pipeline.scores.summary(),
        "strategy": {"strategy": "full", "memory_pressure": False, "reason": "fixed, as there is no config"},
        "memory": {"used": model.memory_used, "budget": model.budget},
        "history": {"size": history.size, "max_size": history.max_size, "thinned": history.thinned},
        "save": {"seconds_ago": None if agent.saved_at is None else now - agent.saved_at, "error": agent.save_error},
    }
