"""The leaderboard, verdict and notes that a benchmark's analyses add up to."""

from dataclasses import dataclass, field

import numpy as np
import pandas as pd

from cortally.analysis import rankings
from cortally.analysis.contents import run_analyses
from cortally.analysis.narrowing import not_pooled
from cortally.analysis.options import ReportOptions
from cortally.analysis.origin import Origin
from cortally.analysis.planning import incomplete_models
from cortally.analysis.results import BayesianResult, ProfileResult, Result
from cortally.analysis.scores import Scores
from cortally.analysis.verdict import methods, verdict
from cortally.base.notes import collect_notes, warn
from cortally.base.phrases import counted, listing
from cortally.scores.grid import mean_of_present
from cortally.scores.published import with_source
from cortally.scores.table import base_name
from cortally.scores.variants import checkpoints, tuning_budgets
from cortally.stats.common import rounded
from cortally.stats.units import group_datasets, group_means
from cortally.tracking.schema import FLOOR_MODELS, Stage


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
    methods : str
        How all that the verdict says was computed.
    parts : dict
        Each modality's summary, where there are several. The whole then has their leaderboards
        one after another, and no results of its own.
    """

    leaderboard: pd.DataFrame
    results: dict[str, Result]
    verdict: list[str]
    notes: list[str]
    methods: str
    parts: dict[str, "Summary"] = field(default_factory=dict)

    @property
    def passed(self) -> bool | None:
        """Whether the gate passed, if there is one."""
        return getattr(self.results.get("gate"), "passed", None)


def summarize(data: Scores, origin: Origin, options: ReportOptions) -> Summary:
    """Run every analysis. One that the table is too small for is left out, with its reason."""
    if data.parts:
        return _by_modality(data, origin, options)
    with collect_notes() as notes:
        results = run_analyses(data, origin, options)
    board = _leaderboard(data, results, options)
    metrics = listing(dict.fromkeys(dataset.metric for dataset in data.grid.datasets), limit=4)
    over = f"{rankings.over_units(data, options.unit)[0]}, scored by {metrics}"
    if data.grid.has_guests:
        over += f", against {counted(len(data.grid.references), 'reference')}"
    words = verdict(board, results, over, estimates_first=bool(options.estimate))
    if data.scope:
        words[0] = f"For {data.scope}: {words[0]}"
    return Summary(board, results, words, [*data.notes, *notes, *_caveats(data)], methods(results))


def labelled(table: pd.DataFrame, data: Scores) -> pd.DataFrame:
    """Add what a table of results must say when it is read alone."""
    if data.fraction < 1 and "train_fraction" not in table:
        table = table.assign(train_fraction=data.fraction)
    return with_source(table, data.table)


def _by_modality(data: Scores, origin: Origin, options: ReportOptions) -> Summary:
    if options.candidate or options.estimate:
        raise not_pooled(data.parts)
    parts, notes = {}, list(data.notes)
    for name, part in data.parts.items():
        with collect_notes(quiet=True) as own:
            parts[name] = summarize(part, origin, options)
        for note in own:
            warn(f"{name}: {note}")
        notes += [f"{name}: {note}" for note in parts[name].notes if note not in part.notes]
    boards = {name: part.leaderboard for name, part in parts.items()}
    board = pd.concat(boards, names=["modality"]).reset_index(level=0).reset_index(drop=True)
    if "train_fraction" in board:
        board["train_fraction"] = board["train_fraction"].fillna(1.0)
    if "reference" in board:
        board["reference"] = board["reference"].ne(False)
    words = [f"The modalities {listing(parts)} are ranked separately."]
    words += [" ".join(part.verdict) for part in parts.values()]
    each = " ".join(f"For {name}: {part.methods}" for name, part in parts.items())
    return Summary(board, {}, words, notes, each, parts)


def _leaderboard(data: Scores, results: dict[str, Result], options: ReportOptions) -> pd.DataFrame:
    grid = data.grid
    board = results["mean_ranks"].table.set_index("model")[["mean_rank"]]
    board[["iqm", "iqm_low", "iqm_high", "mean_normalized"]] = float("nan")
    if "iqm_ranking" in results:
        board[["iqm", "iqm_low", "iqm_high"]] = results["iqm_ranking"].table.set_index("model")
        means = mean_of_present(data.units(options.unit).cells)
        board["mean_normalized"] = pd.Series(rounded(means), grid.models)
    if len({(dataset.metric, dataset.higher_is_better) for dataset in grid.datasets}) == 1:
        _, groups = group_datasets(grid.datasets, options.unit)
        board["mean_score"] = pd.Series(
            mean_of_present(group_means(grid.cells, groups)), grid.models
        )
        # A raw mean over only some datasets would flatter or wrong the model that has the gap.
        board["mean_score"] = board["mean_score"].mask(
            pd.Series(np.isnan(grid.cells).any(axis=1), grid.models)
        )
    if isinstance(profiles := results.get("performance_profiles"), ProfileResult):
        board["profile_area"] = profiles.aup
    if "rank_intervals" in results:
        intervals = results["rank_intervals"].table.set_index("model")
        board = board.join(intervals[["rank_low", "rank_high", "p_first", "tier"]])
        board = board.astype(dict.fromkeys(["rank_low", "rank_high", "tier"], "Int64"))
    if (partial := board.index.isin(incomplete_models(data))).any():
        board["partial"] = partial
    board["n_runs"] = data.rows().groupby("model").size()
    if "overlap" in data.table and (seen := data.rows().query("overlap == True")).size:
        counts = seen.groupby("model")["label"].nunique()
        board["n_overlap"] = counts.reindex(board.index, fill_value=0)
    if grid.has_guests:
        board["reference"] = board.index.isin(grid.references)
    if len(points := checkpoints(data.rows())):
        board = board.join(points)
    if (trials := tuning_budgets(data.rows())["max"]).any():
        board["tuning_trials"] = trials
    keys = board[["mean_rank", "iqm"]].apply(rounded)
    board = board.loc[keys.sort_values(["mean_rank", "iqm", "model"], ascending=[1, 0, 1]).index]
    if isinstance(bayesian := results.get("bayesian_comparison"), BayesianResult):
        board = board.join(_against(bayesian.table, board.index[0]))
    return labelled(board.reset_index(), data)


def _against(pairs: pd.DataFrame, leader: str) -> pd.DataFrame:
    columns = ["p_leader_better", "p_equiv_to_leader", "p_better_than_leader"]
    first = pairs[pairs["model_a"] == leader].set_index("model_b").iloc[:, 1:]
    second = pairs[pairs["model_b"] == leader].set_index("model_a").iloc[:, :0:-1]
    return pd.concat([side.set_axis(columns, axis=1) for side in (first, second)])


def _caveats(data: Scores) -> list[str]:
    rows = data.rows()
    notes = list(rows["caveat"].dropna().unique()) if "caveat" in rows else []
    if "control" in rows and rows["control"].notna().any():
        notes.append(
            "Labels were shuffled: this is a control, and every model should be at chance."
        )
    if "overlap" in rows and (seen := rows["overlap"].eq(True)).any():
        notes.append(
            f"{listing(rows.loc[seen, 'model'].unique())} saw some of these datasets in "
            "pretraining (n_overlap counts them). Those scores are marked, and not left out."
        )
    if "at_chance" in rows and (flagged := rows["at_chance"].eq(True)).any():
        shares = flagged.groupby(rows["model"]).agg(["sum", "size"]).query("sum > 0")
        each = (f"{m} in {n} of {counted(total, 'run')}" for m, n, total in shares.itertuples())
        notes.append(f"Not above chance: {listing(each)}.")
    several = checkpoints(rows).groupby("family")["step"].nunique() > 1
    if several.any() and not rows["metric"].str.startswith(f"{Stage.VAL}/").all():
        notes.append(
            "The best of several checkpoints looks better on test scores than it is. Choose one "
            "on validation scores, with 'cortally benchmark --split val'."
        )
    return notes + _budgets(rows)


def _budgets(rows: pd.DataFrame) -> list[str]:
    """Budgets are compared on each dataset, since a costly task may get fewer trials for all."""
    if "tuning_trials" not in rows:
        return []
    rows = rows[~rows["model"].map(base_name).isin(FLOOR_MODELS)]
    on_each = (tuning_budgets(own).dropna() for _, own in rows.groupby("label"))
    if all(len(own.drop_duplicates()) < 2 for own in on_each):
        return []
    budgets = tuning_budgets(rows).dropna()
    each = (
        f"{'' if low == high else f'{low} to '}{counted(int(high), 'trial')} for "
        + listing(own.index, limit=4)
        for (high, low), own in reversed(list(budgets.groupby(["max", "min"])))
    )
    return [
        f"Tuning budgets differ: {listing(each, separator='; ')}. A lead may be the tuning's and "
        "not the model's, so tune all alike."
    ]
