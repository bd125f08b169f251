"""MOABB's meta-analysis: a paired test over each dataset's subjects, combined over datasets."""

import numpy as np
from scipy import special, stats

from cortally.stats.common import generator, rounded

_MAX_EXACT = 13
_MIN_WILCOXON = 20
_N_FLIPS = 10_000


def meta_analysis(differences: list[np.ndarray], seed: int | None) -> tuple[float, float]:
    """Return the standardised effect of a - b, and the one-sided p that a is better.

    Datasets weigh by the square root of their subjects; p-values combine by Stouffer's method.
    """
    exact = [np.sort(rounded(d)) for d in differences]
    weights = np.sqrt([len(d) for d in exact])
    p = np.clip([one_sided_p(d, seed) for d in exact], 1e-300, 1 - 1e-16)
    z = weights @ -special.ndtri(p) / np.linalg.norm(weights)
    with np.errstate(invalid="ignore"):
        effect = np.average([_effect(d) for d in exact], weights=weights)
    return float(effect), float(np.clip(special.ndtr(-z), 1e-300, 1 - 1e-16))


def one_sided_p(d: np.ndarray, seed: int | None = 0) -> float:
    """Return the share of sign flips whose sum reaches the observed one, strictly inside (0, 1)."""
    if len(d) >= _MIN_WILCOXON:
        return float(stats.wilcoxon(d, alternative="greater").pvalue) if d.any() else 1 - 1e-16
    if len(d) <= _MAX_EXACT:
        flips = np.arange(2 ** len(d))[:, None] >> np.arange(len(d)) & 1
    else:
        # The observed signs count as one more flip.
        flips = generator(seed).integers(2, size=(_N_FLIPS + 1, len(d)))
        flips[0] = 0
    return min(float(np.mean(rounded(flips @ d) <= 0)), 1 - 1 / len(flips))


def _effect(d: np.ndarray) -> float:
    if np.ptp(d) > 0:
        return float(d.mean() / d.std(ddof=1))
    return float(np.copysign(np.inf, d[0])) if d[0] else 0.0
