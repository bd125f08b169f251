"""Fits a scikit-learn estimator on windows of shape (n_windows, n_channels, n_times)."""

import math
import time
from dataclasses import dataclass
from functools import partial
from typing import Any

import numpy as np
from sklearn.model_selection import train_test_split

from cortally.base.errors import InputError
from cortally.base.notes import warn
from cortally.catalog import ModelSetup
from cortally.metrics import Predictions
from cortally.metrics.arrays import pieces
from cortally.mlproject.checks import is_built_in
from cortally.mlproject.models.estimator_outputs import classify, numbers
from cortally.mlproject.models.factories import build
from cortally.mlproject.models.fit import Fit, Indices, Layout, Targets, Validated
from cortally.mlproject.models.repeatability import N_TRIED, depends_on_batch, is_random, spread_out

_HANDCRAFTED = "cortally.mlproject.models.handcrafted:Handcrafted"
_TRANSDUCTIVE = (
    "{} is transductive: its prediction of a window depends on the others that it is given. It got "
    "all test windows at once, without their labels, and would score differently on single ones."
)


def fit_estimator(setup: ModelSetup, targets: Targets, seed: int) -> Fit:
    """Fit on train to score validation, then on both for the test, as the protocol does."""
    split, fitter = targets.windows.split, _Fitter(setup, targets, seed)
    fitter.fresh()  # Imports the estimator's library.
    start = time.perf_counter()
    val, is_transductive = fitter.validate()
    estimator = fitter.fit(split.refit)
    test = fitter.predict(estimator, split.test, at_once=is_transductive)
    seconds = time.perf_counter() - start
    caveat = _TRANSDUCTIVE.format(setup.spec.name) if is_transductive else None
    return Fit(val=val, fair=val, test=test, seconds=seconds, model=estimator, caveat=caveat)


def validate_estimator(setup: ModelSetup, targets: Targets, seed: int) -> Validated:
    """Fit on train, and predict the validation part."""
    fitter = _Fitter(setup, targets, seed)
    fitter.fresh()
    start = time.perf_counter()
    val, _ = fitter.validate()
    return Validated(val=val, fair=val, seconds=time.perf_counter() - start)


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

    def predict(self, estimator: Any, use: Indices, *, at_once: bool) -> Predictions:
        windows, spec = self.targets.windows, self.setup.spec
        megabytes = len(use) * self._width * 8 / 2**20
        if at_once and spec.max_megabytes and megabytes > spec.max_megabytes:
            raise InputError(
                f"{spec.name} predicts a window from the others too, so it needs all {len(use):,} "
                f"at once. Raise 'max_megabytes' in its model file to {math.ceil(megabytes)}."
            )
        batches = map(self._samples, [use] if at_once else self._batches(use))
        if not windows.classes:
            return self.targets.predictions(use, (numbers(estimator, b) for b in batches))
        y_score, y_pred = classify(estimator, batches, windows.objective, windows.n_outputs)
        return self.targets.predictions(use, [y_score]).answering(y_score, y_pred)

    def validate(self) -> tuple[Predictions, bool]:
        """Fit on train and predict validation. Also return whether it is transductive.

        Such an estimator gets a whole part in one call, as scikit-learn's cross-validation gives
        it, so that its score does not depend on where batches end.
        """
        spec, split = self.setup.spec, self.targets.windows.split
        estimator, is_transductive = self.fit(split.train), False
        if spec.uses_samples and not is_built_in(spec):
            tried = self._samples(spread_out(split.val, N_TRIED))
            answers = partial(self._answers, estimator)
            if is_random(answers, tried, n_repeats=1):
                raise InputError(
                    f"{spec.name} has a fault: it gives the same windows other predictions each "
                    "time. Turn off dropout, and let predict change nothing and draw nothing anew."
                )
            is_transductive = depends_on_batch(answers, tried, anywhere=False)
        return self.predict(estimator, split.val, at_once=is_transductive), is_transductive

    def _answers(self, estimator: Any, samples: np.ndarray) -> np.ndarray:
        windows = self.targets.windows
        if not windows.classes:
            return numbers(estimator, samples).astype(np.float64)
        return np.column_stack(classify(estimator, [samples], windows.objective, windows.n_outputs))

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
        """Keep as many windows as the model's limits allow, in their order."""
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
        if spec.factory == _HANDCRAFTED:  # NeuralBench's own draw, so that the scores agree.
            return fit[np.sort(np.random.default_rng(0).choice(len(fit), limit, replace=False))]
        return fit[np.isin(fit, self._in_proportion(np.sort(fit), limit))]

    def _in_proportion(self, fit: Indices, limit: int) -> Indices:
        """Draw windows in proportion to their classes."""
        strata = self.targets.wanted(fit) if self.targets.are_classes else None
        if strata is not None:
            counts = np.unique(strata, return_counts=True)[1]
            # Both the part drawn and the part left over must hold a window of each class.
            if counts.min() > 1 and limit >= len(counts):
                limit = min(limit, len(fit) - len(counts))
            else:
                strata = None
        return train_test_split(fit, train_size=limit, stratify=strata, random_state=0)[0]
