"""Whether a model gives each window one answer, whenever and with whichever others it is asked."""

from collections.abc import Callable

import numpy as np

N_TRIED = 12
UNSTEADY = (
    "A window's prediction depends on the others of its batch, or is random. Keep windows apart, "
    "and use dropout and batch statistics only if 'self.training'."
)

Predict = Callable[[np.ndarray], np.ndarray]


def is_random(predict: Predict, windows: np.ndarray, *, n_repeats: int) -> bool:
    """Ask for one batch again and again. A layer may be skipped only now and then."""
    first = predict(windows)
    changes = (np.abs(predict(windows) - first).max() for _ in range(n_repeats))
    return any(change > 1e-4 * np.abs(first).max() for change in changes)


def depends_on_batch(predict: Predict, windows: np.ndarray, *, anywhere: bool = True) -> bool:
    """Ask for some windows twice, in different company.

    With ``anywhere`` they also change their places, which a seeded guesser would not survive.
    The batches have one size, so that they are rounded alike. Rounding can still tip a single
    window over a threshold, so half of them must change for the company to be blamed.
    """
    n_shared = len(windows) // 3
    if not n_shared:
        return False
    company, shared, others = np.split(windows[: 3 * n_shared], 3)
    first = predict(np.concatenate([company, shared]))
    if anywhere:
        later = predict(np.concatenate([shared, others]))[:n_shared]
    else:
        later = predict(np.concatenate([others, shared]))[n_shared:]
    changed = (np.abs(first[n_shared:] - later) > 1e-3 * np.abs(first).max()).any(axis=1)
    return bool(changed.mean() >= 0.5)


def spread_out(indices: np.ndarray, count: int) -> np.ndarray:
    """Return at most so many of them, evenly spaced, and so from several recordings."""
    return indices[np.linspace(0, len(indices) - 1, min(count, len(indices))).astype(int)]
