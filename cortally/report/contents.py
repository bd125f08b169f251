"""The analyses of a report: how each is run, and when."""

import inspect
from collections.abc import Callable, Sequence
from dataclasses import dataclass, field, replace
from functools import partial
from typing import Any

import numpy as np
import pandas as pd

from cortally.analyses import elo, forecast, frequentist, intervals
from cortally.analyses import ranks as rankings
from cortally.analyses.calibration import calibration
from cortally.analyses.forecast import incomplete_models
from cortally.analyses.gate import gate
from cortally.analyses.options import ReportOptions
from cortally.analyses.pareto import pareto_front
from cortally.analyses.result import EstimateResult, GateResult, ProfileResult, Result
from cortally.analyses.robustness import robustness
from cortally.analyses.scores import Scores, not_pooled
from cortally.analyses.task_diagnostics import task_diagnostics
from cortally.analyses.tree import parent_tree
from cortally.base.errors import InputError, TooFewScoresError
from cortally.base.notes import collect_notes, warn
from cortally.base.phrases import counted, listing, unknown
from cortally.report.verdict import methods, threats, verdict
from cortally.scores.grid import mean_of_present
from cortally.scores.model_variants import checkpoints, tuning_budgets
from cortally.scores.parents import has_parents
from cortally.scores.published import is_published, with_source
from cortally.scores.table import base_name, texts
from cortally.stats.friedman import MIN_UNITS
from cortally.stats.step_down import CLIP_METRICS, Method
from cortally.stats.units import Unit, group_datasets, group_means
from cortally.tracking.schema import FLOOR_MODELS, TRAINING_TIME, Stage


@dataclass(frozen=True)
class Report:
    """A report in the making: what it was given, and its results so far."""

    data: Scores
    options: ReportOptions
    results: dict[str, Result] = field(default_factory=dict)

    @property
    def n_units(self) -> int:
        """The number of tasks or datasets that have a vote."""
        return len(group_datasets(self.data.grid.datasets, self.options.unit)[1])

    @property
    def intervals(self) -> dict[str, Any]:
        """The settings of the rank intervals, if there are any."""
        return self.results["rank_intervals"].settings if "rank_intervals" in self.results else {}

    def run(self, stem: str) -> Result:
        """Run one analysis, whether or not the report would have it."""
        if stem not in ANALYSES:
            raise InputError(unknown("analysis", stem, ANALYSES))
        analysis, options = ANALYSES[stem], dict(self.options)
        options["seed"] = self.options.random_state
        names = inspect.signature(analysis.run).parameters.keys() & options.keys()
        given = {name: options[name] for name in names} | analysis.fixed
        return self.data.run(partial(analysis.run, **given))


@dataclass(frozen=True)
class Analysis:
    """``run`` gets the scores, each option of the report that its signature names, and ``fixed``.

    ``when`` says whether a report has it, and ``missed`` whether a note says that the table is
    too small for it. Any other fault is always noted.
    """

    run: Callable[..., Result]
    fixed: dict[str, Any] = field(default_factory=dict)
    when: Callable[[Report], object] = lambda r: True
    missed: Callable[[Report], object] = lambda r: True


def _on_request(report: Report) -> bool:
    return report.options.all_analyses


def _estimates(data: Scores, estimate: Sequence[str] | None, unit: Unit | None) -> Result:
    return forecast.rank_estimates(data, estimate or (), unit)


def _step_down(data: Scores, step_down: Method | None, alpha: float) -> Result:
    return frequentist.step_down_ranks(data, step_down or "step_down", alpha, CLIP_METRICS, 0.0)


def _new_tasks(data: Scores, alpha: float, n_draws: int, seed: int, unit: Unit | None) -> Result:
    result = intervals.rank_intervals(data, "tasks", alpha, n_draws, seed, unit)
    if result._gathered.obstacle:
        raise TooFewScoresError(result._gathered.obstacle)
    return result


# These have tests or intervals of their own, so their notes stay in their sections.
_OWN_TESTS = (
    *("iqm_ranking", "wilcoxon_holm", "frequentist_comparison", "step_down_ranks"),
    *("score_distribution", "probability_of_improvement", "elo_ranking"),
)
_ALL_PAIRS = {"reference": None, "pairs": None}
# By the stem of their files, in the order of the report.
ANALYSES = {
    "rank_estimates": Analysis(
        _estimates, when=lambda r: r.options.estimate or forecast.incomplete_models(r.data)
    ),
    "rank_intervals": Analysis(intervals.rank_intervals),
    "differences": Analysis(intervals.differences, when=lambda r: r.intervals, missed=_on_request),
    "normalized": Analysis(rankings.normalized_scores),
    "subject_tests": Analysis(
        intervals.subject_tests,
        when=lambda r: r.intervals.get("n_with_subjects"),
        missed=_on_request,
    ),
    "rank_intervals_new_tasks": Analysis(
        _new_tasks, when=lambda r: r.intervals.get("level") == "subjects", missed=_on_request
    ),
    "robustness": Analysis(robustness, when=lambda r: r.n_units > 1, missed=_on_request),
    "bayesian_comparison": Analysis(intervals.posterior_comparison),
    "mean_ranks": Analysis(rankings.mean_ranks),
    "iqm_ranking": Analysis(rankings.iqm_ranking, {"interval": None}),
    "performance_profiles": Analysis(rankings.performance_profiles),
    "wilcoxon_holm": Analysis(
        frequentist.frequentist_comparison,
        {"reference": None, "post_hoc": "wilcoxon"},
        when=lambda r: r.n_units >= MIN_UNITS or _on_request(r),
    ),
    "calibration": Analysis(calibration, when=lambda r: is_published(r.data.table).nunique() == 2),
    "tree": Analysis(parent_tree, when=lambda r: has_parents(r.data.rows())),
    "step_down_ranks": Analysis(_step_down, when=lambda r: r.options.step_down or _on_request(r)),
    "aggregate_ranking": Analysis(rankings.aggregate_ranking, {"how": "trimmed_mean"}, _on_request),
    "frequentist_comparison": Analysis(
        frequentist.frequentist_comparison, {"reference": None, "post_hoc": None}, _on_request
    ),
    "optimality_gap": Analysis(rankings.optimality_gap, {"gamma": 1.0}, _on_request),
    "improvability": Analysis(rankings.improvability_ranking, when=_on_request),
    "score_distribution": Analysis(
        rankings.score_distribution, {"taus": None, "on_cells": False}, _on_request
    ),
    "probability_of_improvement": Analysis(elo.probability_of_improvement, _ALL_PAIRS, _on_request),
    "win_rates": Analysis(elo.win_rates, {"tie_threshold": None}, _on_request),
    "elo_ranking": Analysis(
        elo.elo_ranking, {"tie_threshold": None, "calibration": None}, _on_request
    ),
    "task_diagnostics": Analysis(
        task_diagnostics, when=lambda r: r.n_units > 1, missed=_on_request
    ),
    "pareto_front": Analysis(
        pareto_front,
        {"cost": TRAINING_TIME},
        when=lambda r: TRAINING_TIME in r.data.table and len(r.data.grid.models) > 1,
        missed=_on_request,
    ),
}


def run_analyses(data: Scores, o: ReportOptions) -> dict[str, Result]:
    """Return the results by the stem of their files. Only a gate is never left out."""
    report = Report(data, o)
    if o.candidate and o.baseline:
        pair = o.candidate, o.baseline, o.require
        report.results["gate"] = data.run(gate, *pair, o.rope, o.alpha, o.level, o.unit)
    for stem, analysis in ANALYSES.items():
        if not analysis.when(report):
            continue
        try:
            with collect_notes(quiet=stem in _OWN_TESTS) as notes:
                result = report.run(stem)
            if stem in _OWN_TESTS:
                words = [result.method, *notes, "The verdict and the tiers do not rest on this."]
                result = replace(result, method=" ".join(words))
            report.results[stem] = result
        except InputError as error:
            if analysis.missed(report) or not isinstance(error, TooFewScoresError):
                warn(f"Left out {stem}. {error}")
    return report.results


_MOST_ESTIMATES = 3
_OF_STANDINGS = {
    "score": "mean_normalized",
    "CI_low": "mean_normalized_low",
    "CI_high": "mean_normalized_high",
    **{name: name for name in ("tier", "p_first", "rank_low", "rank_high", "seed_sd")},
}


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
        Who leads, in at most four sentences, and what was left out or assumed.
    answers : list of str
        The lines that stand beside the verdict: the gate's, and the estimates that were asked for.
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
    answers: list[str] = field(default_factory=list)
    parts: dict[str, "Summary"] = field(default_factory=dict)

    @property
    def passed(self) -> bool | None:
        """Whether the gate passed, if there is one."""
        return getattr(self.results.get("gate"), "passed", None)


def summarize(data: Scores, options: ReportOptions) -> Summary:
    """Run every analysis. One that the table is too small for is left out, with its reason."""
    if data.parts:
        return _by_modality(data, options)
    with collect_notes() as notes:
        results = run_analyses(data, options)
    board = _leaderboard(data, results, options)
    doubts = threats(board, results)
    words = list(map(str, verdict(board, results, doubts, options.rope)))
    lesser = [note for note in doubts if note not in words]
    if data.scope:
        words[0] = f"For {data.scope}: {words[0]}"
    gate, estimates = results.get("gate"), results.get("rank_estimates")
    answers = [gate.sentence] if isinstance(gate, GateResult) else []
    if isinstance(estimates, EstimateResult):
        (answers if options.estimate else notes).extend(estimates.sentences[:_MOST_ESTIMATES])
    every = [*_calibration(results), *lesser, *data.notes, *notes, *_caveats(data)]
    return Summary(board, results, words, list(map(str, every)), methods(results), answers)


def labelled(table: pd.DataFrame, data: Scores) -> pd.DataFrame:
    """Add what a table of results must say when it is read alone."""
    if data.fraction < 1 and "train_fraction" not in table:
        table = table.assign(train_fraction=data.fraction)
    return with_source(table, data.table)


def _by_modality(data: Scores, options: ReportOptions) -> Summary:
    if options.candidate or options.estimate:
        raise not_pooled(data.parts)
    parts: dict[str, Summary] = {}
    notes: list[str] = list(data.notes)
    for name, part in data.parts.items():
        with collect_notes(quiet=True) as own:
            parts[name] = summarize(part, options)
        for note in own:
            warn(f"{name}: {note}")
        notes += [f"{name}: {note}" for note in parts[name].notes if note not in part.notes]
    boards = {name: part.leaderboard for name, part in parts.items()}
    board = pd.concat(boards, names=["modality"]).reset_index(level=0).reset_index(drop=True)
    if "train_fraction" in board:
        board["train_fraction"] = board["train_fraction"].fillna(1.0)
    if "reference" in board:
        board["reference"] = board["reference"].ne(False)
    words = [" ".join(part.verdict) for part in parts.values()]
    each = " ".join(f"For {name}: {part.methods}" for name, part in parts.items())
    return Summary(board, {}, words, notes, each, parts=parts)


def _leaderboard(data: Scores, results: dict[str, Result], options: ReportOptions) -> pd.DataFrame:
    grid = data.grid
    ranks = results["mean_ranks"].table.set_index("model")["mean_rank"]
    standings = results["rank_intervals"].table if "rank_intervals" in results else pd.DataFrame()
    board = standings.reindex(columns=["model", *_OF_STANDINGS]).set_index("model")
    # Models without a mean over all datasets come last, by their mean rank.
    order = [*board.index, *ranks.index.difference(board.index, sort=False)]
    board = board.reindex(pd.Index(order, name="model")).rename(columns=_OF_STANDINGS)
    board = board.astype(dict.fromkeys(["tier", "rank_low", "rank_high"], "Int64"))
    board["mean_rank"] = ranks
    board[["iqm", "iqm_low", "iqm_high"]] = np.nan
    if iqm := results.get("iqm_ranking"):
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
    if isinstance(profiles := results.get("performance_profiles"), ProfileResult):
        board["profile_area"] = profiles.aup
    if (partial := board.index.isin(incomplete_models(data))).any():
        board["partial"] = partial
    board["n_runs"] = data.rows().groupby("model").size()
    if "overlap" in data.table and (seen := data.rows().query("overlap == True")).size:
        counts = seen.groupby("model")["label"].nunique()
        board["n_overlap"] = counts.reindex(board.index, fill_value=0)
    if grid.has_non_references:
        board["reference"] = board.index.isin(grid.references)
    if len(points := checkpoints(data.rows())):
        board = board.join(points)
    if (trials := tuning_budgets(data.rows())["max"]).any():
        board["tuning_trials"] = trials
    settings = texts(data.rows(), "settings").dropna().groupby(data.rows()["model"]).unique()
    if len(settings):
        board["settings"] = settings.map(lambda own: listing(own, limit=2, separator="; "))
    return labelled(board.reset_index(), data)


def _calibration(results: dict[str, Result]) -> list[str]:
    if "calibration" not in results:
        return []
    table = results["calibration"].table
    off = [
        f"{row.model} on {row.dataset} ({row.local:.3f} against {row.published:.3f})"
        for row in table[table["flagged"]].itertuples()
    ]
    if not off:
        return [f"Local and published scores agree within noise in {counted(len(table), 'check')}."]
    return [
        f"Calibration failed: the local score departs from the published one for {listing(off)}. "
        "On those datasets, do not trust a comparison of local with published models."
    ]


def _caveats(data: Scores) -> list[str]:
    rows, notes = data.rows(), list(data.caveats)
    if "control" in rows and rows["control"].notna().any():
        notes.append(
            "Labels were shuffled: this is a control, and every model should be at chance."
        )
    if "overlap" in rows and (seen := rows["overlap"].eq(True)).any():
        notes.append(
            f"{listing(rows.loc[seen, 'model'].unique())} saw some of these datasets in "
            "pretraining (n_overlap counts them). Such a model is called better than another "
            "only if that also holds without those datasets."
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
