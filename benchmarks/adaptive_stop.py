"""Simulates adaptive sweeps with the product's stopping rule and interval."""

from typing import NamedTuple

import numpy as np
from scipy.stats import rankdata

from cortally.stats.rank_forecast import RankForecast

MEDIAN_MINUTES, MEAN_MINUTES = 2.7, 21.7


class Case(NamedTuple):
    """A forecast that has never met the model, its rank on each dataset, and its true place."""

    forecast: RankForecast
    hidden: np.ndarray
    place: int


def equal_models(n_others: int, n_tasks: int, rng: np.random.Generator) -> Case:
    """Hold one model out of a simulated table in which all differences are noise."""
    scores = rng.random((1 + n_others, n_tasks))
    ranks, weights = rankdata(-scores, axis=0), np.full(scores.shape, 1 / n_tasks)
    forecast = RankForecast.before(rankdata(-scores[1:], axis=0), np.ones(n_others, bool), weights)
    return Case(forecast, ranks[0], int(rankdata(ranks.sum(axis=1), method="min")[0]))


def simulated_costs(rng: np.random.Generator, count: int) -> np.ndarray:
    sigma = np.sqrt(2 * np.log(MEAN_MINUTES / MEDIAN_MINUTES))
    return rng.lognormal(np.log(MEDIAN_MINUTES), sigma, count)


def until_settled(case: Case, costs: np.ndarray) -> RankForecast:
    forecast = case.forecast
    while not forecast.is_settled():
        dataset = forecast.best_next(costs, forecast.left)
        forecast = forecast.given(dataset, case.hidden[dataset])
    return forecast


def covers(forecast: RankForecast, hidden: np.ndarray) -> bool:
    low, high = forecast.interval
    return bool(low - 1e-9 <= hidden.mean() <= high + 1e-9)


def replicate(rng: np.random.Generator, n_others: int = 3, n_tasks: int = 6) -> bool:
    """Whether the interval holds the final mean rank, in one sweep that stops early.

    A sweep that runs every dataset knows the mean rank exactly, so it is drawn again.
    """
    while True:
        case = equal_models(n_others, n_tasks, rng)
        forecast = until_settled(case, simulated_costs(rng, n_tasks))
        if forecast.left.any():
            return covers(forecast, case.hidden)
