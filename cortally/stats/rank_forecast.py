"""A new model's mean rank from some datasets, by a Gaussian model of its ranks on all."""

from dataclasses import dataclass, replace
from functools import cached_property
from typing import Self

import numpy as np
from scipy.special import stdtrit

from cortally.scores.grid import mean_of_present
from cortally.stats.common import generator, rounded

# The weight of the references' own covariance, against one in which all datasets are alike.
_OWN_COVARIANCE = 0.5
_N_DRAWS = 4000
FEWEST_SEEN = 3
_ALPHA = 0.05
# A sweep looks after every dataset, and a run of luck is what stops it. So the stop, and the
# interval there, have a stricter level: about Pocock's for ten looks at 0.05.
_ALPHA_AT_STOP = 0.01


@dataclass(frozen=True)
class RankForecast:
    """A multivariate t over the ranks that the model has when it joins the references.

    Attributes
    ----------
    references : array of shape (n_references, n_datasets)
        Their ranks among themselves; NaN where one has none.
    weights : array of shape (1 + n_references, n_datasets)
        Of each dataset in the mean rank of the model, and of each reference.
    df, misfit : float
        Their ratio scales ``covariance``, so ranks that surprise widen the interval.
    joins : bool
        Whether the model becomes a reference, and so moves the others' ranks.
    """

    references: np.ndarray
    weights: np.ndarray
    mean: np.ndarray
    covariance: np.ndarray
    seen: np.ndarray
    df: float
    misfit: float
    joins: bool = True

    @classmethod
    def before(cls, references: np.ndarray, typical: np.ndarray, weights: np.ndarray) -> Self:
        """Expect a model like the ``typical`` references, before any of its own results."""
        counts = np.count_nonzero(~np.isnan(references), axis=0)
        ranks = (1 + (references - 1) * counts / np.where(counts > 1, counts - 1, np.nan))[typical]
        levels = np.nan_to_num(mean_of_present(ranks), nan=1 + counts.mean() / 2)
        ranks = np.where(np.isnan(ranks), levels[:, None], ranks)
        gaps, n = ranks - ranks.mean(axis=0), len(ranks)
        overall = gaps.mean(axis=1)
        # One more model, whose ranks are random, keeps a few references from looking certain.
        random = counts * (counts + 2) / 12
        spreads = ((gaps - overall[:, None]) ** 2).sum(axis=0) + random / 2
        alike = overall @ overall + random.mean() / 2 + np.diag(spreads)
        covariance = (_OWN_COVARIANCE * gaps.T @ gaps + (1 - _OWN_COVARIANCE) * alike) / n
        return cls(
            references, weights, ranks.mean(axis=0), covariance, np.zeros_like(spreads, bool), n, n
        )

    def given(self, dataset: int, rank: float | None = None) -> Self:
        """Learn one rank. Without its value, only the narrowing is foreseen."""
        column, seen = self.covariance[dataset], self.seen.copy()
        gain, seen[dataset] = column / column[dataset], True
        surprise = 0 if rank is None else rank - self.mean[dataset]
        return replace(
            self,
            mean=self.mean + gain * surprise,
            covariance=(self.covariance - np.outer(gain, column)) * np.outer(~seen, ~seen),
            seen=seen,
            df=self.df + 1,
            misfit=self.misfit + (self._scale if rank is None else surprise**2 / column[dataset]),
        )

    @property
    def left(self) -> np.ndarray:
        """Whether each dataset counts, and has not been seen."""
        return (self.weights[0] > 0) & ~self.seen

    @property
    def mean_rank(self) -> float:
        """The estimate."""
        return float(self._possible(self.mean) @ self.weights[0])

    @property
    def half_width(self) -> float:
        """Of the 95% interval after a fixed set of datasets, before it is cut to the possible."""
        return self._half_width(_ALPHA)

    @property
    def interval(self) -> tuple[float, float]:
        """The 95% interval. It is wider where a sweep would stop, to allow for the stopping."""
        half_width = self._half_width(_ALPHA_AT_STOP if self.is_settled() else _ALPHA)
        ends = [self._possible(np.where(self.seen, self.mean, end)) for end in (-np.inf, np.inf)]
        wide = self.mean_rank + half_width * np.array([-1, 1])
        low, high = wide.clip(*(np.array(ends) @ self.weights[0]))
        return float(low), float(high)

    def best_next(self, costs: np.ndarray, allowed: np.ndarray) -> int | None:
        """Return the dataset that removes the most variance for its cost, if any is left."""
        choices = np.flatnonzero(self.left & allowed)
        if not len(choices):
            return None
        variances = self.covariance[choices, choices]
        gains = (self.covariance[choices] @ self.weights[0]) ** 2 / variances
        return int(choices[np.argmax(gains / costs[choices])])

    def places(self, alpha: float = _ALPHA) -> tuple[int, int]:
        """Return the interval of its place by mean rank."""
        low, high = np.quantile(self._drawn_places, [alpha / 2, 1 - alpha / 2], method="nearest")
        return int(low), int(high)

    def is_settled(self) -> bool:
        """Whether the place is known, from enough datasets to trust that."""
        if not self.left.any():
            return True
        return bool(self.seen.sum() >= FEWEST_SEEN) and len(set(self.places(_ALPHA_AT_STOP))) == 1

    def _half_width(self, alpha: float) -> float:
        variance = self._scale * self.weights[0] @ self.covariance @ self.weights[0]
        return float(stdtrit(self.df, 1 - alpha / 2) * np.sqrt(max(variance, 0)))

    @cached_property
    def _drawn_places(self) -> np.ndarray:
        rng = generator(0)
        values, vectors = np.linalg.eigh(self.covariance)
        noise = rng.standard_normal((_N_DRAWS, len(values))) * np.sqrt(values.clip(0)) @ vectors.T
        noise *= np.sqrt(self.misfit / rng.chisquare(self.df, (_N_DRAWS, 1)))
        ranks = self._possible(np.where(self.seen, self.mean, (self.mean + noise).round()))
        mean_ranks = ranks @ self.weights[0] - (0 if self.joins else 0.5)
        moves_others = (self.weights[0] > 0) & self.joins
        places = np.ones(_N_DRAWS, int)
        for theirs, weights in zip(np.nan_to_num(self.references), self.weights[1:], strict=True):
            pushed = (theirs + 1 - ranks).clip(0, 1) @ (weights * moves_others)
            places += rounded(theirs @ weights + pushed - mean_ranks) < 0
        return places

    @property
    def _scale(self) -> float:
        return self.misfit / self.df

    def _possible(self, ranks: np.ndarray) -> np.ndarray:
        return ranks.clip(1, 1 + np.count_nonzero(~np.isnan(self.references), axis=0))
