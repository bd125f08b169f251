"""Replays a published table: each learned model is held out, and its results revealed on request.

The truth is its mean rank in the whole table. Costs are equal, or simulated: log-normal with a
median of 2.7 minutes and a mean of 21.7, and known to the planner.
"""

import argparse
from collections.abc import Iterator
from dataclasses import replace
from pathlib import Path

import numpy as np
import pandas as pd

import cortally
from cortally.analysis.outlook import Outlook, outlook
from cortally.base.errors import collect_notes

MEDIAN, MEAN = 2.7, 21.7
Case = tuple[Outlook, np.ndarray, int]
"""An outlook that has never met the model, its hidden rank on each dataset, and its true place."""


def held_out(path: Path) -> Iterator[Case]:
    table = pd.read_csv(path)
    ranks = table.pivot(index="model", columns="task", values="mean").rank(ascending=False)
    places = ranks.mean(axis=1).rank(method="min")
    for model in sorted(set(table.loc[table["model_kind"] != "baseline", "model"])):
        own = table["model"] == model
        others = table[~own & table["task"].isin(table.loc[own, "task"])]
        with collect_notes(quiet=True):
            blind = outlook(cortally.load_df(others, missing="ignore")._data, model, None)
        hidden = ranks.loc[model, [dataset.task for dataset in blind.datasets]].to_numpy()
        yield blind, hidden, int(places[model])


def follow(case: Case, costs: np.ndarray, budget: float) -> tuple[float, bool]:
    """Return the absolute error when the budget is spent, and whether the interval holds."""
    now, hidden = replace(case[0], seconds=costs), case[1]
    while (j := now.best_next(budget)) is not None:
        now, budget = replace(now, forecast=now.forecast.given(j, hidden[j])), budget - costs[j]
    low, high = now.forecast.interval
    return abs(now.forecast.mean_rank - hidden.mean()), low - 1e-9 <= hidden.mean() <= high + 1e-9


def cheapest_first(hidden: np.ndarray, costs: np.ndarray, budget: float) -> float:
    order = costs.argsort()
    return abs(hidden[order[costs[order].cumsum() <= budget]].mean() - hidden.mean())


def until_settled(case: Case, costs: np.ndarray) -> tuple[float, bool]:
    """Return the share of the compute that is spent, and whether the place is then right."""
    forecast, hidden, place = case[0].forecast, *case[1:]
    while not forecast.is_settled():
        j = forecast.best_next(costs, forecast.left)
        forecast = forecast.given(j, hidden[j])
    return costs[forecast.seen].sum() / costs.sum(), forecast.places()[0] == place


def simulated_costs(seed: int, count: int) -> np.ndarray:
    sigma = np.sqrt(2 * np.log(MEAN / MEDIAN))
    return np.random.default_rng(seed).lognormal(np.log(MEDIAN), sigma, count)


def replay(cases: list[Case], n_draws: int) -> dict[str, tuple[float, float, float]]:
    """Return the mean absolute error, the coverage, and the error of the plain alternative."""
    rng, equal, spread = np.random.default_rng(0), [], []
    for case in cases:
        hidden = case[1]
        third = round(len(hidden) / 3)
        plain = [abs(rng.permutation(hidden)[:third].mean() - hidden.mean()) for _ in range(500)]
        equal.append((*follow(case, np.ones(len(hidden)), third), np.mean(plain)))
        for seed in range(n_draws):
            costs = simulated_costs(seed, len(hidden))
            tenth = costs.sum() / 10
            spread.append((*follow(case, costs, tenth), cheapest_first(hidden, costs, tenth)))
    return {"equal": tuple(np.mean(equal, axis=0)), "simulated": tuple(np.mean(spread, axis=0))}


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("table", type=Path, help="neuralbench_published.csv")
    parser.add_argument("--draws", type=int, default=500, help="of the costs")
    parser.add_argument("--stops", type=int, default=5, help="draws on which the stop is tried")
    args = parser.parse_args()
    cases = list(held_out(args.table))
    print(f"{len(cases)} models\n| Costs | Error | Coverage | Plain error |\n|---|---|---|---|")
    for costs, (error, coverage, plain) in replay(cases, args.draws).items():
        print(f"| {costs} | {error:.3f} | {coverage:.1%} | {plain:.3f} |", flush=True)
    stops = [
        until_settled(case, simulated_costs(seed, len(case[1])))
        for case in cases
        for seed in range(args.stops)
    ]
    spent, right = np.mean(stops, axis=0)
    print(f"Until the place is settled: {spent:.0%} of the compute, and right in {right:.0%}.")


if __name__ == "__main__":
    main()
