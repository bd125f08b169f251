"""The list of the built-in analyses."""

import inspect
from collections.abc import Callable
from dataclasses import replace
from functools import wraps
from typing import Concatenate

from cortally.analyses import (
    bayesian,
    calibration,
    checkpoints,
    elo,
    forecast,
    frequentist,
    gate,
    intervals,
    iqm,
    layers,
    normalized,
    pareto,
    pretraining_gain,
    profiles,
    ranks,
    robustness,
    sample_size,
    scaling,
    task_diagnostics,
    tree,
)
from cortally.analyses.declaration import Analysis
from cortally.analyses.naming import ModelNames
from cortally.analyses.origin import Origin, model_names, with_errors
from cortally.analyses.scores import Arguments, ResultT, Scores
from cortally.stats.variance_components import Level

REPORTED: dict[str, Analysis] = {}
"""The analyses that a report can have, by name, in the order of its sections."""


def register(
    analysis: Analysis[Arguments, ResultT],
) -> Callable[Concatenate["Analyses", Arguments], ResultT]:
    """Give an analysis the next place in reports, and return it as a method."""
    if analysis.when is not None:
        REPORTED[analysis.name] = analysis
    signature = inspect.signature(analysis.function)

    @wraps(analysis.function)
    def method(self: "Analyses", /, *args: Arguments.args, **kwargs: Arguments.kwargs) -> ResultT:
        scores, names = self._data, self._names()
        try:
            bound = signature.bind(scores, *args, **kwargs)
        except TypeError as error:
            raise TypeError(f"{analysis.function.__name__}() {error}") from None
        bound.arguments.update(names.in_arguments(bound.arguments))
        if analysis.needs_errors:
            scores = self._scores(bound.arguments.get("level"))
        function: Callable[..., ResultT] = analysis.function
        result = scores.run(function, *bound.args[1:], **bound.kwargs)
        return replace(result, _rows_named=names.several)

    _, *parameters = signature.parameters.values()
    instance = inspect.Parameter("self", inspect.Parameter.POSITIONAL_OR_KEYWORD)
    vars(method)["__signature__"] = signature.replace(parameters=[instance, *parameters])
    return method


class Analyses:
    """The analyses of one table, as methods of :class:`Benchmark`."""

    _data: Scores
    _origin: Origin

    def _scores(self, level: Level | None = None) -> Scores:
        return with_errors(self._data, self._origin, level)

    def _names(self) -> ModelNames:
        return model_names(self._data, self._origin)

    # In the order of a report. Users reach those with a leading underscore by `analysis(name)`.
    gate = register(gate.gate)
    pretraining_gain = register(pretraining_gain.pretraining_gain)
    layer_curves = register(layers.layer_curves)
    rank_estimates = register(forecast.rank_estimates)
    rank_intervals = register(intervals.rank_intervals)
    differences = register(intervals.differences)
    normalized_scores = register(normalized.normalized_scores)
    subject_tests = register(intervals.subject_tests)
    _rank_intervals_new_tasks = register(intervals.rank_intervals_new_tasks)
    robustness = register(robustness.robustness)
    _posterior_comparison = register(bayesian.posterior_comparison)
    mean_ranks = register(ranks.mean_ranks)
    iqm_ranking = register(iqm.iqm_ranking)
    performance_profiles = register(profiles.performance_profiles)
    _wilcoxon_holm = register(frequentist.wilcoxon_holm)
    calibration = register(calibration.calibration)
    tree = register(tree.tree)
    step_down_ranks = register(ranks.step_down_ranks)
    aggregate_ranking = register(normalized.aggregate_ranking)
    frequentist_comparison = register(frequentist.frequentist_comparison)
    optimality_gap = register(iqm.optimality_gap)
    improvability_ranking = register(profiles.improvability_ranking)
    score_distribution = register(iqm.score_distribution)
    probability_of_improvement = register(iqm.probability_of_improvement)
    win_rates = register(elo.win_rates)
    elo_ranking = register(elo.elo_ranking)
    task_diagnostics = register(task_diagnostics.task_diagnostics)
    pareto_front = register(pareto.pareto_front)

    # These have no file in a report's stats/.
    bayesian_comparison = register(bayesian.bayesian_comparison)
    meta_analysis = register(frequentist.meta_analysis)
    data_scaling = register(scaling.data_scaling)
    checkpoint_curves = register(checkpoints.checkpoint_curves)
    plan = register(forecast.plan)
    sample_size = register(sample_size.sample_size)
