"""The one error model: mean normalised scores, with variance from seeds, people and tasks."""

from collections.abc import Iterable, Mapping, Sequence
from dataclasses import dataclass, field, replace
from functools import cached_property
from typing import Literal, get_args

import numpy as np
from scipy.special import stdtr, stdtrit

from cortally.metrics.leave_out import FEWEST_UNITS
from cortally.scores.unit_errors import Sample, effective_df
from cortally.stats.common import rounded
from cortally.stats.units import vote_weights

Level = Literal["seeds", "trials", "subjects", "tasks"]
LEVELS: tuple[Level, ...] = get_args(Level)
# In cross-validation, i's label shapes the prediction for j, and j's that for i. Without a signal,
# the two hits then correlate at 2 / pi, which a jackknife of the predictions cannot see.
CROSS_VALIDATED = 1 + 2 / np.pi
# Below this, an error is only the rounding of scores that were kept in 32 bits.
_NO_ERROR = 1e-7


@dataclass(frozen=True)
class Estimates:
    """Some weighted sums of models' scores. An ``error`` that is unknown is NaN.

    ``parts`` has the variances from seeds, from units within datasets, and from tasks.
    """

    mean: np.ndarray
    error: np.ndarray
    df: np.ndarray
    parts: np.ndarray

    def half_width(self, alpha: float | np.ndarray) -> np.ndarray:
        """Return half of Student's interval. Each may have an ``alpha`` of its own."""
        # A complex number holds both, so that each quantile is computed once.
        distinct, places = np.unique(self.df + 1j * np.asarray(alpha), return_inverse=True)
        return -stdtrit(distinct.real, distinct.imag / 2)[places] * self.error

    def p_below(self, value: float) -> np.ndarray:
        """Return the one-sided p-value against ``value``, or the posterior mass below it."""
        return stdtr(self.df, rounded(value - self.mean) / self.error)

    @property
    def shares(self) -> np.ndarray:
        """Each part's share of the variance; NaN where the error is unknown."""
        total = self.parts.sum(axis=0)
        return self.parts / np.where((total > 0) & (self.error > 0), total, np.nan)


@dataclass(frozen=True)
class Spread:
    """A dataset's :class:`~cortally.scores.unit_errors.Sample` as arrays, on the normalised scale.

    ``values`` has the shape (n_models, n_units).
    """

    names: tuple[str, ...]
    shares: np.ndarray
    values: np.ndarray
    seed_noise: np.ndarray
    count: int
    df: float
    doubt: float = 0

    @classmethod
    def of(cls, sample: Sample, models: Sequence[str], span: float) -> "Spread":
        """Divide by the scale's ``span``. No unit moves a model that only counts as the floor."""
        scale = np.sqrt(CROSS_VALIDATED if sample.cross_validated else 1) / span
        none = [0.0] * len(sample.shares)
        return cls(
            names=tuple(sample.shares),
            shares=np.array(list(sample.shares.values())),
            values=scale * np.array([sample.values.get(model, none) for model in models]),
            seed_noise=scale**2 * np.array([sample.seed_noise.get(model, 0) for model in models]),
            count=sample.count,
            df=sample.df,
            doubt=sample.doubt / span,
        )

    def supposing(self, count: int) -> "Spread":
        """Return the spread to expect of so many units like these."""
        ratio = self.count / count
        return replace(
            self,
            values=self.values * np.sqrt(ratio),
            count=count,
            df=max((self.df + 1) / ratio - 1, 1),
            doubt=self.doubt * ratio,
        )


@dataclass(frozen=True)
class VarianceComponents:
    """What is known of each model on each dataset. Higher is better.

    Attributes
    ----------
    cells, seed_variance, seed_df, flattered : arrays of shape (n_models, n_datasets)
        The mean over seeds, that mean's variance, its degrees of freedom, and whether the score
        may flatter the model, as when it saw the dataset in pretraining.
    units : dict
        The datasets of each task. Each task has the same weight.
    cohorts : tuple
        For each dataset, the name of its people if it is stated. Otherwise None.
    level : str or None
        What the errors cover. With None, they are unknown.
    by_task : bool
        Whether, at the level of tasks, a task's datasets make one independent unit.
    unpaired : tuple of str
        The models that lack the others' units, and so have unknown errors.
    draws : mapping
        For each model whose seed draws the same random weights on every dataset, its scores, of
        shape (n_datasets, n_seeds).
    """

    models: tuple[str, ...]
    cells: np.ndarray
    seed_variance: np.ndarray
    seed_df: np.ndarray
    flattered: np.ndarray
    spreads: tuple[Spread | None, ...]
    units: dict[str, list[int]]
    cohorts: tuple[str | None, ...]
    level: Level | None = None
    by_task: bool = True
    unpaired: tuple[str, ...] = ()
    draws: Mapping[str, np.ndarray] = field(default_factory=dict)

    @cached_property
    def weights(self) -> np.ndarray:
        """Each dataset's weight in the mean over units."""
        return vote_weights(np.ones(self.cells.shape[1], bool), self.units)

    @cached_property
    def means(self) -> np.ndarray:
        """Each model's mean normalised score."""
        return rounded(self.cells @ self.weights)

    @property
    def means_without_each(self) -> np.ndarray:
        """The mean scores without each dataset in turn, of shape (n_models, n_datasets)."""
        return self.cells @ vote_weights(~np.eye(self.cells.shape[1], dtype=bool), self.units).T

    @property
    def best_first(self) -> list[int]:
        """The models' positions, by their mean score."""
        return np.argsort(-self.means, kind="stable").tolist()

    @cached_property
    def clusters(self) -> list[list[int]]:
        """The independent units at the level of tasks. Datasets of one cohort share one."""
        links = {
            dataset: [("task", task)] if self.by_task else []
            for task, datasets in self.units.items()
            for dataset in datasets
        }
        for dataset, cohort in enumerate(self.cohorts):
            if dataset in links and cohort is not None:
                links[dataset].append(("cohort", cohort))
        return _connected(links)

    def only(self, datasets: Iterable[int]) -> "VarianceComponents":
        """Keep some datasets."""
        kept = set(datasets)
        units = {name: [j for j in members if j in kept] for name, members in self.units.items()}
        return replace(self, units={name: members for name, members in units.items() if members})

    def of_models(self, kept: Sequence[int]) -> "VarianceComponents":
        """Keep the models at these positions."""
        rows = list(kept)
        return replace(
            self,
            models=tuple(self.models[i] for i in rows),
            cells=self.cells[rows],
            seed_variance=self.seed_variance[rows],
            seed_df=self.seed_df[rows],
            flattered=self.flattered[rows],
            spreads=tuple(
                s and replace(s, values=s.values[rows], seed_noise=s.seed_noise[rows])
                for s in self.spreads
            ),
        )

    def scaled(self, factors: np.ndarray) -> "VarianceComponents":
        """Multiply each dataset's scores by its factor."""
        return replace(
            self,
            cells=self.cells * factors,
            seed_variance=self.seed_variance * factors**2,
            draws={model: scores * factors[:, None] for model, scores in self.draws.items()},
            spreads=tuple(
                s
                and replace(
                    s, values=s.values * x, seed_noise=s.seed_noise * x**2, doubt=s.doubt * x
                )
                for s, x in zip(self.spreads, factors, strict=True)
            ),
        )

    @property
    def seed_luck(self) -> np.ndarray:
        """Each model's variance from what a seed does to all units alike. It may be negative."""
        luck = self.seed_variance @ self.weights**2
        for weight, spread in zip(self.weights, self.spreads, strict=True):
            if spread is not None:
                luck = luck - weight**2 * spread.seed_noise
        return luck

    def contrasts(self, pairs: Sequence[tuple[int, int]]) -> np.ndarray:
        """Return the coefficients of each pair's difference."""
        first, second = np.reshape(np.array(pairs, int), (-1, 2)).T
        identity = np.eye(len(self.models))
        return identity[first] - identity[second]

    def estimate(self, coefficients: np.ndarray) -> Estimates:
        """Estimate each row's sum of models' means. An error of zero is unknown."""
        mean, parts = rounded(coefficients @ self.means), np.zeros((3, len(coefficients)))
        parts[0] = coefficients**2 @ self.seed_variance @ self.weights**2
        parts[0] += self._from_draws(coefficients)[0]
        variance, df, from_units = self._within_datasets(coefficients)
        parts[1] = np.maximum(variance - parts[0], 0)
        known = variance if self.level == "seeds" else from_units
        if self.level == "tasks" and len(self.clusters) < FEWEST_UNITS:
            known = np.zeros(len(mean))
        elif self.level == "tasks":
            across, df = self._across_datasets(coefficients)
            parts[2] = np.maximum(across - variance, 0)
            least = sum(least for cohort in self._sources for _, least, _ in cohort)
            variance = known = np.maximum(across, (coefficients**2).sum(axis=1) * least)
        is_known = (known > _NO_ERROR**2) & (self.level is not None)
        is_known &= ~coefficients[:, np.isin(self.models, self.unpaired)].any(axis=1)
        return Estimates(mean, np.where(is_known, np.sqrt(variance), np.nan), df, parts)

    def _within_datasets(self, coefficients: np.ndarray) -> tuple[np.ndarray, ...]:
        """Return the variance, Satterthwaite's degrees of freedom, and the units' part."""
        sources = [] if self.level == "seeds" else self._sources
        squares = coefficients**2
        from_units, doubt = np.zeros((2, len(coefficients)))
        for cohort in sources:
            # People of one cohort who cannot be matched by name may be the same people.
            deviation = sum(
                np.sqrt(np.maximum(((coefficients @ values) ** 2).sum(1), squares.sum(1) * least))
                for values, least, _ in cohort
            )
            from_units += deviation**2
            doubt += deviation**4 / min(df for *_, df in cohort)
        # The units' values hold the seeds' noise on each unit, but not what moves all units alike.
        each = self.seed_variance * self.weights**2
        whole = each.sum(axis=1)
        seeds = np.maximum(self.seed_luck, 0) if sources else whole
        each *= np.divide(seeds, whole, out=np.zeros(len(whole)), where=whole > 0)[:, None]
        from_draws, per_df = self._from_draws(coefficients)
        variance = from_units + squares @ seeds + from_draws
        doubt += squares**2 @ (each**2 / np.maximum(self.seed_df, 1)).sum(axis=1)
        doubt += variance * per_df
        df = np.divide(variance**2, doubt, out=np.ones(len(doubt)), where=doubt > 0)
        return variance, df, from_units

    def _from_draws(self, coefficients: np.ndarray) -> tuple[np.ndarray, np.ndarray]:
        """Return the seeds' covariance between datasets, and that over its degrees of freedom.

        With three seeds it is often estimated far too low, which Satterthwaite's squared shares
        would pass over. So its share lowers the degrees of freedom unsquared.
        """
        variance, per_df = np.zeros((2, len(coefficients)))
        for model in sorted(self.draws.keys() & set(self.models)):
            scores = self.draws[model] * self.weights[:, None]
            n_seeds = scores.shape[1]
            shared = scores.sum(axis=0).var(ddof=1) - scores.var(axis=1, ddof=1).sum()
            part = coefficients[:, self.models.index(model)] ** 2 * max(shared, 0) / n_seeds
            variance += part
            per_df += part / (n_seeds - 1)
        return variance, per_df

    @cached_property
    def _sources(self) -> list[list[tuple[np.ndarray, float, float]]]:
        """For each cohort, its weighted values, least variance and degrees of freedom.

        Units of one name in several datasets are one unit, unless their cohorts differ.
        """
        spreads = {j: s for j, s in enumerate(self.spreads) if s is not None and self.weights[j]}
        links = {j: [(self.cohorts[j], name) for name in s.names] for j, s in spreads.items()}
        cohorts: dict[object, list[tuple[np.ndarray, float, float]]] = {}
        for datasets in _connected(links):
            names = dict.fromkeys(name for j in datasets for name in spreads[j].names)
            places = {name: place for place, name in enumerate(names)}
            values, shares = np.zeros((len(self.models), len(names))), np.zeros(len(names))
            least = 0.0
            for j in datasets:
                spread, weight = spreads[j], self.weights[j]
                at = [places[name] for name in spread.names]
                values[:, at] += weight * spread.values
                shares[at] += weight * spread.shares
                least += (weight * spread.doubt) ** 2
            first = spreads[datasets[0]]
            # A spread's own degrees of freedom may be for supposed units, or for folds.
            df = effective_df(shares) * first.df / effective_df(first.shares)
            cohort = self.cohorts[datasets[0]] or datasets[0]
            cohorts.setdefault(cohort, []).append((values, least, df))
        return list(cohorts.values())

    def _across_datasets(self, coefficients: np.ndarray) -> tuple[np.ndarray, np.ndarray]:
        """A jackknife over the clusters holds every other error. Of equal ones it is the t-test."""
        n_rows, n_clusters = len(coefficients), len(self.clusters)
        weights = np.array([self.weights[members].sum() for members in self.clusters])
        sums = np.column_stack(
            [self.cells[:, members] @ self.weights[members] for members in self.clusters]
        )
        means = sums.sum(axis=1, keepdims=True)
        moves = coefficients @ ((means - sums) / (1 - weights) - means)
        variance = (moves**2).sum(axis=1) * (n_clusters - 1) / n_clusters
        df = np.full(n_rows, effective_df(weights))
        # What moves all datasets alike is hidden from the jackknife.
        from_draws, per_df = self._from_draws(coefficients)
        whole = variance + from_draws
        doubt = variance**2 / df + whole * per_df
        return whole, np.divide(whole**2, doubt, out=df, where=per_df > 0)


def _connected(links: Mapping[int, Sequence[object]]) -> list[list[int]]:
    """Gather the datasets that share a link, directly or through others."""
    groups = {dataset: [dataset] for dataset in links}
    firsts: dict[object, int] = {}
    for dataset, its_links in links.items():
        for other in {firsts.setdefault(link, dataset) for link in its_links}:
            if groups[other] is not groups[dataset]:
                joined = groups[other] + groups[dataset]
                groups |= dict.fromkeys(joined, joined)
    return [sorted(group) for dataset, group in groups.items() if dataset == min(group)]
