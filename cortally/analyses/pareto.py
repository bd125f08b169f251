"""The models that no other beats in both score and cost."""

from functools import partial
from typing import TYPE_CHECKING

import numpy as np
import pandas as pd

from cortally.analyses.choice import passed_over
from cortally.analyses.declaration import Report, define_analysis
from cortally.analyses.result import Result
from cortally.analyses.scores import Scores
from cortally.base.errors import InputError, TooFewScoresError
from cortally.base.notes import warn
from cortally.base.phrases import listing, unknown
from cortally.plotting.style import Drawing, Looks, label, label_inches, rows_inches
from cortally.stats.aggregates import aggregate_table
from cortally.stats.units import Unit
from cortally.tracking.schema import PEAK_MEMORY, TRAINING_TIME

if TYPE_CHECKING:
    from matplotlib.axes import Axes


COSTS = {
    TRAINING_TIME: "seconds of training",
    PEAK_MEMORY: "peak memory in MB",
    "n_total_params": "parameters",
    "n_trainable_params": "trained parameters",
}


def _has_training_times(report: Report) -> bool:
    return TRAINING_TIME in report.scores.table and len(report.scores.grid.models) > 1


@define_analysis(when=_has_training_times, optional=True)
def pareto_front(scores: Scores, cost: str = TRAINING_TIME, *, unit: Unit | None = None) -> Result:
    """Mark the models that no other beats in both mean normalised score and ``cost``."""
    # A model is left out unless it has a score and a cost on every dataset.
    if cost not in COSTS:
        raise InputError(unknown("cost", cost, COSTS))
    scores = scores.without(passed_over(scores, unit))
    units, rows = scores.units(unit), scores.rows()
    rows["cost"] = rows.get(cost, np.nan)
    costs = rows.groupby(["model", "label"])["cost"].mean().unstack().mean(axis=1, skipna=False)
    table = aggregate_table(units, "mean").join(costs.rename("cost"), on="model")
    lacking = table["cost"].isna()
    if lacking.all():
        raise TooFewScoresError(f"No model has {cost} on every dataset. Choose another cost.")
    if lacking.any():
        warn(f"Left out, without {cost} on every dataset: {listing(table['model'][lacking])}.")
    table = table[~lacking].reset_index(drop=True)
    merits = np.column_stack([table["score"], -table["cost"]])
    beats = (merits[:, None] >= merits).all(axis=2) & (merits[:, None] > merits).any(axis=2)
    table["on_front"] = ~beats.any(axis=0)
    return Result(
        title="Score and cost",
        method=f"The front holds the models that no other matches in both their mean normalised "
        f"score on {units} and their {COSTS[cost]} for a run, and beats in one. Costs are means "
        "over datasets, on whatever machines the runs had.",
        table=table,
        settings={"cost": cost, **units.counts},
        drawing=partial(_pareto_drawing, table, COSTS[cost]),
    )


def _pareto_drawing(table: pd.DataFrame, cost: str) -> Drawing:
    """Costs differ by orders of magnitude, so their axis is logarithmic unless one is 0."""
    models, front = list(table["model"]), table[table["on_front"]].sort_values("cost")

    def draw(ax: "Axes", looks: Looks) -> None:
        ax.step(front["cost"], front["score"], where="post", color="0.7")
        dots = [
            ax.plot(row.cost, row.score, looks[row.model].marker, color=looks[row.model].color)[0]
            for row in table.itertuples()
        ]
        ax.set_xscale("log" if (table["cost"] > 0).all() else "symlog")
        ax.set(xlabel=cost[0].upper() + cost[1:], ylabel="Mean normalised score")
        names = [label(model) for model in models]
        ax.legend(dots, names, loc="upper left", bbox_to_anchor=(1, 1), frameon=False, fontsize=9)

    return Drawing("Score and cost", (6 + label_inches(models), max(4, rows_inches(models))), draw)
