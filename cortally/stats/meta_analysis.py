"""MOABB's meta-analysis: a paired test over each dataset's subjects, combined over datasets."""

from dataclasses import dataclass

import numpy as np
from scipy import special, stats

from cortally.stats.common import generator, rounded

_MAX_EXACT = 13
_MIN_WILCOXON = 20
_N_FLIPS = 10_000


@dataclass(frozen=True)
class Combined:
    """The standardised effect of a - b, and the one-sided p that a is better.

    ``conflict`` is empty where they point the same way, and otherwise says why they do not.
    """

    effect: float
    p_value: float
    conflict: str


def meta_analysis(differences: list[np.ndarray], seed: int | None) -> Combined:
    """Weigh datasets by the square root of their subjects, and combine p by Stouffer's method."""
    exact = [np.sort(rounded(d)) for d in differences]
    weights = np.sqrt([len(d) for d in exact])
    p = np.clip([one_sided_p(d, seed) for d in exact], 1e-300, 1 - 1e-16)
    z = weights @ -special.ndtri(p) / np.linalg.norm(weights)
    with np.errstate(invalid="ignore"):
        effect = float(np.average([_effect(d) for d in exact], weights=weights))
    p_value = float(np.clip(special.ndtr(-z), 1e-300, 1 - 1e-16))
    agree = effect > 0 if p_value < 0.5 else effect <= 0
    return Combined(effect, p_value, "" if agree else _conflict(exact, p, effect))


def _conflict(differences: list[np.ndarray], p: np.ndarray, effect: float) -> str:
    if np.isnan(effect):
        return "There is no effect size: two datasets have constant differences of opposite sign."
    ahead, behind = ("effect", "p-value") if effect > 0 else ("p-value", "effect")
    lead = f"The {ahead} favours model_a, and the {behind} does not"
    against = [d for d, each in zip(differences, p, strict=True) if (d.mean() > 0) != (each < 0.5)]
    if any(len(d) >= _MIN_WILCOXON for d in against):
        return (
            f"{lead}: the effect is a mean, which a few large differences decide, and the test "
            "uses their ranks."
        )
    means = [d.mean() for d in differences]
    if min(means) < 0 < max(means):
        return f"{lead}: the datasets disagree, and effects and p-values weigh them differently."
    return f"{lead}: a test of so few subjects, or with ties, counts the ties against model_a."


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
