"""Fits a scikit-learn estimator on windows of shape (n_windows, n_channels, n_times)."""

import math
import time
from dataclasses import dataclass
from typing import Any

import numpy as np
from numpy.typing import NDArray
from sklearn.model_selection import train_test_split

from cortally.base.notes import warn
from cortally.catalog import ModelSetup
from cortally.catalog.labels import ONE_CLASS, Objective
from cortally.metrics import Predictions
from cortally.metrics.groups import pieces
from cortally.mlproject.models.factories import build
from cortally.mlproject.models.fit import Fit, Validated
from cortally.mlproject.models.heads import class_probabilities, label_probabilities
from cortally.mlproject.models.layout import Layout
from cortally.mlproject.models.targets import Targets

Indices = NDArray[np.intp]


def fit_estimator(setup: ModelSetup, targets: Targets, seed: int) -> Fit:
    """Fit on train to score validation, then on both for the test, as the protocol does."""
    split, fitter = targets.windows.split, _Fitter(setup, targets, seed)
    fitter.fresh()  # Imports the estimator's library.
    start = time.perf_counter()
    val = fitter.predict(fitter.fit(split.train), split.val)
    estimator = fitter.fit(split.refit)
    test = fitter.predict(estimator, split.test)
    return Fit(val=val, fair=val, test=test, seconds=time.perf_counter() - start, model=estimator)


def validate_estimator(setup: ModelSetup, targets: Targets, seed: int) -> Validated:
    """Fit on train, and predict the validation part."""
    split, fitter = targets.windows.split, _Fitter(setup, targets, seed)
    fitter.fresh()
    start = time.perf_counter()
    val = fitter.predict(fitter.fit(split.train), split.val)
    return Validated(val=val, fair=val, seconds=time.perf_counter() - start)


def estimator_scores(
    estimator: Any, samples: np.ndarray, objective: Objective, n_outputs: int
) -> np.ndarray:
    """Return a row of probabilities or numbers for each window."""
    if objective in ONE_CLASS:
        scores = np.zeros((len(samples), n_outputs))
        scores[:, estimator.classes_] = class_probabilities(estimator, samples)
        return scores
    if objective == "multilabel":
        return label_probabilities(estimator, samples)
    return np.asarray(estimator.predict(samples)).reshape(len(samples), -1)


@dataclass(frozen=True)
class _Fitter:
    setup: ModelSetup
    targets: Targets
    seed: int

    def fresh(self) -> Any:
        windows = self.targets.windows
        about = vars(Layout.of(windows)) | {"n_chans": len(windows.channels)}
        return build(self.setup, {}, about | {"random_state": self.seed})

    def fit(self, fit: Indices) -> Any:
        estimator = self.fresh()
        if self.setup.spec.incremental:
            every = np.arange(self.targets.windows.n_outputs)
            classes = {"classes": every} if self.targets.are_classes else {}
            # Windows lie in the order of their recordings, which would mislead a gradient method.
            for batch in self._batches(np.random.default_rng(0).permutation(fit)):
                estimator.partial_fit(self._samples(batch), self._wanted(batch), **classes)
        else:
            fit = self._draw(fit)
            estimator.fit(self._samples(fit), self._wanted(fit))
        return estimator

    def predict(self, estimator: Any, use: Indices) -> Predictions:
        windows = self.targets.windows
        outputs = (
            estimator_scores(estimator, self._samples(b), windows.objective, windows.n_outputs)
            for b in self._batches(use)
        )
        return self.targets.predictions(use, outputs)

    @property
    def _shape(self) -> tuple[int, ...]:
        return self.targets.windows.samples.shape[1:] if self.setup.spec.uses_samples else (1,)

    @property
    def _width(self) -> int:
        return math.prod(self._shape) + self.targets.windows.n_outputs

    def _batches(self, indices: Indices) -> list[Indices]:
        return [indices[part] for part in pieces(len(indices), self._width)]

    def _samples(self, indices: Indices) -> np.ndarray:
        samples = np.zeros((len(indices), *self._shape))
        if self.setup.spec.uses_samples:
            for part in pieces(len(indices), self._width):
                samples[part] = self.targets.windows.take(indices[part])
        return samples

    def _wanted(self, indices: Indices) -> np.ndarray:
        wanted = self.targets.wanted(indices)
        if self.targets.windows.classes:
            return wanted.astype(np.int64)
        return (wanted[:, 0] if wanted.shape[1] == 1 else wanted).astype(np.float64)

    def _draw(self, fit: Indices) -> Indices:
        """Keep the windows that the model's limits allow, in proportion to their classes."""
        spec = self.setup.spec
        limit = min(len(fit), spec.max_windows or len(fit))
        if spec.max_megabytes and limit * self._width * 8 > spec.max_megabytes * 2**20:
            limit = max(2, int(spec.max_megabytes * 2**20 / (self._width * 8)))
            warn(
                f"{spec.name} is fitted on at most {limit:,} windows, to stay within "
                f"{spec.max_megabytes:g} MiB. A model file can raise 'max_megabytes'."
            )
        if limit >= len(fit):
            return fit
        strata = self.targets.wanted(fit) if self.targets.are_classes else None
        if strata is not None:
            counts = np.unique(strata, return_counts=True)[1]
            # Both the part drawn and the part left over must hold a window of each class.
            if counts.min() > 1 and limit >= len(counts):
                limit = min(limit, len(fit) - len(counts))
            else:
                strata = None
        return np.sort(train_test_split(fit, train_size=limit, stratify=strata, random_state=0)[0])
