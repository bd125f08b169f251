"""Score and rank against the step of a pretraining."""

from functools import partial

import numpy as np
import pandas as pd

from cortally.analysis.results import CheckpointResult
from cortally.analysis.scaling import panel_datasets, panel_scores
from cortally.analysis.scores import Scores
from cortally.base.errors import TooFewScoresError
from cortally.report.figures.checkpoints import steps_drawing
from cortally.report.figures.panels import MAX_PANELS
from cortally.scores.grid import mean_of_present
from cortally.scores.model_variants import curves
from cortally.stats.common import rounded
from cortally.stats.ranks import Ties, mean_ranks
from cortally.stats.units import Unit


def checkpoint_curves(data: Scores, ties: Ties, unit: Unit | None) -> CheckpointResult:
    """List each checkpoint's rank and scores by step, and after them those of the references."""
    grid, points = data.grid, curves(data.rows())
    if points.empty:
        raise TooFewScoresError(
            "No model is a checkpoint with a step. Train with -c, or fill the columns 'family' "
            "and 'step'."
        )
    levels = [m for m in grid.models if m not in grid.non_references and m not in points.index]
    about = points[["curve", "family", "step"]].reindex([*points.index, *levels])
    ranks = mean_ranks(grid, ties=ties, unit=unit).set_index("model")["mean_rank"]
    means = np.full(len(grid.models), np.nan)
    if any(anchor.usable for anchor in data.anchors.values()):
        means = rounded(mean_of_present(data.units(unit).cells))
    table = about.assign(mean_rank=ranks, mean_normalized=pd.Series(means, list(grid.models)))
    parts = (grid.select(about.index, labels) for labels in panel_datasets(grid, unit))
    scores = (panel_scores(part, "the checkpoint curves") for part in parts)
    per_task = pd.concat(about.join(own, how="inner") for own in scores)
    table, per_task = (rows.reset_index(names="model") for rows in (table, per_task))
    n_panels = len(per_task.drop_duplicates(["task", "dataset"]))
    cut = f" The figure has the first {MAX_PANELS} of {n_panels} tasks." * (n_panels > MAX_PANELS)
    rank_title = "Rank among the references" if grid.has_non_references else "Rank among all models"
    return CheckpointResult(
        title="Checkpoints",
        method="A checkpoint curve is one pretraining under one adaptation. Raw scores are the "
        f"mean ± the standard deviation over seeds, and level lines are reference models.{cut}",
        table=table,
        per_task=per_task,
        settings={"ties": ties, "reference_models": levels},
        _drawing=partial(steps_drawing, table, per_task, rank_title),
    )
