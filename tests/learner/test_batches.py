"""predict_many and learn_many."""

import array

import numpy as np
import pytest

from recurra import Classifier


@pytest.mark.parametrize("dtype", ["f8", "f4", "i8", "i2", "i1", "u1", "u4", "?"])
def test_a_batch_equals_its_rows_as_dicts(dtype):
    numbers = np.random.default_rng(0).integers(-100 if dtype[0] in "fi" else 0, 100, (300, 8)).astype(dtype)
    X, y = np.asfortranarray(numbers)[::-1, ::2], (numbers[::-1, 0] > 20).astype(int)
    batched, single = Classifier(context=("1",)), Classifier(context=("1",))
    for start in range(0, 300, 50):
        rows = [dict(zip("0123", row, strict=True)) for row in X[start : start + 50].astype(float).tolist()]
        assert batched.predict_many(X[start : start + 50]) == [single.predict_one(row) for row in rows]
        batched.learn_many(X[start : start + 50], y[start : start + 50])
        for row, label in zip(rows, y[start : start + 50], strict=True):
            single.learn_one(row, label)
    assert batched.to_bytes() == single.to_bytes()


def test_a_buffer_needs_no_numpy():
    X = memoryview(array.array("d", [0, 0, 9, 9] * 20)).cast("B").cast("d", (40, 2))
    model = Classifier()
    model.learn_many(X, ["low", "high"] * 20)
    assert model.predict_many(X)[:2] == ["low", "high"]


@pytest.mark.parametrize(
    ("X", "y", "cause"),
    [
        ([[1, 2]], [1], "2-D buffer"),
        (np.zeros(3), [1, 2, 3], "2 dimensions"),
        (np.zeros((1, 2), ">f8"), [1], "format"),
        (np.zeros((2, 2)), [1], "2 rows but 1 labels"),
    ],
)
def test_a_bad_batch_is_refused(X, y, cause):
    with pytest.raises((TypeError, ValueError), match=cause):
        Classifier().learn_many(X, y)
