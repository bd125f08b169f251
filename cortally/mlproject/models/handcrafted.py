"""NeuralBench's classical baselines: Riemannian or spectral features, and a logistic head."""

from typing import Any, Self

import numpy as np
from pyriemann.estimation import CoSpectra, Covariances, Shrinkage, XdawnCovariances
from pyriemann.tangentspace import TangentSpace
from sklearn.base import BaseEstimator, ClassifierMixin
from sklearn.linear_model import LogisticRegressionCV
from sklearn.pipeline import make_pipeline
from sklearn.preprocessing import FunctionTransformer, StandardScaler
from threadpoolctl import threadpool_limits

from cortally.base.errors import InputError, TrainingError, unknown

PIPELINES = ("cov_ts_lr", "xdawn_ts_lr", "cospectra_log_lr")
_FLAT_VARIANCE = 1e-8
_N_FOLDS = 5


class Handcrafted(ClassifierMixin, BaseEstimator):
    """One of the protocol's pipelines, for windows sampled at ``sfreq`` Hz."""

    def __init__(self, pipeline: str = "cov_ts_lr", sfreq: float = 120.0) -> None:
        self.pipeline = pipeline
        self.sfreq = sfreq

    # On matrices this small, the thread pools of NumPy and SciPy only get in each other's way.
    @threadpool_limits.wrap(limits=1)
    def fit(self, windows: np.ndarray, targets: np.ndarray) -> Self:
        """Fit on the windows that are not flat."""
        if self.pipeline not in PIPELINES:
            raise InputError(unknown("handcrafted pipeline", self.pipeline, PIPELINES))
        variances = windows.var(axis=(1, 2))
        # Unscaled volts have a tiny variance throughout, and are not flat for that.
        self.flat_ = _FLAT_VARIANCE * min(1.0, float(np.median(variances)))
        windows, targets = windows[variances > self.flat_], targets[variances > self.flat_]
        self.classes_, counts = np.unique(targets, return_counts=True)
        if len(counts) < 2 or counts.min() < 2:
            raise TrainingError(
                "The handcrafted pipeline needs two windows of each class that are not flat. "
                "Add recordings."
            )
        features = self._fit_features(windows, targets, rarest=self.classes_[counts.argmin()])
        self.head_ = LogisticRegressionCV(
            Cs=np.logspace(-3, 3, 7),
            cv=min(_N_FOLDS, counts.min()),
            class_weight="balanced",
            scoring="accuracy",
            max_iter=1000,
            l1_ratios=(0,),
            use_legacy_attributes=False,
        ).fit(features, targets)
        return self

    def predict_proba(self, windows: np.ndarray) -> np.ndarray:
        """Return class probabilities. Features that do not exist, as of a flat window, are 0."""
        usable = windows.var(axis=(1, 2)) > self.flat_
        features = np.zeros((len(windows), self.head_.n_features_in_))
        if usable.any():
            features[usable] = self.features_.transform(windows[usable])
        return self.head_.predict_proba(np.nan_to_num(features, nan=0, posinf=0, neginf=0))

    def predict(self, windows: np.ndarray) -> np.ndarray:
        """Return the most probable class of each window."""
        return self.classes_[self.predict_proba(windows).argmax(axis=1)]

    def _fit_features(self, windows: np.ndarray, targets: np.ndarray, rarest: int) -> np.ndarray:
        for metric in ("riemann", "logeuclid", "euclid"):
            self.features_ = make_pipeline(*self._steps(metric, rarest), StandardScaler())
            try:
                return self.features_.fit_transform(windows, targets)
            except ValueError as error:  # Also LinAlgError: a matrix is not positive definite.
                failure = error
        raise TrainingError(
            f"The pipeline {self.pipeline} failed: {str(failure).rstrip('.')}. Leave out flat "
            "or repeated channels, or set another 'handcrafted' pipeline in the task file."
        ) from failure

    def _steps(self, metric: str, rarest: int) -> list[Any]:
        if self.pipeline == "cospectra_log_lr":
            spectra = CoSpectra(window=128, overlap=0.75, fmin=2, fmax=40, fs=self.sfreq)
            return [spectra, FunctionTransformer(_log_upper_triangle)]
        if self.pipeline == "xdawn_ts_lr":
            covariances = XdawnCovariances(nfilter=4, classes=[rarest], estimator="lwf")
        else:
            covariances = Covariances("oas")
        return [covariances, Shrinkage(0.1), TangentSpace(metric)]


def _log_upper_triangle(cospectra: np.ndarray) -> np.ndarray:
    rows, columns = np.triu_indices(cospectra.shape[1])
    features = cospectra[:, rows, columns]
    features[:, rows == columns] = np.log1p(features[:, rows == columns])
    return features.reshape(len(features), -1)
