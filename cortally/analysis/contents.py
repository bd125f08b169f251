"""Which analyses a report has."""

from collections.abc import Callable
from typing import Any

from cortally.analysis import comparisons, games, planning, rankings, significance, uncertainty
from cortally.analysis.calibration import calibration
from cortally.analysis.gate import gate
from cortally.analysis.options import ReportOptions
from cortally.analysis.origin import Origin
from cortally.analysis.pareto import pareto_front
from cortally.analysis.prepared import Prepared
from cortally.analysis.results import Result
from cortally.analysis.robustness import robustness
from cortally.analysis.task_value import task_diagnostics
from cortally.analysis.tree import parent_tree
from cortally.base.errors import InputError, TooFewScoresError, warn
from cortally.scores.parents import has_parents
from cortally.scores.published import is_published
from cortally.stats.friedman import MIN_UNITS
from cortally.stats.step_down import CLIP_METRICS
from cortally.stats.units import group_datasets
from cortally.tracking.schema import TRAINING_TIME

Call = tuple[Callable[..., Result], *tuple[Any, ...]]


def run_analyses(data: Prepared, origin: Origin, o: ReportOptions) -> dict[str, Result]:
    """Return the results by the stem of their files. A note says why a usual one is left out."""
    results: dict[str, Result] = {}

    def add(calls: dict[str, Call], *, expected: bool) -> None:
        for stem, (analysis, *arguments) in calls.items():
            try:
                results[stem] = data.run(analysis, *arguments)
            except InputError as error:
                if expected or o.all_analyses or not isinstance(error, TooFewScoresError):
                    warn(f"Left out {stem}. {error}")

    if o.candidate and o.baseline:
        pair = o.candidate, o.baseline, o.require or "not-worse"
        results["gate"] = data.run(gate, origin, *pair, o.rope, o.level, o.unit)
    if o.estimate or planning.incomplete_models(data):
        add({"rank_estimates": (planning.rank_estimates, o.estimate, o.unit)}, expected=True)
    draws = o.alpha, uncertainty.N_DRAWS, o.random_state, o.unit
    ranks = uncertainty.rank_intervals, origin
    add({"rank_intervals": (*ranks, o.level, *draws)}, expected=bool(o.level))
    add(_usual(data, o), expected=True)
    if intervals := results.get("rank_intervals"):
        level = intervals.settings["level"]
        if level == "subjects":
            add({"rank_intervals_new_tasks": (*ranks, "tasks", *draws)}, expected=False)
        add(_of_pairs(origin, o, intervals.settings), expected=False)
    add(_of_tasks(data, o), expected=False)
    return results


def _of_pairs(origin: Origin, o: ReportOptions, found: dict[str, Any]) -> dict[str, Call]:
    pairs = origin, None, None
    calls: dict[str, Call] = {
        "differences": (uncertainty.differences, *pairs, found["level"], o.alpha, o.unit)
    }
    if found["n_with_subjects"]:
        calls["subject_tests"] = (uncertainty.subject_tests, *pairs, o.alpha, o.unit)
    if found["level"] != "seeds":
        hierarchical = uncertainty.hierarchical_comparison
        calls["hierarchical_comparison"] = (hierarchical, origin, o.rope, None, None, o.unit)
    return calls


def _of_tasks(data: Prepared, o: ReportOptions) -> dict[str, Call]:
    calls: dict[str, Call] = {}
    if len(group_datasets(data.grid.datasets, o.unit)[1]) > 1:
        calls["robustness"] = (robustness, o.ties, o.unit)
        calls["task_diagnostics"] = (task_diagnostics, o.unit)
    if TRAINING_TIME in data.table and len(data.grid.models) > 1:
        calls["pareto_front"] = (pareto_front, TRAINING_TIME, o.unit)
    return calls


def _usual(data: Prepared, o: ReportOptions) -> dict[str, Call]:
    seed, unit = o.random_state, o.unit
    calls: dict[str, Call] = {
        "mean_ranks": (rankings.mean_ranks, o.ties, unit),
        "iqm_ranking": (rankings.iqm_ranking, o.n_bootstrap, seed, None, unit),
        "normalized": (rankings.normalized_scores, unit),
        "bayesian_comparison": (
            comparisons.bayesian_comparison,
            o.rope,
            None,
            None,
            seed,
            o.n_draws,
            unit,
        ),
        "performance_profiles": (rankings.performance_profiles, unit),
    }
    if o.all_analyses or len(group_datasets(data.grid.datasets, unit)[1]) >= MIN_UNITS:
        calls["wilcoxon_holm"] = (
            significance.frequentist_comparison,
            None,
            o.alpha,
            "wilcoxon",
            unit,
        )
    if is_published(data.table).nunique() == 2:
        calls["calibration"] = (calibration,)
    if has_parents(data.rows()):
        calls["tree"] = (parent_tree,)
    if o.all_analyses or o.step_down:
        method = o.step_down or "step_down"
        calls["step_down_ranks"] = (
            significance.step_down_ranks,
            method,
            o.alpha,
            CLIP_METRICS,
            0.0,
        )
    if o.all_analyses:
        calls |= {
            "aggregate_ranking": (rankings.aggregate_ranking, "trimmed_mean", unit),
            "frequentist_comparison": (
                significance.frequentist_comparison,
                None,
                o.alpha,
                None,
                unit,
            ),
            "optimality_gap": (rankings.optimality_gap, 1.0, unit),
            "improvability": (rankings.improvability_ranking, unit),
            "score_distribution": (rankings.score_distribution, None, 2000, seed, False, unit),
            "probability_of_improvement": (
                games.probability_of_improvement,
                None,
                None,
                2000,
                seed,
                unit,
            ),
            "win_rates": (games.win_rates, None, unit),
            "elo_ranking": (games.elo_ranking, 1000, seed, None, None, unit),
        }
    return calls
