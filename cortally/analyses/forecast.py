"""The final rank of a model that lacks datasets, and the order in which to run those."""

import math
from collections.abc import Iterable
from dataclasses import dataclass, replace
from functools import partial
from typing import TYPE_CHECKING, Any

import numpy as np
import pandas as pd

from cortally.analyses.declaration import define_analysis
from cortally.analyses.preparation import ranked_models
from cortally.analyses.result import Result
from cortally.analyses.scores import Scores, name_list
from cortally.base.errors import InputError, TooFewScoresError
from cortally.base.notes import collect_notes, warn
from cortally.base.phrases import counted, listing
from cortally.base.validation import as_seconds
from cortally.plotting.charts import ranking_drawing
from cortally.plotting.style import Drawing, Looks
from cortally.scores.gaps import not_applicable
from cortally.scores.grid import Dataset, dataset_labels
from cortally.scores.model_variants import non_references
from cortally.scores.repeats import usable
from cortally.scores.table import base_name
from cortally.stats.common import best_first
from cortally.stats.rank_forecast import RankForecast
from cortally.stats.ranks import dataset_ranks
from cortally.stats.units import Unit, group_datasets, vote_weights
from cortally.tracking.schema import FLOOR_MODELS, TRAINING_TIME

if TYPE_CHECKING:
    from matplotlib.axes import Axes


_SHORTEST_SECONDS = 0.01
_METHOD = (
    "A model's ranks on the datasets that it lacks are predicted from those that it has, by a "
    "multivariate t whose mean and covariance come from the other models' ranks. The 95% interval "
    "is for the mean rank that the full grid would give, with average ranks for ties, and does not "
    "cover new seeds, subjects or tasks. Where the place by mean rank is settled, an adaptive "
    "sweep stops, and the interval has the nominal level of 99% to allow for that."
)


@dataclass(frozen=True, kw_only=True, repr=False, eq=False)
class EstimateResult(Result):
    """``estimates`` has mean ranks and places from a partial grid, and ``sentences`` says them."""

    estimates: pd.DataFrame
    sentences: list[str]


@dataclass(frozen=True)
class ModelForecast:
    """One model against the references. ``seconds`` is NaN if no run has a training time."""

    model: str
    datasets: tuple[Dataset, ...]
    forecast: RankForecast
    seconds: np.ndarray

    def best_next(self, budget: float, allowed: np.ndarray | bool = True) -> int | None:
        """Return the most telling dataset for its cost, of those that the seconds left allow."""
        affordable = ~(self.seconds > budget) & (budget > 0)
        return self.forecast.best_next(np.nan_to_num(self.seconds, nan=1), affordable & allowed)

    def after(self, dataset: int) -> "ModelForecast":
        """Foresee how far one more dataset narrows the interval."""
        return replace(self, forecast=self.forecast.given(dataset))

    def estimate(self) -> dict[str, Any]:
        """Return a row of the table of estimates."""
        forecast, shift = self.forecast, 0 if self.forecast.joins else 0.5
        (low, high), places = forecast.interval, forecast.places()
        return {
            "model": self.model,
            "estimated_mean_rank": forecast.mean_rank - shift,
            "CI_low": low - shift,
            "CI_high": high - shift,
            "place_low": places[0],
            "place_high": places[1],
            "n_models": len(forecast.references) + 1,
            "n_done": int(forecast.seen.sum()),
            "n_datasets": int(np.count_nonzero(forecast.weights[0])),
        }

    def __str__(self) -> str:
        row = self.estimate()
        place = " to ".join(dict.fromkeys(str(row[end]) for end in ("place_low", "place_high")))
        place = f"place {place} of {row['n_models']} by mean rank"
        rank = f"{row['estimated_mean_rank']:.2f}"
        if not self.forecast.left.any():
            return f"{self.model} has every dataset, a mean rank of {rank}, and {place}."
        basis = f"Estimated from {row['n_done']} of {counted(row['n_datasets'], 'dataset')}"
        return (
            f"{basis if row['n_done'] else 'If it is like the other models'}, {self.model} will "
            f"have a mean rank of {rank} (95% interval {row['CI_low']:.2f} to "
            f"{row['CI_high']:.2f}), and {place}."
        )


def forecast_model(scores: Scores, model: str, unit: Unit | None) -> ModelForecast:
    """The model need not have any score yet."""
    others = [name for name in scores.grid.references if name != model]
    typical = np.array([base_name(name) not in FLOOR_MODELS for name in others])
    if typical.sum() < 2:
        raise TooFewScoresError(
            f"An estimate for {model} needs a leaderboard of two other models, besides dummy and "
            "chance. Run or import some first."
        )
    grid, whole = replace(scores.grid.select(others), non_references=frozenset()), scores.whole
    ranks = dataset_ranks(grid)
    applies, cells = ~np.isnan(ranks).all(axis=0), np.full(len(grid.datasets), np.nan)
    if model in whole.models:
        cells = whole.cells[whole.models.index(model)]
        applies &= ~(not_applicable(whole.select([model]), scores.table)[0] & np.isnan(cells))
    if not applies.any():
        raise TooFewScoresError(f"{model} applies to no dataset of the leaderboard. Add one.")
    present = np.vstack([applies, ~np.isnan(ranks)])
    weights = vote_weights(present, group_datasets(grid.datasets, unit)[1])
    forecast = RankForecast.before(ranks, typical, weights)
    lead = grid.signs * (grid.cells - cells)
    for j in np.flatnonzero(applies & ~np.isnan(cells)).tolist():
        forecast = forecast.given(j, 1 + (lead[:, j] > 0).sum() + (lead[:, j] == 0).sum() / 2)
    with collect_notes(quiet=True):
        outside = non_references(scores.table, whole.models, scores.options.reference_models)
    seconds = _seconds(scores.table, model, list(np.array(others)[typical]), grid.labels)
    return ModelForecast(
        model, grid.datasets, replace(forecast, joins=model not in outside), seconds
    )


def _seconds(table: pd.DataFrame, model: str, others: list[str], labels: list[str]) -> np.ndarray:
    """A dataset's cost for all seeds and folds is taken as its own factor times the model's."""
    rows = table.assign(label=dataset_labels(table), cost=table.get(TRAINING_TIME, np.nan))
    costs = rows[usable(rows)].groupby(["model", "label"])["cost"].sum(min_count=1).unstack()
    logs = np.log(costs.reindex([model, *others], columns=labels).clip(lower=_SHORTEST_SECONDS))
    theirs = logs.iloc[1:]
    factors = theirs.sub(theirs.mean(axis=1), axis=0).mean().fillna(0)
    paces = (logs - factors).mean(axis=1).dropna()
    return np.exp(factors + paces.get(model, paces.median())).to_numpy(float)


def incomplete_models(scores: Scores) -> list[str]:
    """Return the models, ranked or left out for their gaps, that have only some datasets."""
    if scores.options.missing not in ("ignore", "drop-models"):
        return []
    with collect_notes(quiet=True):
        grid = scores.whole.select(
            scores.options.keep_models or ranked_models(scores.table, scores.options)
        )
    empty = np.isnan(grid.cells)
    partly = (empty & ~not_applicable(grid, scores.table)).any(axis=1) & ~empty.all(axis=1)
    return [model for model, is_partial in zip(grid.models, partly, strict=True) if is_partial]


@define_analysis(
    when=lambda report: report.options.estimate or incomplete_models(report.scores),
    arguments=lambda report: {"models": report.options.estimate or ()},
)
def rank_estimates(
    scores: Scores, models: Iterable[str] = (), *, unit: Unit | None = None
) -> EstimateResult:
    """Estimate the final mean rank of models that lack datasets; by default of all such."""
    models = name_list(models) or incomplete_models(scores)
    if not models:
        raise TooFewScoresError("No model lacks a dataset, so there is nothing to estimate.")
    scores.whole.select(models)  # Refuses an unknown name.
    forecasts = {model: forecast_model(scores, model, unit) for model in models}
    table = pd.DataFrame(forecast.estimate() for forecast in forecasts.values())
    table = best_first(table, "estimated_mean_rank", higher_is_better=False)
    title, axis = "Estimates from a partial grid", "Estimated mean rank, with its 95% interval"
    return EstimateResult(
        title=title,
        method=_METHOD,
        table=table,
        estimates=table,
        sentences=[str(forecasts[model]) for model in table["model"]],
        settings={"models": models},
        drawing=partial(ranking_drawing, table, "estimated_mean_rank", title, axis),
    )


@define_analysis(when=None)
def plan(
    scores: Scores, model: str, budget: float | str | None = None, *, unit: Unit | None = None
) -> EstimateResult:
    """Order the datasets that a model lacks by how far a second of training narrows its rank.

    Load the scores with ``missing="ignore"``. ``budget`` is seconds, or text such as ``"2h"``.
    """
    whole, left = scores.whole, math.inf if budget is None else as_seconds(budget, "budget")
    if model not in whole.models:
        warn(f"{model!r} has no score yet. Those that have are {listing(whole.models, limit=20)}.")
    now = ahead = forecast_model(scores, model, unit)
    if np.isnan(now.seconds).all():
        if budget is not None:
            raise InputError("No score has a training time, so no budget applies. Leave it out.")
        warn("No score has a training time, so all datasets count as equally costly.")
    rows = []
    while (j := ahead.best_next(left)) is not None:
        ahead, left = ahead.after(j), left - np.nan_to_num(now.seconds[j])
        dataset = now.datasets[j]
        rows.append((dataset.task, dataset.label, now.seconds[j], ahead.forecast.half_width))
    n_left = int(ahead.forecast.left.sum())
    if n_left:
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
        drawing=partial(_plan_drawing, table, now.forecast.half_width),
    )


def _plan_drawing(table: pd.DataFrame, half_width: float) -> Drawing:
    """Draw against the hours of training, or without costs against the number of datasets."""
    timed = table["seconds"].notna().all()
    spent = table["total_seconds"] / 3600 if timed else range(1, len(table) + 1)

    def draw(ax: "Axes", _: Looks) -> None:
        ax.step([0, *spent], [half_width, *table["half_width"]], ".-", where="post", color="0.2")
        ax.set_xlabel("Expected hours of training" if timed else "Further datasets")
        ax.set(ylabel="Half of the mean rank's 95% interval", ylim=(0, None))

    return Drawing("What further runs would settle", (6.5, 4), draw)
