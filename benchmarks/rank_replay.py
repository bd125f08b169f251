"""Replays a published table: each learned model is held out, and its results revealed on request.

The truth is its mean rank in the whole table. Costs are equal, or simulated: log-normal with a
median of 2.7 minutes and a mean of 21.7, and known to the planner.
"""

import argparse
from pathlib import Path

import numpy as np
import pandas as pd

import cortally
from benchmarks.adaptive_stop import Case, covers, equal_models, simulated_costs, until_settled
from cortally.analyses.forecast import forecast_model
from cortally.base.notes import collect_notes

SMALL = (5, 12), (2, 12), (2, 6), (2, 4)


def learned(table: pd.DataFrame) -> list[str]:
    return sorted(set(table.loc[table["model_kind"] != "baseline", "model"]))


def hold_out(table: pd.DataFrame, model: str) -> Case:
    ranks = table.pivot(index="model", columns="task", values="mean").rank(ascending=False)
    own = table["model"] == model
    others = table[~own & table["task"].isin(table.loc[own, "task"])]
    with collect_notes(quiet=True):
        blind = forecast_model(cortally.load_df(others, missing="ignore")._data, model, None)
    hidden = ranks.loc[model, [dataset.task for dataset in blind.datasets]].to_numpy()
    return Case(blind.forecast, hidden, int(ranks.mean(axis=1).round(9).rank(method="min")[model]))


def small_case(table: pd.DataFrame, n_others: int, n_tasks: int, seed: int) -> Case:
    """Hold one model out of a random part of the table."""
    rng, whole = np.random.default_rng(seed), table.groupby("task")["model"].agg(set)
    models = rng.choice(learned(table), 1 + n_others, replace=False).tolist()
    tasks = rng.choice(whole.index[whole >= set(models)], n_tasks, replace=False)
    return hold_out(table[table["model"].isin(models) & table["task"].isin(tasks)], models[0])


def follow(case: Case, costs: np.ndarray, budget: float) -> tuple[float, bool]:
    """Return the absolute error when the budget is spent, and whether the interval holds."""
    forecast, hidden, _ = case
    while (j := forecast.best_next(costs, costs <= budget)) is not None:
        forecast, budget = forecast.given(j, hidden[j]), budget - costs[j]
    return abs(forecast.mean_rank - hidden.mean()), covers(forecast, hidden)


def cheapest_first(hidden: np.ndarray, costs: np.ndarray, budget: float) -> float:
    order = costs.argsort()
    return abs(hidden[order[costs[order].cumsum() <= budget]].mean() - hidden.mean())


def stop_figures(case: Case, costs: np.ndarray) -> dict[str, float]:
    """Return what is spent until the stop, and after an early stop what is right."""
    forecast = until_settled(case, costs)
    spent = {
        "datasets": forecast.seen.mean(),
        "compute": costs[forecast.seen].sum() / costs.sum(),
        "early": forecast.left.any(),
    }
    if not spent["early"]:
        return spent
    is_right = forecast.places()[0] == case.place
    return spent | {"place": is_right, "covered": covers(forecast, case.hidden)}


def replay(cases: list[Case], n_draws: int) -> dict[str, tuple[float, float, float]]:
    """Return the mean absolute error, the coverage, and the error of the plain alternative."""
    rng, equal, spread = np.random.default_rng(0), [], []
    for case in cases:
        hidden = case.hidden
        third = round(len(hidden) / 3)
        plain = [abs(rng.permutation(hidden)[:third].mean() - hidden.mean()) for _ in range(500)]
        equal.append((*follow(case, np.ones(len(hidden)), third), np.mean(plain)))
        for seed in range(n_draws):
            costs = simulated_costs(np.random.default_rng(seed), len(hidden))
            tenth = costs.sum() / 10
            spread.append((*follow(case, costs, tenth), cheapest_first(hidden, costs, tenth)))
    return {"equal": tuple(np.mean(equal, axis=0)), "simulated": tuple(np.mean(spread, axis=0))}


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("table", type=Path, help="neuralbench_published.csv")
    parser.add_argument("--draws", type=int, default=500, help="of the costs")
    parser.add_argument("--boards", type=int, default=1000, help="small leaderboards of each size")
    args = parser.parse_args()
    table = pd.read_csv(args.table)
    cases = [hold_out(table, model) for model in learned(table)]
    print(f"{len(cases)} models\n| Costs | Error | Coverage | Plain error |\n|---|---|---|---|")
    for costs, (error, coverage, plain) in replay(cases, args.draws).items():
        print(f"| {costs} | {error:.3f} | {coverage:.1%} | {plain:.3f} |", flush=True)
    print("| Scores | Other models | Tasks | Run | Compute | Stops early | Place right | Covered |")
    rng = np.random.default_rng(0)
    boards = {("published", table["model"].nunique() - 1, table["task"].nunique()): cases * 10}
    for size in SMALL:
        boards["published", *size] = [small_case(table, *size, seed) for seed in range(args.boards)]
    for size in SMALL:
        boards["simulated", *size] = [equal_models(*size, rng) for _ in range(args.boards)]
    for board, held_out in boards.items():
        rows = [stop_figures(case, simulated_costs(rng, len(case.hidden))) for case in held_out]
        shares = pd.DataFrame(rows, dtype=float).mean()
        cells = [*map(str, board), *(f"{share:.0%}" for share in shares)]
        print(f"| {' | '.join(cells)} |", flush=True)


if __name__ == "__main__":
    main()
