"""Fits a scikit-learn estimator, and reads its classes and scores from the methods that it has.

Its windows have the shape (n_windows, n_channels, n_times).
"""

import math
import time
from collections.abc import Iterable
from contextlib import suppress
from dataclasses import dataclass
from functools import partial
from itertools import combinations
from typing import Any

import numpy as np
from scipy.sparse import issparse
from sklearn.model_selection import train_test_split

from cortally.base.errors import InputError, TrainingError
from cortally.base.notes import warn
from cortally.catalog import ModelSetup
from cortally.catalog.labels import Objective
from cortally.catalog.own.models import last_step
from cortally.metrics import Predictions
from cortally.metrics.arrays import decisions, pieces
from cortally.metrics.probabilities import from_logits, is_saturated, unsaturated
from cortally.mlproject.checks import is_built_in
from cortally.mlproject.models.factories import build
from cortally.mlproject.models.fit import NOT_FINITE, Fit, Indices, Layout, Targets, Validated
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


def classify(
    estimator: Any, batches: Iterable[np.ndarray], objective: Objective, n_outputs: int
) -> tuple[np.ndarray, np.ndarray]:
    """Return the probabilities, and the class or labels, of the windows in some batches.

    Without ``predict_proba`` the probabilities are a softmax or sigmoid of ``decision_function``,
    and without that they are 1 for what is predicted.
    """
    read = _LabelAnswers if objective == "multilabel" else _ClassAnswers
    reader = read(estimator, n_outputs)
    answers = [_ask(estimator, reader, batch) for batch in batches]
    predicted, shares, margins = (
        None if parts[0] is None else np.concatenate(parts) for parts in zip(*answers, strict=True)
    )
    if shares is not None:
        scores = reader.placed(unsaturated(shares, objective, margins))
    elif margins is not None:
        scores = reader.placed(from_logits(reader.by_output(margins, predicted), objective)[0])
    elif predicted is not None:
        scores = predicted if objective == "multilabel" else np.eye(n_outputs)[predicted]
    else:
        raise TrainingError(
            "The model has no predict, predict_proba or decision_function. Add one."
        )
    if predicted is None:
        predicted = decisions(scores) if objective == "multilabel" else scores.argmax(axis=1)
    return scores.astype(np.float64), predicted


def numbers(estimator: Any, windows: np.ndarray) -> np.ndarray:
    """Return a row of predicted numbers for each window."""
    return np.asarray(estimator.predict(windows)).reshape(len(windows), -1)


class _ClassAnswers:
    """The answers of a classifier, whose columns follow its ``classes_``."""

    def __init__(self, estimator: Any, n_outputs: int) -> None:
        self.estimator, self.n_outputs = estimator, n_outputs

    @property
    def classes(self) -> np.ndarray:
        return self._checked(getattr(self.estimator, "classes_", range(self.n_outputs)), "classes_")

    def predicted(self, answer: Any, n_windows: int) -> np.ndarray:
        rows = _rows(answer, n_windows)
        if rows.shape[1] > 1:  # As in Keras, where predict gives the probabilities.
            return self.classes[_with_width(rows, len(self.classes), "predict").argmax(axis=1)]
        return self._checked(rows[:, 0], "predict")

    def shares(self, answer: Any, n_windows: int) -> np.ndarray:
        rows = _rows(answer, n_windows)
        if rows.shape[1] == 1 and len(self.classes) == 2:
            return np.hstack([1 - rows, rows])
        return _with_width(rows, len(self.classes), "predict_proba")

    def by_output(self, margins: np.ndarray, predicted: np.ndarray | None) -> np.ndarray:
        """Return a margin for each class, also where there is one for each pair of classes."""
        n_classes = len(self.classes)
        if margins.shape[1] == 1 and n_classes == 2:
            return np.hstack([-margins, margins])
        if margins.shape[1] == n_classes * (n_classes - 1) // 2:
            votes, summed = _contests(margins, n_classes)
            if n_classes != 3 or self._has_pairs(margins, votes, predicted):
                return votes + summed / (3 * (np.abs(summed) + 1))  # As scikit-learn's "ovr".
        return _with_width(margins, n_classes, "decision_function")

    def placed(self, scores: np.ndarray) -> np.ndarray:
        """A class that it was not fitted on gets 0."""
        every = np.zeros((len(scores), self.n_outputs))
        every[:, self.classes] = scores
        return every

    def _has_pairs(
        self, margins: np.ndarray, votes: np.ndarray, predicted: np.ndarray | None
    ) -> bool:
        """Three classes have three pairs. If the model does not say, its predictions do."""
        shape = getattr(_deciding_step(self.estimator), "decision_function_shape", None)
        if shape:
            return bool(shape == "ovo")
        as_pairs, as_classes = (
            np.count_nonzero(self.classes[scores.argmax(axis=1)] == predicted)
            for scores in (votes, margins)
        )
        return bool(as_pairs > as_classes)

    def _checked(self, values: Any, what: str) -> np.ndarray:
        values = np.asarray(values)
        strange = ~np.isin(values, np.arange(self.n_outputs))
        if strange.any():
            raise TrainingError(
                f"The model's {what} holds {values[strange].tolist()[0]!r}, and the classes are "
                f"the numbers 0 to {self.n_outputs - 1} that it was fitted on. Return those."
            )
        return values.astype(np.int64)


class _LabelAnswers:
    """The answers of a multilabel estimator, in whichever form it gives them."""

    def __init__(self, estimator: Any, n_outputs: int) -> None:
        self.estimator, self.n_outputs = estimator, n_outputs

    def predicted(self, answer: Any, n_windows: int) -> np.ndarray:
        return decisions(_with_width(_rows(answer, n_windows), self.n_outputs, "predict"))

    def shares(self, answer: Any, n_windows: int) -> np.ndarray:
        if isinstance(answer, list) and np.ndim(answer[0]) == 2:
            pairs = zip(answer, self.estimator.classes_, strict=True)
            answer = np.column_stack([each[:, seen == 1].sum(axis=1) for each, seen in pairs])
        rows = _rows(answer, n_windows)
        if self.n_outputs == 1 and rows.shape[1] == 2:  # It took one label for two classes.
            return rows[:, 1:]
        return _with_width(rows, self.n_outputs, "predict_proba")

    def by_output(self, margins: np.ndarray, predicted: np.ndarray | None) -> np.ndarray:
        return _with_width(margins, self.n_outputs, "decision_function")

    def placed(self, scores: np.ndarray) -> np.ndarray:
        return scores


def _ask(
    estimator: Any, reader: _ClassAnswers | _LabelAnswers, windows: np.ndarray
) -> tuple[np.ndarray | None, np.ndarray | None, np.ndarray | None]:
    """Return the predictions, probabilities and margins, as far as the estimator has them.

    Each method gets a copy of the windows, since a step may scale its input in place.
    """
    predicted, n_windows = None, len(windows)
    if hasattr(estimator, "predict"):
        predicted = reader.predicted(estimator.predict(windows.copy()), n_windows)
    has_margins = hasattr(estimator, "decision_function")
    if not hasattr(estimator, "predict_proba"):
        if not has_margins:
            return predicted, None, None
        return predicted, None, _rows(estimator.decision_function(windows.copy()), n_windows)
    shares = reader.shares(estimator.predict_proba(windows.copy()), n_windows)
    margins = np.zeros(shares.shape)
    if has_margins and is_saturated(shares).any():
        with suppress(TrainingError):  # They only break ties, so odd ones are no reason to fail.
            rows = _rows(estimator.decision_function(windows.copy()), n_windows)
            margins = reader.by_output(rows, predicted).astype(np.float64)
    return predicted, shares, margins


def _rows(answer: Any, n_windows: int) -> np.ndarray:
    values = np.asarray(answer.toarray() if issparse(answer) else answer)
    if values.shape[:1] != (n_windows,) and n_windows > 1:
        raise TrainingError(
            f"The model gave shape {values.shape} for {n_windows} windows. Give a row for each."
        )
    if values.dtype.kind == "f" and not np.isfinite(values).all():
        raise TrainingError(NOT_FINITE)
    return values.reshape(n_windows, -1)


def _with_width(rows: np.ndarray, width: int, method: str) -> np.ndarray:
    if rows.shape[1] != width:
        raise TrainingError(
            f"The model's {method} must give a row of {width} for each window, and gave shape "
            f"{rows.shape}. Give a column for each label, or for each of its 'classes_'."
        )
    return rows


def _contests(margins: np.ndarray, n_classes: int) -> tuple[np.ndarray, np.ndarray]:
    """Return each class's wins and summed margins, from pairs in the order of LIBSVM."""
    first, second = np.eye(n_classes)[np.transpose(list(combinations(range(n_classes), 2)))]
    return (margins >= 0) @ first + (margins < 0) @ second, margins @ (first - second)


def _deciding_step(estimator: Any) -> Any:
    inner = last_step(getattr(estimator, "best_estimator_", estimator))
    return estimator if inner is estimator else _deciding_step(inner)
