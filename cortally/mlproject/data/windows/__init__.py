"""The windows of one problem, as models see them."""

from dataclasses import dataclass

import numpy as np
from numpy.typing import NDArray

from cortally.catalog.labels import Objective
from cortally.mlproject.data.cache import ArrayFile
from cortally.mlproject.data.splits import Split


@dataclass(frozen=True)
class Windows:
    """Windows on disk with their targets, origins and split.

    Attributes
    ----------
    samples : array of shape (n_windows, n_channels, n_times)
        Not yet clamped. Read it through :meth:`take`.
    targets : array
        By objective: indices into ``classes``, of shape (n_windows,); 0 or 1, of shape
        (n_windows, n_classes); numbers, of shape (n_windows, 1); or, where there are
        ``vectors``, indices of its rows. Read it through :meth:`wanted`.
    subjects, recordings : arrays of shape (n_windows,)
        Each window's origin, in names that are safe to log.
    vectors : array of shape (n_stimuli, n_outputs), optional
        The embedding of each stimulus.
    items : array of shape (n_windows,), optional
        With ``vectors``, the number of each window's item. A spoken word is one item, and each
        time that it is spoken another stimulus.
    positive : int, optional
        The index of the class that sensitivity refers to.
    standardize : bool
        Whether targets are to be z-scored with the training part's statistics.
    positions : array of shape (n_channels, 3), optional
        Head coordinates in metres, and NaN where they are not known.
    old_names : tuple of str
        Those of T3 to T6 that the files call so. ``channels`` has their new names.
    identity : str, optional
        A hash of the samples, under which what is computed from them may be cached.
    """

    samples: ArrayFile | NDArray[np.float32]
    targets: np.ndarray
    subjects: NDArray[np.str_]
    recordings: NDArray[np.str_]
    split: Split
    classes: tuple[str, ...]
    channels: tuple[str, ...]
    sfreq: float
    clamp: float | None = None
    objective: Objective = "multiclass"
    vectors: NDArray[np.float32] | None = None
    items: NDArray[np.intp] | None = None
    positive: int | None = None
    standardize: bool = False
    positions: NDArray[np.float64] | None = None
    old_names: tuple[str, ...] = ()
    identity: str | None = None

    @property
    def n_outputs(self) -> int:
        """How many numbers a model gives for each window."""
        return len(self.classes) or (1 if self.vectors is None else self.vectors.shape[1])

    def take(self, indices: NDArray[np.intp]) -> NDArray[np.float32]:
        """Return a clamped copy of some windows."""
        batch = np.asarray(self.samples[indices])
        return batch if self.clamp is None else batch.clip(-self.clamp, self.clamp, out=batch)

    def wanted(self, indices: NDArray[np.intp]) -> np.ndarray:
        """Return the targets of some windows, with vectors in place of their indices."""
        targets = self.targets[indices]
        return targets if self.vectors is None else self.vectors[targets]
