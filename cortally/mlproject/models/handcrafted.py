"""Classical baselines: NeuralBench's Riemannian and spectral ones, and Hudgins' for EMG."""

from inspect import signature
from typing import Any, Self

import numpy as np
from pyriemann.estimation import Covariances, Shrinkage, XdawnCovariances
from pyriemann.tangentspace import TangentSpace
from scipy.special import softmax
from sklearn.base import BaseEstimator, TransformerMixin
from sklearn.discriminant_analysis import LinearDiscriminantAnalysis
from sklearn.linear_model import LogisticRegression, LogisticRegressionCV, RidgeCV
from sklearn.pipeline import make_pipeline
from sklearn.preprocessing import FunctionTransformer, StandardScaler
from threadpoolctl import threadpool_limits

from cortally.base.errors import TrainingError
from cortally.catalog.labels import ONE_CLASS, Objective
from cortally.metrics.arrays import decisions
from cortally.mlproject.models.cospectra import log_cospectra
from cortally.mlproject.models.heads import PerLabel, fit_classifier

_FLAT_VARIANCE = 1e-8
# Rounding to float32 leaves about 1e-15 of the variance in a direction that has no signal.
_NULL_VARIANCE = 1e-12
_PENALTIES = np.logspace(-3, 3, 7)


class Handcrafted(BaseEstimator):
    """One of the pipelines, for windows sampled at ``sfreq`` Hz."""

    def __init__(
        self, pipeline: str = "cov_ts_lr", sfreq: float = 120.0, objective: Objective = "multiclass"
    ) -> None:
        self.pipeline = pipeline
        self.sfreq = sfreq
        self.objective = objective

    # On matrices this small, the thread pools of NumPy and SciPy only get in each other's way.
    @threadpool_limits.wrap(limits=1)
    def fit(self, windows: np.ndarray, targets: np.ndarray) -> Self:
        """Fit on the windows that are not flat."""
        variances = _variances(windows)
        # Unscaled volts and tesla have a tiny variance throughout, and are not flat for that.
        self.flat_ = _FLAT_VARIANCE * min(1.0, float(np.median(variances)))
        usable = variances > self.flat_
        if not usable.all():
            windows, targets = windows[usable], targets[usable]
        rarest, enough = None, len(windows) > 1
        if self.objective in ONE_CLASS:
            self.classes_, counts = np.unique(targets, return_counts=True)
            enough = len(counts) > 1
            rarest = self.classes_[counts.argmin()] if enough else None
        if not enough:
            raise TrainingError(
                "The handcrafted pipeline needs two windows that are not flat, of different "
                "classes if there are classes. Add recordings."
            )
        self.head_ = self._fit_head(self._fit_features(windows, targets, rarest), targets)
        return self

    def predict_proba(self, windows: np.ndarray) -> np.ndarray:
        """Return the probabilities of the classes or labels."""
        if self._has_ridge:
            return softmax(self.head_.predict(self._features(windows)), axis=1)
        return self.head_.predict_proba(self._features(windows))

    def predict(self, windows: np.ndarray) -> np.ndarray:
        """Return each window's class, labels or numbers."""
        if self.objective in ONE_CLASS:
            return self.classes_[self.predict_proba(windows).argmax(axis=1)]
        if self._has_ridge:
            return self.head_.predict(self._features(windows))
        return decisions(self.predict_proba(windows))

    @property
    def _has_ridge(self) -> bool:
        return self.pipeline.endswith("_ridge")

    def _features(self, windows: np.ndarray) -> np.ndarray:
        """Features that do not exist, as of a flat window, are 0."""
        usable = _variances(windows) > self.flat_
        features = np.zeros((len(windows), self.features_[-1].n_features_in_))
        if usable.any():
            features[usable] = self.features_.transform(windows[usable])
        return np.nan_to_num(features, nan=0, posinf=0, neginf=0)

    def _fit_head(self, features: np.ndarray, targets: np.ndarray) -> Any:
        if self._has_ridge:
            if self.objective in ONE_CLASS:
                targets = (targets[:, None] == self.classes_).astype(float)
            return RidgeCV(alphas=_PENALTIES).fit(features, targets)
        if self.objective == "multilabel":
            return PerLabel(self._classifier(2)).fit(features, targets)
        counts = np.unique(targets, return_counts=True)[1]
        if counts.min() == 1:  # One window can neither be cross-validated nor have a covariance.
            return LogisticRegression(class_weight="balanced", max_iter=1000).fit(features, targets)
        return fit_classifier(self._classifier(len(counts)), features, targets)

    def _classifier(self, n_classes: int) -> Any:
        if self.pipeline == "hudgins_lda":
            equal = np.full(n_classes, 1 / n_classes)
            return LinearDiscriminantAnalysis(solver="lsqr", shrinkage="auto", priors=equal)
        return LogisticRegressionCV(
            cv=5,
            class_weight="balanced",
            scoring="accuracy",
            max_iter=1000,
            l1_ratios=(0,),
            **_grid_of_penalties(),
        )

    def _fit_features(self, windows: np.ndarray, targets: np.ndarray, rarest: Any) -> np.ndarray:
        for metric in ("riemann", "logeuclid", "euclid"):
            self.features_ = make_pipeline(*self._steps(metric, rarest), StandardScaler())
            try:
                return self.features_.fit_transform(windows, targets)
            except ValueError as error:  # Also LinAlgError: a matrix is not positive definite.
                failure = error
        raise TrainingError(
            f"The pipeline {self.pipeline} failed: {str(failure).rstrip('.')}. Set another "
            "'handcrafted' pipeline in the task file."
        ) from failure

    def _steps(self, metric: str, rarest: Any) -> list[Any]:
        if self.pipeline == "cospectra_log_lr":
            return [FunctionTransformer(log_cospectra, kw_args={"sfreq": self.sfreq})]
        if self.pipeline.startswith("hudgins"):
            return [FunctionTransformer(time_domain_features)]
        tangent_space = [Shrinkage(0.1), TangentSpace(metric)]
        if self.pipeline == "xdawn_ts_lr":
            xdawn = XdawnCovariances(nfilter=4, classes=[rarest], estimator="lwf")
            return [FullRank(), xdawn, *tangent_space]
        return [Covariances("oas"), *tangent_space]


class FullRank(TransformerMixin, BaseEstimator):
    """Projects windows onto the directions in which they vary. Those of full rank stay as they are.

    xDAWN inverts the channels' covariance, which a flat or copied channel, an average reference,
    a projector or a removed ICA component makes singular.
    """

    def fit(self, windows: np.ndarray, targets: object = None) -> Self:
        """Find the rank from the correlations, so that no channel is lost for its unit."""
        means = windows.mean(axis=(0, 2))[:, None]
        covariance = np.zeros((len(means), len(means)))
        for window in windows:
            covariance += (window - means) @ (window - means).T
        varies = np.ptp(windows, axis=(0, 2)) > 0
        sd = np.sqrt(np.diagonal(covariance)[varies])
        variances, directions = np.linalg.eigh(covariance[varies][:, varies] / np.outer(sd, sd))
        kept = variances > _NULL_VARIANCE * variances.max(initial=0)
        self.basis_ = None
        if not (varies.all() and kept.all()):
            self.basis_ = np.eye(len(varies))[varies]
        if not kept.all():
            self.basis_ = np.linalg.qr(sd[:, None] * directions[:, kept])[0].T @ self.basis_
        return self

    def transform(self, windows: np.ndarray) -> np.ndarray:
        """Return (n_windows, rank, n_times)."""
        return windows if self.basis_ is None else self.basis_ @ windows


def time_domain_features(windows: np.ndarray) -> np.ndarray:
    """Return four features of each channel (Hudgins, Parker and Scott 1993).

    They are the mean absolute value, the waveform length, and the numbers of zero crossings and of
    changes in the slope's sign. The counts have no threshold, so that units do not matter.
    """
    features = np.empty((len(windows), 4, windows.shape[1]))
    for window, row in zip(windows, features, strict=True):
        slopes = np.diff(window)
        row[0], row[1] = np.abs(window).mean(axis=1), np.abs(slopes).sum(axis=1)
        row[2], row[3] = _sign_changes(window), _sign_changes(slopes)
    return features.reshape(len(windows), -1)


def _sign_changes(values: np.ndarray) -> np.ndarray:
    return np.count_nonzero(values[:, :-1] * values[:, 1:] < 0, axis=1)


def _variances(windows: np.ndarray) -> np.ndarray:
    """One window at a time, since NumPy would copy them all."""
    return np.array([window.var() for window in windows])


def _grid_of_penalties() -> dict[str, Any]:
    """scikit-learn 1.10 takes the same grid under another name."""
    if "alphas" in signature(LogisticRegressionCV).parameters:
        return {"alphas": 1 / _PENALTIES}
    return {"Cs": _PENALTIES, "use_legacy_attributes": False}
