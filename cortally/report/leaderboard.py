"""The leaderboard: a row for each model, joined from the results of the analyses."""

import numpy as np
import pandas as pd

from cortally.analyses.forecast import incomplete_models
from cortally.analyses.options import ReportOptions
from cortally.analyses.profiles import ProfileResult
from cortally.analyses.result import Result
from cortally.analyses.scores import Scores
from cortally.base.phrases import listing
from cortally.scores.grid import mean_of_present
from cortally.scores.model_variants import checkpoints, tuning_budgets
from cortally.scores.published import with_source
from cortally.scores.table import base_name, flags, texts
from cortally.stats.units import group_datasets, group_means
from cortally.tracking.schema import FLOOR_MODELS

_OF_STANDINGS = {
    "score": "mean_normalized",
    "CI_low": "mean_normalized_low",
    "CI_high": "mean_normalized_high",
    **{name: name for name in ("tier", "p_first", "rank_low", "rank_high", "seed_sd")},
}


_SHOWN = [
    "modality",
    "model",
    "chosen",
    "mean_normalized",
    "mean_normalized_low",
    "mean_normalized_high",
    "seed_sd",
    "tier",
    "p_first",
    "val_normalized",
    "mean_score",
    "mean_rank",
    "partial",
    "n_runs",
    "reference",
    "tuning_trials",
    "train_fraction",
    "n_overlap",
    "source",
    "settings",
]


_MEANINGS = {
    "mean_normalized": "Models are ordered by mean_normalized, their mean normalised score.",
    "mean_normalized_low": "Its interval, the tiers and p_first, the probability of being first, "
    "all come from the same errors. Only the tiers are corrected for the number of models.",
    "chosen": "Of one model's checkpoints or layers, the chosen one has the best val_normalized, "
    "the mean normalised validation score. The others do not compete, and are listed last.",
    "seed_sd": "seed_sd is the standard deviation of that score over seeds.",
    "mean_score": "mean_score is the mean raw score.",
    "partial": "A partial model's figures are of only some datasets.",
    "reference": "mean_rank is among the references: 0.5 is ahead of all.",
    "n_overlap": "n_overlap counts the datasets that a model saw in pretraining.",
    "tuning_trials": "tuning_trials is the most trials that tuned a model on one task.",
}


def leaderboard(scores: Scores, results: dict[str, Result], options: ReportOptions) -> pd.DataFrame:
    """Return a row for each model, best first."""
    grid = scores.grid
    ranks = results["mean_ranks"].table.set_index("model")["mean_rank"]
    standings = results["rank_intervals"].table if "rank_intervals" in results else pd.DataFrame()
    board = standings.reindex(columns=["model", *_OF_STANDINGS]).set_index("model")
    # Models without a mean over all datasets come last, by their mean rank.
    order = [*board.index, *ranks.index.difference(board.index, sort=False)]
    board = board.reindex(pd.Index(order, name="model")).rename(columns=_OF_STANDINGS)
    board = board.astype(dict.fromkeys(["tier", "rank_low", "rank_high"], "Int64"))
    if "chosen" in standings:
        board = board.join(standings.set_index("model")[["chosen", "val_normalized"]])
    board["mean_rank"] = ranks
    board[["iqm", "iqm_low", "iqm_high"]] = np.nan
    if "iqm_ranking" in results:
        iqm = results["iqm_ranking"]
        board[["iqm", "iqm_low", "iqm_high"]] = iqm.table.set_index("model")
        # Its interval covers seeds, so it stands only beside others that do.
        if options.level != "seeds" or iqm.settings["interval"] != "seeds":
            board[["iqm_low", "iqm_high"]] = np.nan
        has_width = (board["iqm_low"] < board["iqm_high"]) & board["mean_normalized_low"].notna()
        board.loc[~has_width, ["iqm_low", "iqm_high"]] = np.nan
    if len({(dataset.metric, dataset.higher_is_better) for dataset in grid.datasets}) == 1:
        _, groups = group_datasets(grid.datasets, options.unit)
        board["mean_score"] = pd.Series(
            mean_of_present(group_means(grid.cells, groups)), grid.models
        )
        # A raw mean over only some datasets would flatter or wrong the model that has the gap.
        board["mean_score"] = board["mean_score"].mask(
            pd.Series(np.isnan(grid.cells).any(axis=1), grid.models)
        )
    profiles = results.get("performance_profiles")
    if isinstance(profiles, ProfileResult):
        board["profile_area"] = profiles.aup
    return labelled(_with_facts(board, scores).reset_index(), scores)


def _with_facts(board: pd.DataFrame, scores: Scores) -> pd.DataFrame:
    """Add what the runs say of each model, where any model has something to say."""
    grid, rows = scores.grid, scores.rows()
    is_partial = board.index.isin(incomplete_models(scores))
    if is_partial.any():
        board["partial"] = is_partial
    board["n_runs"] = rows.groupby("model").size()
    seen = rows[flags(rows, "overlap")]
    if len(seen):
        counts = seen.groupby("model")["label"].nunique()
        board["n_overlap"] = counts.reindex(board.index, fill_value=0)
    if grid.has_non_references:
        board["reference"] = board.index.isin(grid.references)
    points = checkpoints(rows)
    if len(points):
        board = board.join(points)
    trials = tuning_budgets(rows)["max"]
    if trials.any():
        board["tuning_trials"] = trials
    settings = texts(rows, "settings").dropna().groupby(rows["model"]).unique()
    if len(settings):
        board["settings"] = settings.map(lambda stated: listing(stated, limit=2, separator="; "))
    return board


def labelled(table: pd.DataFrame, scores: Scores) -> pd.DataFrame:
    """Add what a table of results must say when it is read alone."""
    if scores.fraction < 1 and "train_fraction" not in table:
        table = table.assign(train_fraction=scores.fraction)
    return with_source(table, scores.table)


def short_leaderboard(leaderboard: pd.DataFrame) -> pd.DataFrame:
    """Return the main columns that hold anything. The seeds' spread stands in for an interval."""
    shown = leaderboard.filter(_SHOWN).dropna(axis="columns", how="all")
    idle = ["seed_sd"] if "mean_normalized_low" in shown else []
    if {"family", "chosen", "reference"}.intersection(leaderboard):
        idle += _idle_beside_checkpoints(shown)
    return shown.drop(columns=idle, errors="ignore")


def _idle_beside_checkpoints(board: pd.DataFrame) -> list[str]:
    """Checkpoints have long names and two more columns, so what tells no rows apart makes room."""
    learners = board[~board["model"].map(base_name).isin(FLOOR_MODELS)]
    idle = ["reference"]  # Where ranks are shown, a note names the references.
    if "settings" in board and learners["settings"].nunique(dropna=False) == 1:
        idle.append("settings")
    if {"reference", "mean_normalized"} <= set(board) and learners["reference"].sum() < 2:
        idle.append("mean_rank")
    return idle


def legend(leaderboard: pd.DataFrame) -> str:
    """Say what the columns of its short form mean."""
    shown = set(short_leaderboard(leaderboard))
    if "reference" in leaderboard and "mean_rank" in shown:
        shown.add("reference")
    return " ".join(words for column, words in _MEANINGS.items() if column in shown)
