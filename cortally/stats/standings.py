"""All that follows from the error model: differences, tiers, rank intervals and P(first).

A score may flatter its model, as when it saw the dataset in pretraining. Each claim in its favour
is then the weaker of two: that from all datasets, and that from the unseen ones.
"""

from collections.abc import Iterator, Sequence
from dataclasses import dataclass
from itertools import combinations, product

import numpy as np
import pandas as pd

from cortally.stats.common import blocks, generator
from cortally.stats.pairs import shares_of_largest
from cortally.stats.variance_components import Estimates, VarianceComponents


@dataclass(frozen=True)
class Differences:
    """The differences a - b of some pairs. Where the error is unknown, all else is NaN.

    ``fair_to_b`` has a - b on the datasets that a has not seen, and ``fair_to_a`` has b - a on
    those that b has not seen.
    """

    whole: Estimates
    fair_to_b: Estimates
    fair_to_a: Estimates

    @classmethod
    def of(cls, components: VarianceComponents, pairs: Sequence[tuple[int, int]]) -> "Differences":
        """Estimate these pairs of positions."""
        contrasts = components.contrasts(pairs)
        whole, sides = components.estimate(contrasts), []
        for side, sign in enumerate((1, -1)):
            mean, error, df = sign * whole.mean, whole.error.copy(), whole.df.copy()
            for models, unseen in _unseen(components):
                rows = np.isin([pair[side] for pair in pairs], models)
                if unseen is None:
                    error[rows] = np.nan
                else:
                    part = unseen.estimate(sign * contrasts[rows])
                    mean[rows], error[rows], df[rows] = part.mean, part.error, part.df
            sides.append(Estimates(mean, error, df, whole.parts))
        return cls(whole, *sides)

    def interval(self, alpha: float | np.ndarray) -> tuple[np.ndarray, np.ndarray]:
        """Return the ends. One is infinite if too little is left that the model has not seen."""
        half = self.whole.half_width(alpha)
        low, high = (
            np.nan_to_num(side.mean - side.half_width(alpha), nan=-np.inf, neginf=-np.inf)
            for side in (self.fair_to_b, self.fair_to_a)
        )
        return np.minimum(self.whole.mean - half, low), np.maximum(self.whole.mean + half, -high)

    def doubts(self, margin: float) -> tuple[np.ndarray, np.ndarray]:
        """Return the one-sided p-values of a, and of b, leading by more than ``margin``."""
        whole = self.whole
        mirrored = Estimates(-whole.mean, whole.error, whole.df, whole.parts)
        of_a, of_b = (
            np.maximum(both.p_below(margin), np.nan_to_num(fair.p_below(margin), nan=1))
            for both, fair in ((whole, self.fair_to_b), (mirrored, self.fair_to_a))
        )
        return of_a, of_b

    @property
    def p_values(self) -> np.ndarray:
        """Two-sided, against 0, and not corrected."""
        return np.minimum(2 * np.minimum(*self.doubts(0)), 1)

    def posterior(self, rope: float) -> np.ndarray:
        """Return the probabilities of lying above, in and below the ROPE, from a flat prior."""
        of_a, of_b = self.doubts(rope)
        within = np.maximum(1 - np.add(*self.doubts(-rope)), 0)
        return np.column_stack([1 - of_a, within, 1 - of_b])

    def columns(self, alpha: float, n_tests: float | np.ndarray) -> dict[str, np.ndarray]:
        """Return intervals and tests that hold for ``n_tests`` at once, by Bonferroni's method."""
        low, high = self.interval(alpha / n_tests)
        p_values = self.p_values
        return {
            "difference": self.whole.mean,
            "CI_low": low,
            "CI_high": high,
            "p_value": p_values,
            "p_value_corrected": np.minimum(p_values * n_tests, 1),
            "significant": (low > 0) | (high < 0),
        }


@dataclass(frozen=True)
class Contest:
    """Which models compete for the first place, and how many tries each of them had.

    Attributes
    ----------
    stand_ins : array of shape (n_models,)
        The position of the row that was chosen in a model's place. A contender has its own.
    tries : array of shape (n_models,)
        The number of test scores that a model's own may be the best of.
    """

    stand_ins: np.ndarray
    tries: np.ndarray

    @property
    def contends(self) -> np.ndarray:
        """For each model, whether no other was chosen in its place."""
        return self.stand_ins == np.arange(len(self.stand_ins))

    @property
    def is_chosen(self) -> np.ndarray:
        """For each model, whether it was chosen in the place of others."""
        return np.bincount(self.stand_ins, minlength=len(self.stand_ins)) > 1

    def pairs(self, order: Sequence[int]) -> list[tuple[int, int]]:
        """Return all pairs of contenders, and then each other model with each contender."""
        contends = self.contends
        contenders = [model for model in order if contends[model]]
        passed_over = [model for model in order if not contends[model]]
        return [*combinations(contenders, 2), *product(passed_over, contenders)]

    def n_tests(self, pairs: Sequence[tuple[int, int]]) -> np.ndarray:
        """Return what Bonferroni's correction divides by, for each of these pairs.

        The contenders' pairs are corrected only for each other. A pair stands for as many tests
        as its chosen rows had tries, while a try that was not chosen has its own pairs.
        """
        sides = np.reshape(np.array(pairs, int), (-1, 2))
        of_contenders = self.contends[sides].all(axis=1)
        hidden = np.where(self.is_chosen, self.tries, 1)[sides].prod(axis=1)
        return np.where(of_contenders, of_contenders.sum(), len(sides)) * hidden


def standings(
    components: VarianceComponents,
    contest: Contest,
    alpha: float,
    n_draws: int,
    seed: int | None,
    *,
    with_pairs: bool = True,
) -> pd.DataFrame:
    """Return a row for each model, best first. Without any error, all but the score is blank.

    A model's rank interval leaves out a rank for each contender that it is separated from. A row
    that was passed over has the ranks that it would take in the chosen one's place, and no tier.
    Unless ``with_pairs``, there are only the scores' own intervals.
    """
    n_models, order = len(components.models), components.best_first
    scores = components.estimate(np.eye(n_models))
    half, lead = scores.half_width(alpha / contest.tries), scores.mean[:, None] - scores.mean
    rivals = contest.contends & (contest.stand_ins[:, None] != np.arange(n_models))
    table = pd.DataFrame(
        {
            "model": components.models,
            "score": scores.mean,
            "CI_low": scores.mean - half,
            "CI_high": scores.mean + half,
            "rank": 1 + (rivals & (lead < 0)).sum(axis=1),
            **dict.fromkeys(("rank_low", "rank_high", "p_first", "tier"), np.nan),
        }
    )
    if with_pairs and components.level is not None and rivals.any():
        pairs = contest.pairs(range(n_models))
        separated = np.zeros((n_models, n_models), bool)
        tests = Differences.of(components, pairs).columns(alpha, contest.n_tests(pairs))
        separated[*np.transpose(pairs)] = tests["significant"]
        separated = (separated | separated.T) & rivals
        table["rank_low"] = 1 + (separated & (lead < 0)).sum(axis=1)
        table["rank_high"] = 1 + (rivals & ~(separated & (lead > 0))).sum(axis=1)
        kept = np.flatnonzero(contest.contends)
        contenders = components.of_models(kept.tolist())
        tiers = _tiers(np.array(contenders.best_first), separated[np.ix_(kept, kept)])
        first = _p_first(contenders, tiers == 1, n_draws, seed)
        for models, unseen in _unseen(contenders):
            fair = np.nan if unseen is None else _p_first(unseen, tiers == 1, n_draws, seed)[models]
            first[models] = np.minimum(first[models], fair)
        table.loc[kept, "tier"], table.loc[kept, "p_first"] = tiers, first
    table = table.astype(dict.fromkeys(["rank_low", "rank_high", "tier"], "Int64"))
    return table.iloc[order]


def _unseen(
    components: VarianceComponents,
) -> Iterator[tuple[np.ndarray, VarianceComponents | None]]:
    """Yield models that saw the same datasets, with the components of the rest, if any is left."""
    seen = components.flattered & (components.weights > 0)
    for datasets in np.unique(seen[seen.any(axis=1)], axis=0):
        rest = components.only(np.flatnonzero(~datasets).tolist())
        yield np.flatnonzero((seen == datasets).all(axis=1)), rest if rest.units else None


def _p_first(
    components: VarianceComponents, contenders: np.ndarray, n_draws: int, seed: int | None
) -> np.ndarray:
    """Draw the means from a multivariate t whose differences have the pairs' errors.

    It is NaN if the error between two contenders is unknown, unless their scores are the same.
    """
    n_models = len(components.models)
    first, second = np.triu_indices(n_models, 1)
    gaps = components.estimate(components.contrasts(list(zip(first, second, strict=True))))
    unknown = np.isnan(gaps.error)
    if unknown.all() or (unknown & (gaps.mean != 0) & contenders[first] & contenders[second]).any():
        return np.full(n_models, np.nan)
    variances = np.zeros((n_models, n_models))
    variances[first, second] = variances[second, first] = np.nan_to_num(gaps.error) ** 2
    # Only the order matters, so each mean is drawn as its difference from the leader's.
    leader = components.best_first[0]
    values, vectors = np.linalg.eigh(
        (variances[leader, :, None] + variances[leader] - variances) / 2
    )
    root = vectors * np.sqrt(np.where(values > 1e-12 * values.max(), values, 0))
    df = np.median(gaps.df[~unknown])
    rng, firsts = generator(seed), np.zeros(n_models)
    for size in blocks(n_draws, n_models):
        noise = rng.standard_normal((n_models, size)) * np.sqrt(df / rng.chisquare(df, size))
        firsts += shares_of_largest(components.means[:, None] + root @ noise)
    return firsts / n_draws


def _tiers(order: np.ndarray, separated: np.ndarray) -> np.ndarray:
    """A tier reaches down to the last model that its best one is not separated from."""
    tiers, start = np.zeros(len(order), int), 0
    while start < len(order):
        stop = np.flatnonzero(~separated[order[start], order])[-1] + 1
        tiers[order[start:stop]] = tiers.max() + 1
        start = stop
    return tiers
