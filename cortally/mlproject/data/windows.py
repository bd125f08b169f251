"""The windows of one problem, as models see them."""

from dataclasses import dataclass

import numpy as np
from numpy.typing import NDArray


@dataclass(frozen=True)
class Split:
    """The indices of the windows in each part, ascending."""

    train: NDArray[np.intp]
    val: NDArray[np.intp]
    test: NDArray[np.intp]


@dataclass(frozen=True)
class Windows:
    """Windows on disk with their targets, origins and split.

    Attributes
    ----------
    samples : array of shape (n_windows, n_channels, n_times)
        Memory-mapped and not yet clamped. Read it through :meth:`take`.
    targets : array of shape (n_windows,)
        Indices into ``classes``.
    subjects, recordings : arrays of shape (n_windows,)
        Each window's origin, in names that are safe to log.
    """

    samples: NDArray[np.float32]
    targets: NDArray[np.int64]
    subjects: NDArray[np.str_]
    recordings: NDArray[np.str_]
    split: Split
    classes: tuple[str, ...]
    channels: tuple[str, ...]
    sfreq: float
    clamp: float | None = None

    def take(self, indices: NDArray[np.intp]) -> NDArray[np.float32]:
        """Return a clamped copy of some windows."""
        batch = np.asarray(self.samples[indices])
        return batch if self.clamp is None else batch.clip(-self.clamp, self.clamp, out=batch)
