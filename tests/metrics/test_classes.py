import numpy as np
import pytest
from hypothesis import given
from hypothesis import strategies as st
from scipy.stats import hypergeom
from sklearn import metrics

from cortally.metrics import chance_bound, metric_info, multiclass_scores
from cortally.metrics.classification import curve_areas
from tests.planted import predicted

pytestmark = pytest.mark.quick


@given(st.integers(0, 1000), st.integers(3, 6))
def test_scores_equal_scikit_learns(seed, n_classes):
    rng = np.random.default_rng(seed)
    y = np.append(np.arange(n_classes), rng.integers(n_classes, size=40))
    p = rng.dirichlet(np.ones(n_classes), len(y))
    assert multiclass_scores(y, p) == pytest.approx(
        {
            "bal_acc": metrics.balanced_accuracy_score(y, p.argmax(1)),
            "acc": metrics.accuracy_score(y, p.argmax(1)),
            "f1_score_micro": metrics.f1_score(y, p.argmax(1), average="micro"),
            "f1_score_macro": metrics.f1_score(y, p.argmax(1), average="macro"),
            "auroc": metrics.roc_auc_score(y, p, multi_class="ovr"),
            "auprc": metrics.average_precision_score(np.eye(n_classes)[y], p),
        }
    )


def test_a_class_that_is_only_predicted_counts_as_recall_0():
    assert multiclass_scores(np.array([0, 0, 1, 1]), np.eye(4)[[0, 2, 1, 1]])["bal_acc"] == 0.5


def test_the_chance_bound_is_that_of_fishers_exact_test():
    hits = hypergeom.ppf(0.95, 180, 90, 90)
    y = np.arange(180) % 2
    assert chance_bound(y, np.eye(2)[y]) == pytest.approx(hits / 90, abs=1 / 89)
    assert chance_bound(y, np.eye(2)[0 * y]) == 0.5


def test_windows_of_one_recording_are_not_independent_evidence():
    recordings = np.arange(120) // 15
    y = recordings % 2
    # Of the 70 ways to label 8 recordings, 1 scores 1, and 16 score 0.75.
    assert chance_bound(y, np.eye(2)[y], recordings) == 0.75
    assert chance_bound(y, np.eye(2)[y]) < 0.6


def test_direction_comes_from_the_name():
    for name in ("test/bal_acc", "Multilabel_F1_Score", "val_acc", "top5_acc_subject-agg", "r2"):
        assert metric_info(name).higher_is_better
    for name in ("RMSE", "test/loss", "val_loss", "bmae", "Log Loss"):
        assert not metric_info(name).higher_is_better
    assert metric_info("wobble") is None


@given(st.integers(0, 1000), st.integers(2, 5))
def test_multilabel_scores_equal_scikit_learns(seed, n_labels):
    rng = np.random.default_rng(seed)
    y, p = rng.random((30, n_labels)) < 0.3, rng.integers(5, size=(30, n_labels)) / 4
    y[:, 0], p[:, 0] = False, 0.5  # Never true and never predicted: F1 0.
    predictions = predicted("multilabel", y, p)
    assert predictions.scores() == pytest.approx(
        {
            "f1_score_macro": metrics.f1_score(y, p > 0.5, average="macro", zero_division=0),
            "f1_score_micro": metrics.f1_score(y, p > 0.5, average="micro"),
            "acc": metrics.accuracy_score(y.ravel(), p.ravel() > 0.5),
            "exact_match": metrics.accuracy_score(y, p > 0.5),
            "hamming": metrics.hamming_loss(y, p > 0.5),
        }
    )
    assert np.array_equal(predictions.confusion(), metrics.multilabel_confusion_matrix(y, p > 0.5))


def test_recordings_and_people_vote():
    # Person a has two recordings. Votes count the class scored highest, not its probability.
    recordings = np.repeat(["a1", "a2", "b", "c", "d"], [3, 1, 3, 3, 3])
    y = np.repeat([1, 1, 1, 0, 0], [3, 1, 3, 3, 3])
    p = np.array([0.6, 0.6, 0, 0.6, 0.4, 0.4, 1, 0.1, 0.1, 0.1, 0.1, 0.2, 0.3])
    predictions = predicted(
        "binary",
        y,
        np.c_[1 - p, p],
        recording=recordings,
        subject=recordings.astype("U1"),
        positive=1,
    )
    scores = predictions.scores()
    assert (scores["sensitivity"], scores["specificity"]) == (4 / 7, 1)
    assert (scores["full/acc"], scores["full/bal_acc"]) == pytest.approx((4 / 5, 5 / 6))
    assert [scores[f"subject/{name}"] for name in ("sensitivity", "specificity")] == [1 / 2, 1]
    assert (scores["subject/bal_acc"], scores["subject/auroc"]) == (3 / 4, 1)
    people = predictions.by_subject()
    assert (people["subject"], people["y_true"]) == (list("abcd"), [1, 1, 0, 0])
    assert [share for _, share in people["y_score"]] == pytest.approx([3 / 4, 1 / 3, 0, 0])
    assert people["classes"]["0"] == {"sensitivity": 1, "specificity": 1 / 2}


def test_a_person_with_several_labels_has_no_vote():
    names = np.array(list("aabb"))
    predictions = predicted("binary", np.array([0, 1, 1, 1]), np.eye(2)[[0] * 4], subject=names)
    assert not [name for name in predictions.scores() if "/" in name]
    assert predictions.by_subject() is None


@pytest.mark.parametrize("seed", range(5))
def test_areas_with_many_ties_are_scikit_learns(seed):
    rng = np.random.default_rng(seed)
    positive, score = rng.permutation(30) < 1 + 5 * seed, rng.integers(1 + seed, size=30) / 7
    expected = [
        f(positive, score) for f in (metrics.roc_auc_score, metrics.average_precision_score)
    ]
    assert curve_areas(positive, score) == pytest.approx(expected)
