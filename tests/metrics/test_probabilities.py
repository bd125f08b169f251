"""Logits of any size keep their order as probabilities."""

import numpy as np
import pytest
from hypothesis import given, settings
from hypothesis import strategies as st
from scipy.special import logsumexp, softmax
from scipy.stats import rankdata

from cortally.metrics import Predictions
from cortally.metrics.probabilities import from_logits, unsaturated
from cortally.metrics.selection import fair_predictions

pytestmark = pytest.mark.quick


def log_odds(logits):
    columns = range(logits.shape[1])
    return np.column_stack([logits[:, k] - logsumexp(np.delete(logits, k, 1), 1) for k in columns])


def same_order(one, other):
    return np.array_equal(rankdata(one, axis=0), rankdata(other, axis=0))


@settings(max_examples=60, derandomize=True, deadline=None)
@given(
    seed=st.integers(0, 999),
    n_classes=st.integers(2, 5),
    scale=st.sampled_from([1, 30, 1e4]),
    offset=st.sampled_from([0, 60, -60, 2000]),
)
def test_classes_and_labels_keep_their_order_and_their_ties(seed, n_classes, scale, offset):
    logits = scale * np.random.default_rng(seed).normal(size=(50, n_classes))
    logits[:, 0] += offset
    logits[40:] = logits[:10]
    scores, classes = from_logits(logits, "multiclass")
    assert same_order(scores, log_odds(logits))
    assert np.array_equal(scores.argmax(axis=1), classes)
    np.testing.assert_allclose(scores, softmax(logits, axis=1), rtol=0, atol=1e-13)
    assert 0 <= scores.min() <= scores.max() <= 1
    assert same_order(from_logits(logits, "multilabel")[0], logits)


def test_fair_validation_does_not_depend_on_the_size_of_the_logits():
    y_true, people = np.arange(300) % 2, (np.arange(300) // 50).astype(str)
    epochs = np.random.default_rng(0).normal(size=(6, 300)) + 1.5 * y_true

    def auroc(scale):
        scores = (from_logits(np.c_[0 * own, scale * own], "binary")[0] for own in epochs)
        about = np.arange(300), people, people, np.array(["a", "b"]), "binary"
        candidates = [Predictions(y_true, own, *about) for own in scores]
        return fair_predictions(candidates, "auroc").scores()["auroc"]

    assert auroc(3000) == pytest.approx(auroc(1), abs=0.005)


def test_tiny_logits_keep_their_order_and_their_class():
    margins = np.array([-2e-20, 1e-20, 3e-20, 2e-20])
    scores, classes = from_logits(np.column_stack([0 * margins, margins]), "binary")
    assert same_order(scores[:, 1], margins)
    assert classes.tolist() == [0, 1, 1, 1]


def test_a_probability_of_one_is_ordered_by_the_other_classes():
    logits = np.random.default_rng(0).normal(size=(30, 3)) + np.array([40, 0, 0])
    rounded = softmax(logits.astype(np.float32), axis=1)
    assert (rounded[:, 0] == 1).all()
    assert same_order(unsaturated(rounded, "multiclass")[:, 0], log_odds(logits)[:, 0])


@pytest.mark.parametrize(
    "rows", [np.eye(3)[[0, 1, 1, 2]], [[0, 0.5, 0.5], [0, 0.3, 0.7], [1, 0, 0]]]
)
def test_true_ties_stay(rows):
    assert np.array_equal(unsaturated(np.array(rows), "multiclass"), rows)
