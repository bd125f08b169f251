"""The ranks that each model could have, its probability of being first, and tiers."""

from itertools import combinations

import numpy as np
import pandas as pd

from cortally.stats.common import best_first, blocks, generator, holm, rounded
from cortally.stats.evidence import LEVELS, Estimates, Evidence, Level
from cortally.stats.pairs import shares_of_largest


def interval_columns(found: Estimates, name: str, alpha: float) -> dict[str, np.ndarray]:
    """Return the estimates as ``name``, with ``CI_low`` and ``CI_high``."""
    mean, half = rounded(found.mean), found.half_width(alpha)
    return {name: mean, "CI_low": mean - half, "CI_high": mean + half}


def share_columns(found: Estimates, level: Level) -> dict[str, np.ndarray]:
    """Return the share of the variance of each level that is covered."""
    covered = LEVELS[: LEVELS.index(level) + 1]
    return {f"share_{name}": own for name, own in zip(covered, found.shares, strict=False)}


def rank_intervals(
    evidence: Evidence, level: Level, alpha: float, n_draws: int, seed: int | None
) -> pd.DataFrame:
    """Return a row for each model, best first.

    A model's interval leaves out a rank for each other model that differs from it, by Holm's
    method over its own comparisons. So it holds that model's true rank at ``1 - alpha``.
    """
    n_models = len(evidence.models)
    scores, pairs = evidence.estimate(np.eye(n_models), level), [*combinations(range(n_models), 2)]
    gaps, p = evidence.estimate(evidence.contrasts(pairs), level), np.ones((n_models, n_models))
    p[np.triu_indices(n_models, 1)] = gaps.p_values
    p, others = np.minimum(p, p.T), ~np.eye(n_models, dtype=bool)
    differs = np.zeros_like(others)
    differs[others] = holm(p[others].reshape(n_models, -1)).ravel() < alpha
    lead = rounded(scores.mean[:, None] - scores.mean)
    table = pd.DataFrame(
        {
            "model": evidence.models,
            **interval_columns(scores, "score", alpha),
            "rank": 1 + (lead < 0).sum(axis=1),
            "rank_low": 1 + (differs & (lead < 0)).sum(axis=1),
            "rank_high": n_models - (differs & (lead > 0)).sum(axis=1),
            "p_first": _first(scores.mean, evidence.covariance(level), gaps, n_draws, seed),
            "tier": _tiers(np.array(evidence.best_first), differs),
            **share_columns(scores, level),
        }
    )
    return best_first(table, "score")


def _first(
    means: np.ndarray, covariance: np.ndarray, gaps: Estimates, n_draws: int, seed: int | None
) -> np.ndarray:
    """Draw the means from a multivariate t, with the pairs' median degrees of freedom."""
    rng, firsts = generator(seed), np.zeros(len(means))
    df = np.median(gaps.df[gaps.error > 0]) if gaps.error.any() else 1
    values, vectors = np.linalg.eigh(covariance)
    root = vectors * np.sqrt(np.where(values > 1e-12 * values.max(), values, 0))
    for size in blocks(n_draws, len(means)):
        noise = rng.standard_normal((len(means), size)) * np.sqrt(df / rng.chisquare(df, size))
        firsts += shares_of_largest(means[:, None] + root @ noise)
    return firsts / n_draws


def _tiers(order: np.ndarray, differs: np.ndarray) -> np.ndarray:
    """A tier reaches down to the last model that its best one cannot be told from."""
    tiers, start = np.zeros(len(order), int), 0
    while start < len(order):
        stop = np.flatnonzero(~differs[order[start], order])[-1] + 1
        tiers[order[start:stop]] = tiers.max() + 1
        start = stop
    return tiers
