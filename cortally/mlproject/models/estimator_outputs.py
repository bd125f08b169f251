"""Reads a fitted estimator: its classes from ``predict``, and its scores from what else it has."""

from collections.abc import Iterable
from contextlib import suppress
from itertools import combinations
from typing import Any

import numpy as np
from scipy.sparse import issparse

from cortally.base.errors import TrainingError
from cortally.catalog.labels import Objective
from cortally.catalog.own.models import last_step
from cortally.metrics.arrays import decisions
from cortally.metrics.probabilities import from_logits, is_saturated, unsaturated
from cortally.mlproject.models.fit import NOT_FINITE


def classify(
    estimator: Any, batches: Iterable[np.ndarray], objective: Objective, n_outputs: int
) -> tuple[np.ndarray, np.ndarray]:
    """Return the probabilities, and the class or labels, of the windows in some batches.

    Without ``predict_proba`` the probabilities are a softmax or sigmoid of ``decision_function``,
    and without that they are 1 for what is predicted.
    """
    read = _Labels if objective == "multilabel" else _Classes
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


class _Classes:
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


class _Labels:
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
    estimator: Any, reader: _Classes | _Labels, windows: np.ndarray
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
