"""The analyses of a report: how each is run, and when."""

from collections.abc import Callable
from dataclasses import dataclass, field
from typing import Any

from cortally.analysis import comparisons, games, planning, rankings, significance, uncertainty
from cortally.analysis.calibration import calibration
from cortally.analysis.gate import gate
from cortally.analysis.options import ReportOptions
from cortally.analysis.origin import Origin
from cortally.analysis.pareto import pareto_front
from cortally.analysis.results import Result
from cortally.analysis.robustness import robustness
from cortally.analysis.scores import Scores
from cortally.analysis.task_value import task_diagnostics
from cortally.analysis.tree import parent_tree
from cortally.base.errors import InputError, TooFewScoresError
from cortally.base.notes import warn
from cortally.base.phrases import unknown
from cortally.scores.parents import has_parents
from cortally.scores.published import is_published
from cortally.stats.evidence import Level
from cortally.stats.friedman import MIN_UNITS
from cortally.stats.step_down import CLIP_METRICS
from cortally.stats.units import group_datasets
from cortally.tracking.schema import TRAINING_TIME


@dataclass(frozen=True)
class Report:
    """A report in the making: what it was given, and its results so far."""

    data: Scores
    origin: Origin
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
        return self.data.run(ANALYSES[stem].run, self.options, self.origin)


@dataclass(frozen=True)
class Analysis:
    """``when`` says whether a report has it, and ``missed`` whether a note says that it has not.

    That concerns too small a table. Any other fault is always noted.
    """

    run: Callable[[Scores, ReportOptions, Origin], Result]
    when: Callable[[Report], object] = lambda r: True
    missed: Callable[[Report], object] = lambda r: True


def _on_request(report: Report) -> bool:
    return report.options.all_analyses


def _intervals(data: Scores, o: ReportOptions, origin: Origin, level: Level | None) -> Result:
    draws = uncertainty.N_DRAWS, o.random_state
    return uncertainty.rank_intervals(data, origin, level, o.alpha, *draws, o.unit)


# By the stem of their files, in the order of the report.
ANALYSES = {
    "rank_estimates": Analysis(
        lambda d, o, _: planning.rank_estimates(d, o.estimate or (), o.unit),
        when=lambda r: r.options.estimate or planning.incomplete_models(r.data),
    ),
    "rank_intervals": Analysis(
        lambda d, o, origin: _intervals(d, o, origin, o.level),
        missed=lambda r: r.options.level or _on_request(r),
    ),
    "mean_ranks": Analysis(lambda d, o, _: rankings.mean_ranks(d, o.ties, o.unit)),
    "iqm_ranking": Analysis(
        lambda d, o, _: rankings.iqm_ranking(d, o.n_bootstrap, o.random_state, None, o.unit)
    ),
    "normalized": Analysis(lambda d, o, _: rankings.normalized_scores(d, o.unit)),
    "bayesian_comparison": Analysis(
        lambda d, o, _: comparisons.bayesian_comparison(
            d, o.rope, seed=o.random_state, n_draws=o.n_draws, unit=o.unit
        )
    ),
    "performance_profiles": Analysis(lambda d, o, _: rankings.performance_profiles(d, o.unit)),
    "wilcoxon_holm": Analysis(
        lambda d, o, _: significance.frequentist_comparison(d, None, o.alpha, "wilcoxon", o.unit),
        when=lambda r: r.n_units >= MIN_UNITS or _on_request(r),
    ),
    "calibration": Analysis(
        lambda d, *_: calibration(d), when=lambda r: is_published(r.data.table).nunique() == 2
    ),
    "tree": Analysis(lambda d, *_: parent_tree(d), when=lambda r: has_parents(r.data.rows())),
    "step_down_ranks": Analysis(
        lambda d, o, _: significance.step_down_ranks(
            d, o.step_down or "step_down", o.alpha, CLIP_METRICS, 0.0
        ),
        when=lambda r: r.options.step_down or _on_request(r),
    ),
    "aggregate_ranking": Analysis(
        lambda d, o, _: rankings.aggregate_ranking(d, "trimmed_mean", o.unit), when=_on_request
    ),
    "frequentist_comparison": Analysis(
        lambda d, o, _: significance.frequentist_comparison(d, None, o.alpha, None, o.unit),
        when=_on_request,
    ),
    "optimality_gap": Analysis(
        lambda d, o, _: rankings.optimality_gap(d, 1.0, o.unit), when=_on_request
    ),
    "improvability": Analysis(
        lambda d, o, _: rankings.improvability_ranking(d, o.unit), when=_on_request
    ),
    "score_distribution": Analysis(
        lambda d, o, _: rankings.score_distribution(d, None, 2000, o.random_state, False, o.unit),
        when=_on_request,
    ),
    "probability_of_improvement": Analysis(
        lambda d, o, _: games.probability_of_improvement(
            d, None, None, 2000, o.random_state, o.unit
        ),
        when=_on_request,
    ),
    "win_rates": Analysis(lambda d, o, _: games.win_rates(d, None, o.unit), when=_on_request),
    "elo_ranking": Analysis(
        lambda d, o, _: games.elo_ranking(d, 1000, o.random_state, None, None, o.unit),
        when=_on_request,
    ),
    "rank_intervals_new_tasks": Analysis(
        lambda d, o, origin: _intervals(d, o, origin, "tasks"),
        when=lambda r: r.intervals.get("level") == "subjects",
        missed=_on_request,
    ),
    "differences": Analysis(
        lambda d, o, origin: uncertainty.differences(
            d, origin, None, None, o.level, o.alpha, o.unit
        ),
        when=lambda r: r.intervals,
        missed=_on_request,
    ),
    "subject_tests": Analysis(
        lambda d, o, origin: uncertainty.subject_tests(d, origin, None, None, o.alpha, o.unit),
        when=lambda r: r.intervals.get("n_with_subjects"),
        missed=_on_request,
    ),
    "hierarchical_comparison": Analysis(
        lambda d, o, origin: uncertainty.hierarchical_comparison(
            d, origin, o.rope, None, None, o.unit
        ),
        when=lambda r: r.intervals.get("level") in ("subjects", "tasks"),
        missed=_on_request,
    ),
    "robustness": Analysis(
        lambda d, o, _: robustness(d, o.ties, o.unit),
        when=lambda r: r.n_units > 1,
        missed=_on_request,
    ),
    "task_diagnostics": Analysis(
        lambda d, o, _: task_diagnostics(d, o.unit),
        when=lambda r: r.n_units > 1,
        missed=_on_request,
    ),
    "pareto_front": Analysis(
        lambda d, o, _: pareto_front(d, TRAINING_TIME, o.unit),
        when=lambda r: TRAINING_TIME in r.data.table and len(r.data.grid.models) > 1,
        missed=_on_request,
    ),
}


def run_analyses(data: Scores, origin: Origin, o: ReportOptions) -> dict[str, Result]:
    """Return the results by the stem of their files. Only a gate is never left out."""
    report = Report(data, origin, o)
    if o.candidate and o.baseline:
        pair = o.candidate, o.baseline, o.require or "not-worse"
        report.results["gate"] = data.run(gate, origin, *pair, o.rope, o.level, o.unit)
    for stem, analysis in ANALYSES.items():
        if not analysis.when(report):
            continue
        try:
            report.results[stem] = report.run(stem)
        except InputError as error:
            if analysis.missed(report) or not isinstance(error, TooFewScoresError):
                warn(f"Left out {stem}. {error}")
    return report.results
