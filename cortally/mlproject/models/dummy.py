"""The floor of every objective: what the training targets alone predict."""

from typing import Self

import numpy as np

from cortally.catalog.labels import ONE_CLASS, Objective

_DRAW_SEED = 33


class Dummy:
    """The most frequent class, the mean target, or each label drawn at its frequency."""

    def __init__(self, objective: Objective = "multiclass", n_outputs: int = 1) -> None:
        self.objective = objective
        self._sums, self._count = np.zeros(n_outputs), 0
        self._draws = np.random.default_rng(_DRAW_SEED)

    def partial_fit(self, windows: np.ndarray, targets: np.ndarray, classes: object = None) -> Self:
        """Count some more targets."""
        if self.objective in ONE_CLASS:
            self._sums += np.bincount(targets, minlength=len(self._sums))
        else:
            self._sums += targets.sum(axis=0, dtype=np.float64)
        self._count += len(targets)
        return self

    def predict(self, windows: np.ndarray) -> np.ndarray:
        """Return the class, the labels or the mean target for each window."""
        means = np.tile(self._sums / self._count, (len(windows), 1))
        if self.objective == "multilabel":
            return self._draws.random(means.shape) < means
        return means.argmax(axis=1) if self.objective in ONE_CLASS else means
