"""A user's estimator is scored by what scikit-learn itself says that it predicts."""

import numpy as np
import pytest
from mne.decoding import Vectorizer
from sklearn import metrics
from sklearn.base import BaseEstimator, ClassifierMixin, clone
from sklearn.discriminant_analysis import LinearDiscriminantAnalysis
from sklearn.dummy import DummyClassifier
from sklearn.linear_model import LogisticRegression, RidgeClassifier
from sklearn.model_selection import FixedThresholdClassifier, GridSearchCV
from sklearn.multioutput import MultiOutputClassifier
from sklearn.neighbors import KNeighborsClassifier
from sklearn.pipeline import make_pipeline
from sklearn.preprocessing import FunctionTransformer, StandardScaler
from sklearn.svm import SVC

import cortally
from cortally.base.errors import InputError, TrainingError
from cortally.catalog import ModelSetup, Preprocessing
from cortally.metrics import own
from cortally.metrics.leave_out import leave_out
from cortally.metrics.selection import fair_predictions
from cortally.mlproject.models import fit_model
from tests.planted import changed, planted, predicted


def simulated(n_classes, strength=0.25):
    windows, rng = planted("multiclass", n_times=8), np.random.default_rng(1)
    targets = rng.integers(n_classes, size=400)
    samples = rng.normal(size=windows.samples.shape)
    samples[np.arange(400), targets] += strength
    names = tuple("abcde"[:n_classes])
    return changed(windows, samples=samples.astype(np.float32), targets=targets, classes=names)


def scored(head, windows):
    """Return cortally's test predictions, the estimator as fitted apart, and the test samples."""
    estimator = make_pipeline(Vectorizer(), head)
    setup = ModelSetup(cortally.define_model(estimator), {}, Preprocessing(), None)
    samples, split = windows.samples.astype(float), windows.split
    peer = clone(estimator).fit(samples[split.refit], windows.targets[split.refit].astype(int))
    return fit_model(setup, windows, 33, lambda *_: None).test, peer, samples[split.test]


def pairwise():
    return SVC(kernel="linear", decision_function_shape="ovo")


class Wrapped(ClassifierMixin, BaseEstimator):
    def fit(self, features, targets):
        self.inner_ = pairwise().fit(features, targets)
        self.classes_ = self.inner_.classes_
        return self

    def predict(self, features):
        return self.inner_.predict(features)

    def decision_function(self, features):
        return self.inner_.decision_function(features)


class Reversed(LogisticRegression):
    def fit(self, features, targets):
        super().fit(features, -targets)
        self.classes_ = -self.classes_
        return self


class OnlyPredicts(BaseEstimator):
    def __init__(self, fault=None):
        self.fault = fault

    def fit(self, features, targets):
        self.inner_ = RidgeClassifier().fit(features, targets)
        return self

    def predict(self, features):
        if self.fault == "random":
            return np.random.default_rng().integers(3, size=len(features))
        return self.inner_.predict(features) + 0.5 * (self.fault == "fractions")


@pytest.mark.filterwarnings("ignore::FutureWarning")
@pytest.mark.parametrize(
    ("head", "n_classes"),
    [
        (pairwise(), 2),
        (pairwise(), 3),
        (pairwise(), 5),
        (SVC(kernel="linear"), 4),
        (GridSearchCV(make_pipeline(StandardScaler(), pairwise()), {"svc__C": [0.1, 1]}), 3),
        (Wrapped(), 3),
        (SVC(probability=True, random_state=0), 3),
        (FixedThresholdClassifier(LogisticRegression(), threshold=0.8), 2),
        (Reversed(), 3),
        (OnlyPredicts(), 3),
        (make_pipeline(StandardScaler(copy=False), LogisticRegression()), 3),
    ],
)
def test_the_class_is_what_predict_gives(head, n_classes):
    found, peer, samples = scored(head, simulated(n_classes))
    y_true, y_pred = found.y_true, peer.predict(samples)
    assert np.array_equal(found.predicted, y_pred)
    assert np.array_equal(found.confusion(), metrics.confusion_matrix(y_true, y_pred))
    assert found.scores()["bal_acc"] == pytest.approx(
        metrics.balanced_accuracy_score(y_true, y_pred)
    )
    assert found.scores()["auroc"] > 0.5
    assert own.apply(metrics.accuracy_score, "labels", found) == np.mean(y_true == y_pred)
    for metric, score in [
        ("acc", metrics.accuracy_score),
        ("bal_acc", metrics.balanced_accuracy_score),
    ]:
        rest = found.subject != "s8"
        without = leave_out(found, metric).units["subjects"]["s8"].score
        assert without == pytest.approx(score(y_true[rest], y_pred[rest]))


@pytest.mark.parametrize(("head", "n_classes"), [(pairwise(), 3), (pairwise(), 5), (Wrapped(), 3)])
def test_margins_of_pairs_score_as_those_of_classes(head, n_classes):
    windows = simulated(n_classes)
    expected = scored(SVC(kernel="linear"), windows)[0].y_score
    np.testing.assert_allclose(scored(head, windows)[0].y_score, expected)


@pytest.mark.parametrize(
    "head",
    [
        MultiOutputClassifier(SVC()),
        MultiOutputClassifier(FixedThresholdClassifier(LogisticRegression(), threshold=0.9)),
        KNeighborsClassifier(),
        RidgeClassifier(),
    ],
)
def test_the_labels_are_what_predict_gives(head):
    found, peer, samples = scored(head, planted("multilabel", n_times=2))
    expected = metrics.f1_score(found.y_true, peer.predict(samples), average="macro")
    assert found.scores()["f1_score_macro"] == pytest.approx(expected)


def test_saturated_probabilities_are_ordered_by_the_margins():
    windows = simulated(2, strength=12)
    targets = windows.targets.copy()
    targets[320::3] = 1 - targets[320::3]
    found, peer, samples = scored(LinearDiscriminantAnalysis(), changed(windows, targets=targets))
    assert len(np.unique(peer.predict_proba(samples)[:, 1])) < 50
    expected = metrics.roc_auc_score(found.y_true, peer.decision_function(samples))
    assert found.scores()["auroc"] == pytest.approx(expected)


@pytest.mark.parametrize(
    ("fault", "error", "message"),
    [
        ("random", InputError, "other predictions each time"),
        ("fractions", TrainingError, "numbers 0 to 2"),
    ],
)
def test_answers_that_cannot_be_scored_are_refused(fault, error, message):
    with pytest.raises(error, match=message):
        scored(OnlyPredicts(fault), simulated(3))


def test_a_seeded_guesser_is_scored():
    found, peer, samples = scored(DummyClassifier(strategy="uniform", random_state=0), simulated(3))
    assert np.array_equal(found.predicted, peer.predict(samples))


def test_a_transductive_estimator_gets_the_whole_test_part(monkeypatch):
    monkeypatch.setattr("cortally.metrics.arrays._VALUES_AT_ONCE", 100)
    centred = FunctionTransformer(lambda features: features - features.mean(axis=0))
    found, peer, samples = scored(make_pipeline(centred, LogisticRegression()), simulated(3))
    np.testing.assert_allclose(found.y_score, peer.predict_proba(samples), atol=1e-9)


def test_votes_and_the_choice_among_trials_follow_predict():
    y_true, people = np.arange(60) // 10 % 2, (np.arange(60) // 10).astype(str)
    contrary = predicted("binary", y_true, 0.8 - 0.6 * np.eye(2)[y_true], subject=people)
    right = contrary.answering(contrary.y_score, y_true)
    assert (contrary.scores()["subject/acc"], right.scores()["subject/acc"]) == (0, 1)
    for candidates in ([contrary, right], [right, contrary]):
        assert fair_predictions(candidates, "bal_acc").scores()["bal_acc"] == 1
