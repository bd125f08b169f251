"""Normalised scores: on each dataset, and aggregated over all."""

from functools import partial

import numpy as np
import pandas as pd

from cortally.analyses.choice import passed_over
from cortally.analyses.declaration import define_analysis, on_request
from cortally.analyses.result import Result
from cortally.analyses.scores import Scores
from cortally.plotting.charts import matrix_drawing
from cortally.scores.grid import mean_of_present
from cortally.stats import aggregates, normalization
from cortally.stats.common import best_first, rounded
from cortally.stats.units import Unit


@define_analysis("normalized")
def normalized_scores(scores: Scores, *, unit: Unit | None = None) -> Result:
    """List each model's normalised mean on each dataset, with the raw score and anchors."""
    grid = scores.grid
    datasets, runs = normalization.normalize(grid, scores.anchors)
    labels = [dataset.label for dataset in datasets]
    means = pd.DataFrame({"model": grid.models, "mean": mean_of_present(scores.units(unit).cells)})
    last = passed_over(scores, unit)
    drawn = [model for model in best_first(means, "mean")["model"] if model not in last]
    order = [*drawn, *last]
    matrix = pd.DataFrame(rounded(mean_of_present(runs)), grid.models, labels).loc[order]
    raw = pd.DataFrame(grid.cells, grid.models, grid.labels).loc[order, labels]
    anchors = [scores.anchors[label] for label in labels]
    table = pd.DataFrame(
        {
            "model": np.repeat(np.array(order, object), len(labels)),
            "task": [dataset.task for dataset in datasets] * len(order),
            "dataset": labels * len(order),
            "normalized": matrix.to_numpy().ravel(),
            "score": raw.to_numpy().ravel(),
            "zero": [anchor.zero for anchor in anchors] * len(order),
            "one": [anchor.one for anchor in anchors] * len(order),
        }
    )
    return Result(
        title="Normalised scores",
        method=normalization.describe(scores.anchors),
        table=table.dropna(subset="normalized").reset_index(drop=True),
        settings={"normalization": scores.options.normalization},
        drawing=partial(
            matrix_drawing,
            matrix.loc[drawn],
            "Normalised scores",
            "Normalised score",
            limits=(-1, 1),
            colors="RdBu",
        ),
    )


@define_analysis(when=on_request)
def aggregate_ranking(
    scores: Scores, agg: aggregates.Aggregate = "trimmed_mean", *, unit: Unit | None = None
) -> Result:
    """Rank by the ``"trimmed_mean"``, ``"mean"`` or ``"median"`` of normalised seed means."""
    units = scores.units(unit)
    table = aggregates.aggregate_table(units, agg)
    name = agg.replace("_", " ")
    return Result.ranking(
        name.capitalize(),
        f"{name.capitalize()} of normalised scores",
        table,
        method=f"Models are ranked by the {name} of their normalised scores on {units}.",
        settings={"agg": agg, **units.counts},
    )
