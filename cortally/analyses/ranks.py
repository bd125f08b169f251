"""Mean ranks over datasets, and the IBL benchmark's step-down ranks."""

from collections.abc import Collection
from dataclasses import dataclass

import numpy as np
import pandas as pd

from cortally.analyses.declaration import define_analysis, on_request
from cortally.analyses.result import Result
from cortally.analyses.scores import Scores, name_list
from cortally.base.phrases import listing
from cortally.stats import ranks, step_down
from cortally.stats.units import Unit


@dataclass(frozen=True, kw_only=True, repr=False, eq=False)
class StepDownResult(Result):
    """IBL ranks. ``by_task`` has each task's mean rank, and ``scores`` its reported score."""

    by_task: pd.DataFrame
    scores: pd.DataFrame


@define_analysis()
def mean_ranks(scores: Scores, *, ties: ranks.Ties = "average", unit: Unit | None = None) -> Result:
    """Rank models on each dataset, and average within tasks, then over them. 1 is best.

    With ``ties="min"``, tied models share the best of their ranks, as in NeuralBench.
    """
    over, counts = scores.over_units(unit)
    shared = "average" if ties == "average" else "best"
    axis, against = "Mean rank (1 is best)", ""
    if scores.grid.has_non_references:
        axis = "Mean rank among the references (lower is better)"
        against = (
            f" Only the references, {listing(scores.grid.references)}, are ranked among each "
            "other. Any other model has 0.5, plus 1 for each reference ahead of it, or the rank of "
            "one that it ties with."
        )
    return Result.ranking(
        "Mean rank",
        axis,
        ranks.mean_ranks(scores.grid, ties=ties, unit=unit),
        method="Models are ranked on each dataset by their mean over seeds, ties sharing the "
        f"{shared} rank. Ranks are averaged over {over}.{against}",
        settings={"ties": ties, **counts},
    )


@define_analysis(
    when=lambda report: report.options.step_down or on_request(report),
    arguments=lambda report: {"method": report.options.step_down or "step_down"},
    separate_test=True,
)
def step_down_ranks(
    scores: Scores,
    method: step_down.Method = "step_down",
    alpha: float = 0.05,
    *,
    clip_metrics: Collection[str] = step_down.CLIP_METRICS,
    clip_min: float = 0.0,
) -> StepDownResult:
    """Rank as the IBL benchmark does: models share a rank unless a Welch test parts them.

    ``method="naive"`` parts any two means. Each seed's score of ``clip_metrics`` is first
    raised to at least ``clip_min``.
    """
    # A dataset without recordings is one recording.
    scores = scores.among_references()
    grid, clip_metrics = scores.grid, name_list(clip_metrics)
    rows = step_down.clipped(scores.rows(), clip_metrics, clip_min)
    parts_by = ["label", *rows.columns.intersection(["subject", "recording"])]
    rows["part"] = rows.groupby(parts_by, dropna=False).ngroup()
    table = step_down.estimates(rows, ["model", "task", "label", "part"])
    table["mean"] *= table["label"].map(dict(zip(grid.labels, grid.signs, strict=True)))
    parts = table.drop_duplicates(["label", "part"])
    last = [
        parts[parts["label"] == grid.labels[j]].assign(
            model=grid.models[i], mean=-np.inf, sem=0, n=2
        )
        for i, j in np.argwhere(grid.floored)
    ]
    table = pd.concat([table, *last], ignore_index=True)
    table["recording"] = table.groupby(["label", "part"]).ngroup()
    overall, by_task = step_down.rank_recordings(table, method, alpha)
    rule = f"unless a one-sided Welch test at α = {alpha:g} separates them"
    return StepDownResult.ranking(
        "Step-down ranks" if method == "step_down" else "Naive ranks",
        "Mean rank (1 is best)",
        overall,
        method="On each recording, a model shares the rank of the best one in its group "
        f"{rule if method == 'step_down' else 'only if their means are equal'}. Ranks are "
        "averaged over recordings, then over tasks.",
        settings={
            "method": method,
            "alpha": alpha,
            "clip_metrics": sorted(clip_metrics),
            "clip_min": clip_min,
        },
        by_task=by_task,
        scores=step_down.estimates(rows, ["model", "task", "metric"]),
    )
