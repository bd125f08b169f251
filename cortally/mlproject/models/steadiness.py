"""Whether a model gives each window one answer, whenever and with whichever others it is asked."""

from collections.abc import Callable

import numpy as np

N_TRIED = 12
UNSTEADY = (
    "A window's prediction depends on the others of its batch, or is random. Keep windows apart, "
    "and use dropout and batch statistics only if 'self.training'."
)


def is_steady(
    predict: Callable[[np.ndarray], np.ndarray], windows: np.ndarray, *, anywhere: bool = True
) -> bool:
    """Ask for a batch twice, and then for half of it in other company.

    With ``anywhere`` that half also changes its places, which a seeded guesser would not survive.
    The batches have one size, so that they are rounded alike. Rounding can still tip a single
    window over a threshold, so half of them must change for the company to be blamed.
    """
    n_shared = len(windows) // 3
    if not n_shared:
        return True
    company, shared, others = np.split(windows[: 3 * n_shared], 3)
    first, again = (predict(np.concatenate([company, shared])) for _ in range(2))
    scale = np.abs(first).max()
    if (np.abs(first - again) > 1e-4 * scale).any():
        return False
    if anywhere:
        later = predict(np.concatenate([shared, others]))[:n_shared]
    else:
        later = predict(np.concatenate([others, shared]))[n_shared:]
    changed = (np.abs(first[n_shared:] - later) > 1e-3 * scale).any(axis=1)
    return bool(changed.mean() < 0.5)


def spread_out(indices: np.ndarray, count: int) -> np.ndarray:
    """Return at most so many of them, evenly spaced, and so from several recordings."""
    return indices[np.linspace(0, len(indices) - 1, min(count, len(indices))).astype(int)]
