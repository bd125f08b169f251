"""Friedman's test on ranks, its post-hoc tests, and the groups that they cannot separate."""

from collections.abc import Sequence
from dataclasses import dataclass

import numpy as np
import pandas as pd
from scipy import stats

from cortally.base.errors import TooFewScoresError
from cortally.stats.common import holm, rounded
from cortally.stats.pairs import pair_table
from cortally.stats.units import Units

MIN_UNITS = 5


@dataclass(frozen=True)
class Friedman:
    """The test, and each model's mean rank in the order of the models."""

    mean_ranks: np.ndarray
    statistic: float
    p_value: float
    standard_error: float

    def critical_difference(self, alpha: float) -> float:
        """Return the smallest difference of mean ranks that Nemenyi's test calls significant."""
        quantile = stats.studentized_range.ppf(1 - alpha, len(self.mean_ranks), np.inf)
        return float(self.standard_error * quantile / np.sqrt(2))


def friedman(units: Units) -> Friedman:
    """Test whether all models rank alike, with the correction for ties."""
    k, n_units = units.cells.shape
    if k < 2 or n_units < MIN_UNITS:
        raise TooFewScoresError(
            f"Friedman's test needs at least 2 models and {MIN_UNITS} {units.unit}s; there are "
            f"{k} and {n_units}. Add more, or use the Bayesian comparison."
        )
    if np.isnan(units.cells).any():
        raise TooFewScoresError(
            "Friedman's test needs a score in every cell. Use "
            '`missing="drop-models"`, drop-datasets or floor.'
        )
    ranks = stats.rankdata(-rounded(units.cells), axis=0)
    centred = ranks - (k + 1) / 2
    # Dividing by the ranks' own spread is the correction for ties.
    spread = np.sum(centred**2)
    statistic = float((k - 1) * np.sum(centred.sum(axis=1) ** 2) / spread) if spread else 0.0
    error = np.sqrt(k * (k + 1) / (6 * n_units))
    return Friedman(ranks.mean(axis=1), statistic, float(stats.chi2.sf(statistic, k - 1)), error)


def nemenyi(
    units: Units, test: Friedman, pairs: Sequence[tuple[int, int]], alpha: float
) -> pd.DataFrame:
    """Return ``model_a, model_b, rank_diff, p_value, significant``."""
    gaps = rounded(np.array([abs(test.mean_ranks[a] - test.mean_ranks[b]) for a, b in pairs]))
    distinct, members = np.unique(gaps, return_inverse=True)
    ranges = np.sqrt(2) * distinct / test.standard_error
    p = stats.studentized_range.sf(ranges, len(units.models), np.inf).clip(0, 1)[members]
    rows = list(zip(gaps, p, p < alpha, strict=True))
    return pair_table(units.models, pairs, rows, ["rank_diff", "p_value", "significant"])


def wilcoxon_holm(units: Units, pairs: Sequence[tuple[int, int]], alpha: float) -> pd.DataFrame:
    """Return ``model_a, model_b, w_statistic, p_value, p_value_corrected, significant``."""
    tests = np.array([_wilcoxon(rounded(units.cells[a] - units.cells[b])) for a, b in pairs])
    corrected = holm(tests[:, 1])
    rows = list(zip(*tests.T, corrected, corrected < alpha, strict=True))
    columns = ["w_statistic", "p_value", "p_value_corrected", "significant"]
    return pair_table(units.models, pairs, rows, columns)


def tied_groups(order: Sequence[str], table: pd.DataFrame) -> list[list[str]]:
    """Return the longest stretches of ``order`` within which no pair differs significantly."""
    differ = {
        frozenset(p) for p in table.loc[table["significant"], ["model_a", "model_b"]].to_numpy()
    }
    groups, reached = [], 0
    for start in range(len(order)):
        stop = max(start + 1, reached)
        while stop < len(order) and not any({m, order[stop]} in differ for m in order[start:stop]):
            stop += 1
        if stop > max(start + 1, reached):
            groups.append(list(order[start:stop]))
        reached = stop
    return groups


def _wilcoxon(differences: np.ndarray) -> tuple[float, float]:
    if not differences.any():
        return 0.0, 1.0
    if len(differences) <= 13:
        # SciPy enumerates the signs here too, but far more slowly when there are ties.
        d = differences[differences != 0]
        ranks = stats.rankdata(np.abs(d))
        statistic = min(ranks[d > 0].sum(), ranks[d < 0].sum())
        sums = (np.arange(2 ** len(d))[:, None] >> np.arange(len(d)) & 1) @ ranks
        return float(statistic), min(1.0, 2 * float(np.mean(sums <= statistic)))
    result = stats.wilcoxon(differences)
    return float(result.statistic), float(result.pvalue)
