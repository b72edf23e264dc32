import pytest

from recurra.config.agent import DecisionConfig
from recurra.outputs.decision import Decision


def decider(**keys):
    decision = Decision(DecisionConfig(**keys))

    def decide(now=0, **probabilities):
        best = max(probabilities, key=probabilities.get, default=None)
        return decision.decide(best, probabilities.get(best, 0.0), lambda: probabilities, now)

    return decide


def test_by_default_the_prediction_passes_unchanged():
    assert decider()(a=0.51, b=0.49) == ("a", 0.51)


def test_below_the_least_confidence_the_answer_is_unknown():
    decide = decider(min_confidence=0.7)
    assert [decide(a=0.7, b=0.3), decide(a=0.69, b=0.31), decide()] == [("a", 0.7), (None, 0.69), (None, 0)]


def test_a_cost_favours_a_rare_fault_and_its_confidence_stays_honest():
    decide = decider(costs={" FAULT": 10}, min_confidence=0.6)
    assert decide(ok=0.8, fault=0.2) == ("fault", 0.2)
    assert decide(ok=0.9, fault=0.1)[0] is None
    assert decide(ok=0.99, fault=0.01) == ("ok", 0.99)
    assert decide() == (None, 0)


@pytest.mark.parametrize(
    ("predictions", "answers"),
    [
        ("aabbabbaa", "aaaaaaaaa"),
        ("abbbbbabb", "aaaabbbbb"),
        ("abcbcbcbc", "aaaaccccc"),  # A state that is never predicted again must not last for ever.
        ("abbbcbbbb", "aaaaabbbb"),
    ],
)
def test_debouncing(predictions, answers):
    decide = decider(debounce="3s")
    assert decide() == (None, 0)
    assert "".join(decide(now, **{label: 1.0})[0] for now, label in enumerate(predictions)) == answers
