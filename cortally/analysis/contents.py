"""The analyses of a report: how each is run, and when."""

import inspect
from collections.abc import Callable, Sequence
from dataclasses import dataclass, field, replace
from functools import partial
from typing import Any

from cortally.analysis import games, planning, rankings, significance, uncertainty
from cortally.analysis.calibration import calibration
from cortally.analysis.gate import gate
from cortally.analysis.options import ReportOptions
from cortally.analysis.pareto import pareto_front
from cortally.analysis.results import Result
from cortally.analysis.robustness import robustness
from cortally.analysis.scores import Scores
from cortally.analysis.task_value import task_diagnostics
from cortally.analysis.tree import parent_tree
from cortally.base.errors import InputError, TooFewScoresError
from cortally.base.notes import collect_notes, warn
from cortally.base.phrases import unknown
from cortally.scores.parents import has_parents
from cortally.scores.published import is_published
from cortally.stats.friedman import MIN_UNITS
from cortally.stats.step_down import CLIP_METRICS, Method
from cortally.stats.units import Unit, group_datasets
from cortally.tracking.schema import TRAINING_TIME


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
    return planning.rank_estimates(data, estimate or (), unit)


def _step_down(data: Scores, step_down: Method | None, alpha: float) -> Result:
    return significance.step_down_ranks(data, step_down or "step_down", alpha, CLIP_METRICS, 0.0)


def _new_tasks(data: Scores, alpha: float, n_draws: int, seed: int, unit: Unit | None) -> Result:
    result = uncertainty.rank_intervals(data, "tasks", alpha, n_draws, seed, unit)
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
        _estimates, when=lambda r: r.options.estimate or planning.incomplete_models(r.data)
    ),
    "rank_intervals": Analysis(uncertainty.rank_intervals),
    "differences": Analysis(
        uncertainty.differences, when=lambda r: r.intervals, missed=_on_request
    ),
    "normalized": Analysis(rankings.normalized_scores),
    "subject_tests": Analysis(
        uncertainty.subject_tests,
        when=lambda r: r.intervals.get("n_with_subjects"),
        missed=_on_request,
    ),
    "rank_intervals_new_tasks": Analysis(
        _new_tasks, when=lambda r: r.intervals.get("level") == "subjects", missed=_on_request
    ),
    "robustness": Analysis(robustness, when=lambda r: r.n_units > 1, missed=_on_request),
    "bayesian_comparison": Analysis(uncertainty.posterior_comparison),
    "mean_ranks": Analysis(rankings.mean_ranks),
    "iqm_ranking": Analysis(rankings.iqm_ranking, {"interval": None}),
    "performance_profiles": Analysis(rankings.performance_profiles),
    "wilcoxon_holm": Analysis(
        significance.frequentist_comparison,
        {"reference": None, "post_hoc": "wilcoxon"},
        when=lambda r: r.n_units >= MIN_UNITS or _on_request(r),
    ),
    "calibration": Analysis(calibration, when=lambda r: is_published(r.data.table).nunique() == 2),
    "tree": Analysis(parent_tree, when=lambda r: has_parents(r.data.rows())),
    "step_down_ranks": Analysis(_step_down, when=lambda r: r.options.step_down or _on_request(r)),
    "aggregate_ranking": Analysis(rankings.aggregate_ranking, {"how": "trimmed_mean"}, _on_request),
    "frequentist_comparison": Analysis(
        significance.frequentist_comparison, {"reference": None, "post_hoc": None}, _on_request
    ),
    "optimality_gap": Analysis(rankings.optimality_gap, {"gamma": 1.0}, _on_request),
    "improvability": Analysis(rankings.improvability_ranking, when=_on_request),
    "score_distribution": Analysis(
        rankings.score_distribution, {"taus": None, "on_cells": False}, _on_request
    ),
    "probability_of_improvement": Analysis(
        games.probability_of_improvement, _ALL_PAIRS, _on_request
    ),
    "win_rates": Analysis(games.win_rates, {"tie_threshold": None}, _on_request),
    "elo_ranking": Analysis(
        games.elo_ranking, {"tie_threshold": None, "calibration": None}, _on_request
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
