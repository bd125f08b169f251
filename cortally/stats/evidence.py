"""Normalised scores with their errors from seeds, from test subjects and from tasks."""

from dataclasses import dataclass, replace
from typing import Literal, get_args

import numpy as np
from scipy.special import stdtr, stdtrit

from cortally.base.errors import InputError
from cortally.base.phrases import unknown
from cortally.stats.common import rounded
from cortally.stats.units import vote_weights

Level = Literal["seeds", "subjects", "tasks"]
LEVELS: tuple[Level, ...] = get_args(Level)


@dataclass(frozen=True)
class Estimates:
    """Some weighted sums of models' scores. ``parts`` has a row of variances for each level."""

    mean: np.ndarray
    error: np.ndarray
    df: np.ndarray
    parts: np.ndarray

    def half_width(self, alpha: float) -> np.ndarray:
        """Return half of Student's interval."""
        return stdtrit(self.df, 1 - alpha / 2) * self.error

    @property
    def p_values(self) -> np.ndarray:
        """Two-sided, against 0. Without any error, whatever is not 0 differs."""
        size = np.abs(rounded(self.mean))
        t = np.divide(size, self.error, out=np.where(size > 0, np.inf, 0), where=self.error > 0)
        return 2 * stdtr(self.df, -t)

    def posterior(self, rope: float) -> np.ndarray:
        """Return for each the probabilities of lying above, in and below the ROPE."""
        beyond = rounded(np.array([self.mean, -self.mean]) - rope)
        certain = np.where(beyond > 0, np.inf, -np.inf)
        above, below = stdtr(self.df, np.divide(beyond, self.error, certain, where=self.error > 0))
        return np.column_stack([above, np.maximum(1 - above - below, 0), below])

    @property
    def shares(self) -> np.ndarray:
        """Each level's share of the variance; NaN where there is none."""
        total = self.parts.sum(axis=0)
        return self.parts / np.where(total > 0, total, np.nan)


@dataclass(frozen=True)
class Subjects:
    """One dataset's jackknife over ``count`` test subjects.

    Attributes
    ----------
    values : array of shape (n_models, n_groups)
        Pseudo-values with a mean of 0. They vary as the scores of the subjects, or of groups of
        them, would if the metric were their mean.
    vote : float
        If the metric counts right and wrong votes, what one adds to its subject's score. A few
        votes often all agree, so each model gets the variance of one more that does not.
    """

    values: np.ndarray
    count: int
    vote: float = 0

    @property
    def grouped(self) -> bool:
        """Whether the subjects are left out several at a time."""
        return self.values.shape[1] < self.count

    def factor(self, count: int | None = None) -> np.ndarray:
        """Return F, where F @ F.T is the covariance of the scores on so many new subjects."""
        count, (n_models, n_groups) = count or self.count, self.values.shape
        spread = self.values * np.sqrt(self.count / count / n_groups / (n_groups - 1))
        return np.hstack([spread, np.eye(n_models) * self.vote / count]) if self.vote else spread

    def df(self, count: int | None = None) -> int:
        """Return its degrees of freedom."""
        count = count or self.count
        return (min(count, self.values.shape[1]) if self.grouped else count) - 1


@dataclass(frozen=True)
class Evidence:
    """What is known of each model on each dataset. Higher is better.

    Attributes
    ----------
    cells, seed_variance, seed_df : arrays of shape (n_models, n_datasets)
        The mean over seeds, that mean's variance, and its degrees of freedom.
    subjects : tuple
        For each dataset, its jackknife if it has one.
    units : dict
        The datasets of each task.
    n_subjects : int, optional
        Supposes this many subjects on each dataset, in place of those that were tested.
    """

    models: tuple[str, ...]
    cells: np.ndarray
    seed_variance: np.ndarray
    seed_df: np.ndarray
    subjects: tuple[Subjects | None, ...]
    units: dict[str, list[int]]
    n_subjects: int | None = None

    @property
    def weights(self) -> np.ndarray:
        """Each dataset's weight in the mean over units."""
        return vote_weights(np.ones(self.cells.shape[1], bool), self.units)

    @property
    def unit_cells(self) -> np.ndarray:
        """The scores, of shape (n_models, n_units)."""
        return np.column_stack([self.cells[:, own].mean(axis=1) for own in self.units.values()])

    @property
    def best_first(self) -> list[int]:
        """The models' positions, by their mean score."""
        return np.argsort(-rounded(self.cells @ self.weights), kind="stable").tolist()

    def of_unit(self, name: str) -> "Evidence":
        """Keep one task."""
        return replace(self, units={name: self.units[name]})

    def contrasts(self, pairs: list[tuple[int, int]]) -> np.ndarray:
        """Return the coefficients of each pair's difference."""
        own = np.eye(len(self.models))
        return np.array([own[a] - own[b] for a, b in pairs]).reshape(len(pairs), len(own))

    def estimate(self, coefficients: np.ndarray, level: Level) -> Estimates:
        """Estimate each row's sum of models' means. A level includes those before it."""
        if level not in LEVELS:
            raise InputError(unknown("level", level, LEVELS))
        weights, n_rows = self.weights, len(coefficients)
        parts, each = np.zeros((len(LEVELS), n_rows)), self.seed_variance * weights**2
        parts[0] = coefficients**2 @ each.sum(axis=1)
        # Satterthwaite's degrees of freedom are the squared variance over this sum.
        doubt = coefficients**4 @ (each**2 / np.maximum(self.seed_df, 1)).sum(axis=1)
        for weight, subjects in zip(weights, self.subjects, strict=True):
            if level != "seeds" and weight and subjects:
                own = ((weight * coefficients @ subjects.factor(self.n_subjects)) ** 2).sum(axis=1)
                parts[1] += own
                doubt += own**2 / subjects.df(self.n_subjects)
        variance = parts.sum(axis=0)
        df = np.divide(variance**2, doubt, out=np.ones(n_rows), where=doubt > 0)
        within = Estimates(coefficients @ self.cells @ weights, np.sqrt(variance), df, parts)
        return self._across_units(coefficients, within) if level == "tasks" else within

    def _across_units(self, coefficients: np.ndarray, within: Estimates) -> Estimates:
        """The units' spread holds all levels. By luck it can be less than their known errors."""
        n_units, parts = len(self.units), within.parts.copy()
        variance = (coefficients @ self.unit_cells).var(axis=1, ddof=1) / n_units
        parts[2] = np.maximum(variance - within.error**2, 0)
        across = Estimates(
            within.mean, np.sqrt(variance), np.full_like(variance, n_units - 1), parts
        )
        wider = across.half_width(0.05) >= within.half_width(0.05)
        error, df = np.where(wider, [across.error, across.df], [within.error, within.df])
        return Estimates(within.mean, error, df, parts)

    def covariance(self, level: Level) -> np.ndarray:
        """Return the covariance of the models' means."""
        weights = self.weights
        within = np.diag(self.seed_variance @ weights**2)
        for weight, subjects in zip(weights, self.subjects, strict=True):
            if level != "seeds" and subjects:
                factor = weight * subjects.factor(self.n_subjects)
                within += factor @ factor.T
        if level != "tasks":
            return within
        across = np.atleast_2d(np.cov(self.unit_cells)) / len(self.units)
        # What all models share does not change their order.
        return max(across, within, key=lambda own: np.trace(own) - own.sum() / len(own))
