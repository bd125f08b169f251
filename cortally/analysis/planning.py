"""Estimates for models that lack datasets, and the order in which to run those."""

import math
from collections.abc import Sequence
from functools import partial

import numpy as np
import pandas as pd

from cortally.analysis.outlook import outlook
from cortally.analysis.prepared import ranked_models
from cortally.analysis.results import EstimateResult
from cortally.analysis.scores import Scores
from cortally.base.errors import InputError, TooFewScoresError
from cortally.base.notes import collect_notes, warn
from cortally.base.phrases import counted, listing
from cortally.base.validation import as_seconds
from cortally.report.figures.plan import plan_drawing
from cortally.report.figures.ranking import ranking_drawing
from cortally.scores.gaps import not_applicable
from cortally.stats.common import best_first
from cortally.stats.units import Unit

_METHOD = (
    "A model's ranks on the datasets that it lacks are predicted from those that it has, by a "
    "multivariate t whose mean and covariance come from the other models' ranks. The 95% interval "
    "is for the mean rank that the full grid would give, with average ranks for ties, and does not "
    "cover new seeds, subjects or tasks. Where the place by mean rank is settled, an adaptive "
    "sweep stops, and the interval has the nominal level of 99% to allow for that."
)


def incomplete_models(data: Scores) -> list[str]:
    """Return the models, ranked or left out for their gaps, that have only some datasets."""
    if data.options.missing not in ("ignore", "drop-models"):
        return []
    with collect_notes(quiet=True):
        grid = data.whole.select(
            data.options.keep_models or ranked_models(data.table, data.options)
        )
    empty = np.isnan(grid.cells)
    partly = (empty & ~not_applicable(grid, data.table)).any(axis=1) & ~empty.all(axis=1)
    return [model for model, own in zip(grid.models, partly, strict=True) if own]


def rank_estimates(data: Scores, models: Sequence[str], unit: Unit | None) -> EstimateResult:
    """Estimate the mean rank of these models, or of all that are incomplete."""
    if not (models := models or incomplete_models(data)):
        raise TooFewScoresError("No model lacks a dataset, so there is nothing to estimate.")
    data.whole.select(models)  # Refuses an unknown name.
    outlooks = {model: outlook(data, model, unit) for model in models}
    table = pd.DataFrame(own.estimate() for own in outlooks.values())
    table = best_first(table, "estimated_mean_rank", higher_is_better=False)
    title, axis = "Estimates from a partial grid", "Estimated mean rank, with its 95% interval"
    return EstimateResult(
        title=title,
        method=_METHOD,
        table=table,
        estimates=table,
        sentences=[str(outlooks[model]) for model in table["model"]],
        settings={"models": list(models)},
        _drawing=partial(ranking_drawing, table, "estimated_mean_rank", title, axis),
    )


def plan(data: Scores, model: str, budget: float | str | None, unit: Unit | None) -> EstimateResult:
    """Order the datasets that the model lacks. ``half_width`` is the interval's after each."""
    whole, left = data.whole, math.inf if budget is None else as_seconds(budget, "budget")
    if model not in whole.models:
        warn(f"{model!r} has no score yet. Those that have are {listing(whole.models, limit=20)}.")
    now = ahead = outlook(data, model, unit)
    if np.isnan(now.seconds).all():
        if budget is not None:
            raise InputError("No score has a training time, so no budget applies. Leave it out.")
        warn("No score has a training time, so all datasets count as equally costly.")
    rows = []
    while (j := ahead.best_next(left)) is not None:
        ahead, left = ahead.after(j), left - np.nan_to_num(now.seconds[j])
        dataset = now.datasets[j]
        rows.append((dataset.task, dataset.label, now.seconds[j], ahead.forecast.half_width))
    if n_left := int(ahead.forecast.left.sum()):
        warn(
            f"Left out, as too costly for what remains of the budget: {counted(n_left, 'dataset')}."
        )
    table = pd.DataFrame(rows, columns=["task", "dataset", "seconds", "half_width"])
    table.insert(3, "total_seconds", table["seconds"].cumsum())
    return EstimateResult(
        title=f"What to run next for {model}",
        method=f"{_METHOD} Each next dataset is the one that removes the most variance per second "
        "of training. Its cost, for all seeds and folds, is the other models' there, scaled by "
        "this one's pace so far.",
        table=table,
        estimates=pd.DataFrame([now.estimate()]),
        sentences=[str(now)],
        settings={"model": model, "budget": budget},
        _drawing=partial(plan_drawing, table, now.forecast.half_width),
    )
