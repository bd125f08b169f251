"""What a model's scores so far say of its final mean rank, and what the rest would cost."""

from dataclasses import dataclass, replace
from typing import Any

import numpy as np
import pandas as pd

from cortally.analysis.scores import Scores
from cortally.base.errors import TooFewScoresError
from cortally.base.notes import collect_notes
from cortally.base.phrases import counted
from cortally.scores.gaps import not_applicable
from cortally.scores.grid import Dataset, dataset_labels
from cortally.scores.model_variants import non_references
from cortally.scores.repeats import usable
from cortally.scores.table import base_name
from cortally.stats.rank_forecast import RankForecast
from cortally.stats.ranks import dataset_ranks
from cortally.stats.units import Unit, group_datasets, vote_weights
from cortally.tracking.schema import FLOOR_MODELS, TRAINING_TIME

_SHORTEST_SECONDS = 0.01


@dataclass(frozen=True)
class Outlook:
    """One model against the references. ``seconds`` is NaN if no run has a training time."""

    model: str
    datasets: tuple[Dataset, ...]
    forecast: RankForecast
    seconds: np.ndarray

    def best_next(self, budget: float, allowed: np.ndarray | bool = True) -> int | None:
        """Return the most telling dataset for its cost, of those that the seconds left allow."""
        affordable = ~(self.seconds > budget) & (budget > 0)
        return self.forecast.best_next(np.nan_to_num(self.seconds, nan=1), affordable & allowed)

    def after(self, dataset: int) -> "Outlook":
        """Foresee how far one more dataset narrows the interval."""
        return replace(self, forecast=self.forecast.given(dataset))

    def estimate(self) -> dict[str, Any]:
        """Return a row of the table of estimates."""
        forecast, shift = self.forecast, 0 if self.forecast.joins else 0.5
        (low, high), places = forecast.interval, forecast.places()
        return {
            "model": self.model,
            "estimated_mean_rank": forecast.mean_rank - shift,
            **{"CI_low": low - shift, "CI_high": high - shift},
            **{"place_low": places[0], "place_high": places[1]},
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


def outlook(data: Scores, model: str, unit: Unit | None) -> Outlook:
    """The model need not have any score yet."""
    others = [name for name in data.grid.references if name != model]
    typical = np.array([base_name(name) not in FLOOR_MODELS for name in others])
    if typical.sum() < 2:
        raise TooFewScoresError(
            f"An estimate for {model} needs a leaderboard of two other models, besides dummy and "
            "chance. Run or import some first."
        )
    grid, whole = replace(data.grid.select(others), non_references=frozenset()), data.whole
    ranks = dataset_ranks(grid)
    applies, own = ~np.isnan(ranks).all(axis=0), np.full(len(grid.datasets), np.nan)
    if model in whole.models:
        own = whole.cells[whole.models.index(model)]
        applies &= ~(not_applicable(whole.select([model]), data.table)[0] & np.isnan(own))
    if not applies.any():
        raise TooFewScoresError(f"{model} applies to no dataset of the leaderboard. Add one.")
    present = np.vstack([applies, ~np.isnan(ranks)])
    weights = vote_weights(present, group_datasets(grid.datasets, unit)[1])
    forecast = RankForecast.before(ranks, typical, weights)
    lead = grid.signs * (grid.cells - own)
    for j in np.flatnonzero(applies & ~np.isnan(own)).tolist():
        forecast = forecast.given(j, 1 + (lead[:, j] > 0).sum() + (lead[:, j] == 0).sum() / 2)
    with collect_notes(quiet=True):
        outside = non_references(data.table, whole.models, data.options.reference_models)
    seconds = _seconds(data.table, model, list(np.array(others)[typical]), grid.labels)
    return Outlook(model, grid.datasets, replace(forecast, joins=model not in outside), seconds)


def _seconds(table: pd.DataFrame, model: str, others: list[str], labels: list[str]) -> np.ndarray:
    """A dataset's cost for all seeds and folds is taken as its own factor times the model's."""
    rows = table.assign(label=dataset_labels(table), cost=table.get(TRAINING_TIME, np.nan))
    costs = rows[usable(rows)].groupby(["model", "label"])["cost"].sum(min_count=1).unstack()
    logs = np.log(costs.reindex([model, *others], columns=labels).clip(lower=_SHORTEST_SECONDS))
    theirs = logs.iloc[1:]
    factors = theirs.sub(theirs.mean(axis=1), axis=0).mean().fillna(0)
    paces = (logs - factors).mean(axis=1).dropna()
    return np.exp(factors + paces.get(model, paces.median())).to_numpy(float)
