import pytest
from river import checks, datasets, evaluate, metrics, preprocessing

from recurra.river import Classifier


@pytest.mark.parametrize("learner", ["mrec", "tree"])
def test_it_passes_rivers_checks(learner):
    model = Classifier(learner=learner)
    assert not model._unit_test_skips()
    checks.check_estimator(model)


def test_it_works_in_a_pipeline_and_with_delayed_labels():
    pipeline = preprocessing.StandardScaler() | Classifier()
    assert evaluate.progressive_val_score(datasets.Phishing(), pipeline, metrics.Accuracy()).get() > 0.87
    assert evaluate.progressive_val_score(datasets.Phishing(), Classifier(), metrics.ROCAUC(), delay=20).get() > 0.9
