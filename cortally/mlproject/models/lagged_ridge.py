"""A decoder of a stimulus's time course, which carries over to stimuli that it never saw."""

from collections.abc import Iterator
from typing import Self

import numpy as np
from numpy.lib.stride_tricks import sliding_window_view

from cortally.base.errors import InputError
from cortally.metrics.arrays import pieces


class LaggedRidge:
    """Predicts each frame of a target from all channels at that frame and the following ones.

    A target's ``n_outputs`` numbers are equal frames that span the window, and samples are
    averaged within each. One filter serves all frames.

    Parameters
    ----------
    n_lags : int
        How many frames the filter spans.
    penalty : float
        The ridge penalty as a share of each feature's variance, so that units do not matter.
    cyclic : bool
        Lags past the window's end wrap to its start, as for one cycle of a repeating code.
        Otherwise they are zeros.
    """

    def __init__(
        self, n_outputs: int = 1, n_lags: int = 18, penalty: float = 1e-3, cyclic: bool = True
    ) -> None:
        if not (isinstance(n_lags, int) and n_lags > 0 and penalty > 0):
            raise ValueError("n_lags must be a whole number, and it and penalty above 0")
        self.n_frames, self.n_lags, self.penalty, self.cyclic = n_outputs, n_lags, penalty, cyclic
        self._products = np.zeros(())
        self._filter: np.ndarray | None = None

    def partial_fit(self, windows: np.ndarray, targets: np.ndarray) -> Self:
        """Add some windows to the normal equations."""
        for part, features in self._features(windows):
            rows = np.column_stack([np.ones(len(features)), features, targets[part].ravel()])
            self._products = self._products + rows.T @ rows
        self._filter = None
        return self

    def predict(self, windows: np.ndarray) -> np.ndarray:
        """Return (n_windows, n_frames)."""
        if self._filter is None:
            self._filter = self._solve()
        frames = [f @ self._filter[1:] + self._filter[0] for _, f in self._features(windows)]
        return np.concatenate(frames).reshape(len(windows), self.n_frames)

    def _solve(self) -> np.ndarray:
        """Return the intercept, then the weights."""
        products = self._products / self._products[0, 0]
        means = products[0, 1:]
        covariance = products[1:, 1:] - np.outer(means, means)
        variances = covariance.diagonal()[:-1]
        # What a constant feature seems to vary by is rounding.
        sd = np.sqrt(np.where(variances > 1e-12 * np.square(means[:-1]), variances, np.inf))
        correlation = covariance[:-1, :-1] / np.outer(sd, sd) + self.penalty * np.eye(len(sd))
        weights = np.linalg.solve(correlation, covariance[:-1, -1] / sd) / sd
        return np.append(means[-1] - means[:-1] @ weights, weights)

    def _features(self, windows: np.ndarray) -> Iterator[tuple[slice, np.ndarray]]:
        """Yield some windows at a time, as a row of channels by lags for each of their frames."""
        _, n_channels, n_times = windows.shape
        if n_times < self.n_frames:
            raise InputError(
                f"lagged_ridge needs a sample for each of the target's {self.n_frames} frames, and "
                f"a window has {n_times}. Raise 'sfreq' under 'preprocessing', or lengthen it."
            )
        edges = np.rint(np.linspace(0, n_times, self.n_frames + 1)).astype(int)
        tail = ((0, 0), (0, 0), (0, self.n_lags - 1))
        for part in pieces(len(windows), self.n_frames * n_channels * self.n_lags):
            frames = np.add.reduceat(windows[part], edges[:-1], axis=2)
            frames /= np.diff(edges)
            padded = np.pad(frames, tail, "wrap") if self.cyclic else np.pad(frames, tail)
            lagged = sliding_window_view(padded, self.n_lags, axis=2).transpose(0, 2, 1, 3)
            yield part, lagged.reshape(-1, n_channels * self.n_lags)
