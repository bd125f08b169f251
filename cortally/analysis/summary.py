"""The analyses of a benchmark run, and the leaderboard and verdict that they add up to."""

from collections.abc import Callable
from dataclasses import dataclass
from typing import Any

import pandas as pd

from cortally.analysis import comparisons, rankings
from cortally.analysis.options import ReportOptions
from cortally.analysis.prepared import Prepared
from cortally.analysis.results import BayesianResult, ProfileResult, Result
from cortally.analysis.verdict import verdict
from cortally.base.errors import TooFewScoresError, collect_notes, counted, listing, warn
from cortally.scores.grid import mean_of_present
from cortally.stats.common import rounded
from cortally.stats.units import group_datasets, group_means


@dataclass(frozen=True)
class Summary:
    """A benchmark's results.

    Attributes
    ----------
    leaderboard : DataFrame
        A row for each model, best first.
    results : dict
        Each analysis that could be made, by the stem of its files.
    verdict, notes : list of str
        Who leads, in words, and what was left out or assumed.
    """

    leaderboard: pd.DataFrame
    results: dict[str, Result]
    verdict: list[str]
    notes: list[str]


def summarize(data: Prepared, options: ReportOptions) -> Summary:
    """Run every analysis. One that the table is too small for is left out, with its reason."""
    results: dict[str, Result] = {}
    with collect_notes() as notes:
        for stem, (analysis, *arguments) in _analyses(options).items():
            try:
                results[stem] = data.run(analysis, *arguments)
            except TooFewScoresError as error:
                warn(f"Left out {stem}. {error}")
    board = _leaderboard(data, results, options)
    metrics = listing(dict.fromkeys(dataset.metric for dataset in data.grid.datasets), limit=4)
    over = f"{rankings.over_units(data, options.unit)[0]}, scored by {metrics}"
    words = verdict(board, results, over)
    return Summary(board, results, words, [*data.notes, *notes, *_at_chance(data)])


def _analyses(o: ReportOptions) -> dict[str, tuple[Callable[..., Result], *tuple[Any, ...]]]:
    seed = o.random_state
    return {
        "mean_ranks": (rankings.mean_ranks, "average", o.unit),
        "iqm_ranking": (rankings.iqm_ranking, o.n_bootstrap, seed, None, o.unit),
        "normalized": (rankings.normalized_scores, o.unit),
        "bayesian_comparison": (
            comparisons.bayesian_comparison,
            *(o.rope, None, None, seed, o.n_draws, o.unit),
        ),
        "performance_profiles": (rankings.performance_profiles, o.unit),
    }


def _leaderboard(
    data: Prepared, results: dict[str, Result], options: ReportOptions
) -> pd.DataFrame:
    grid = data.grid
    board = results["mean_ranks"].table.set_index("model")[["mean_rank"]]
    board[["iqm", "iqm_low", "iqm_high", "mean_normalized"]] = float("nan")
    if "iqm_ranking" in results:
        board[["iqm", "iqm_low", "iqm_high"]] = results["iqm_ranking"].table.set_index("model")
        means = mean_of_present(data.units(options.unit).cells)
        board["mean_normalized"] = pd.Series(rounded(means), grid.models)
    if len({dataset.metric for dataset in grid.datasets}) == 1:
        _, groups = group_datasets(grid.datasets, options.unit)
        board["mean_score"] = pd.Series(
            mean_of_present(group_means(grid.cells, groups)), grid.models
        )
    if isinstance(profiles := results.get("performance_profiles"), ProfileResult):
        board["profile_area"] = profiles.aup
    board["n_runs"] = data.rows().groupby("model").size()
    keys = board[["mean_rank", "iqm"]].apply(rounded)
    board = board.loc[keys.sort_values(["mean_rank", "iqm", "model"], ascending=[1, 0, 1]).index]
    if isinstance(bayesian := results.get("bayesian_comparison"), BayesianResult):
        board = board.join(_against(bayesian.table, board.index[0]))
    return board.reset_index()


def _against(pairs: pd.DataFrame, leader: str) -> pd.DataFrame:
    columns = ["p_leader_better", "p_equiv_to_leader", "p_better_than_leader"]
    first = pairs[pairs["model_a"] == leader].set_index("model_b").iloc[:, 1:]
    second = pairs[pairs["model_b"] == leader].set_index("model_a").iloc[:, :0:-1]
    return pd.concat([side.set_axis(columns, axis=1) for side in (first, second)])


def _at_chance(data: Prepared) -> list[str]:
    rows = data.rows()
    notes = []
    if "control" in rows and rows["control"].notna().any():
        notes.append(
            "Labels were shuffled: this is a control, and every model should be at chance."
        )
    if "at_chance" in rows and (flagged := rows["at_chance"].eq(True)).any():
        shares = flagged.groupby(rows["model"]).agg(["sum", "size"]).query("sum > 0")
        each = (f"{m} in {n} of {counted(total, 'run')}" for m, n, total in shares.itertuples())
        notes.append(f"Not above chance: {listing(each)}.")
    return notes
