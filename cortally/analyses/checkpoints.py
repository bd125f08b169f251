"""Score and rank against the step of a pretraining."""

from dataclasses import dataclass
from functools import partial
from typing import TYPE_CHECKING

import numpy as np
import pandas as pd

from cortally.analyses.declaration import define_analysis
from cortally.analyses.result import Result
from cortally.analyses.scaling import panel_datasets, panel_scores
from cortally.analyses.scores import Scores
from cortally.base.errors import TooFewScoresError
from cortally.plotting.charts import MAX_PANELS, Panel, panels_drawing, task_panels
from cortally.plotting.style import Drawing, Look, Looks, label, model_looks
from cortally.scores.grid import mean_of_present
from cortally.scores.model_variants import curves
from cortally.stats.common import rounded
from cortally.stats.ranks import Ties, mean_ranks
from cortally.stats.units import Unit

if TYPE_CHECKING:
    from matplotlib.axes import Axes
    from matplotlib.lines import Line2D


_LOG_FROM = 100


@dataclass(frozen=True, kw_only=True, repr=False, eq=False)
class CheckpointResult(Result):
    """Checkpoints by step, then references. ``per_task`` has their raw scores on each task."""

    per_task: pd.DataFrame


@define_analysis(when=None)
def checkpoint_curves(
    scores: Scores, *, ties: Ties = "average", unit: Unit | None = None
) -> CheckpointResult:
    """List each checkpoint's scores, and its rank among the references, against its step."""
    grid, points = scores.grid, curves(scores.rows())
    if points.empty:
        raise TooFewScoresError(
            "No model is a checkpoint with a step. Train with `checkpoints`, or fill the columns "
            "'family' and 'step'."
        )
    levels = [m for m in grid.models if m not in grid.non_references and m not in points.index]
    about = points[["curve", "family", "step"]].reindex([*points.index, *levels])
    ranks = mean_ranks(grid, ties=ties, unit=unit).set_index("model")["mean_rank"]
    means = np.full(len(grid.models), np.nan)
    if any(anchor.usable for anchor in scores.anchors.values()):
        means = rounded(mean_of_present(scores.units(unit).cells))
    table = about.assign(mean_rank=ranks, mean_normalized=pd.Series(means, list(grid.models)))
    parts = (grid.select(about.index, labels) for labels in panel_datasets(grid, unit))
    panels = (panel_scores(part, "the checkpoint curves") for part in parts)
    per_task = pd.concat(about.join(panel, how="inner") for panel in panels)
    table, per_task = (rows.reset_index(names="model") for rows in (table, per_task))
    n_panels = len(per_task.drop_duplicates(["task", "dataset"]))
    cut = ""
    if n_panels > MAX_PANELS:
        cut = f" The figure has the first {MAX_PANELS} of {n_panels} tasks."
    rank_title = "Rank among the references" if grid.has_non_references else "Rank among all models"
    return CheckpointResult(
        title="Checkpoints",
        method="A checkpoint curve is one pretraining under one adaptation. Raw scores are the "
        f"mean ± the standard deviation over seeds, and level lines are reference models.{cut}",
        table=table,
        per_task=per_task,
        settings={"ties": ties, "reference_models": levels},
        drawing=partial(_steps_drawing, table, per_task, rank_title),
    )


def _steps_drawing(overall: pd.DataFrame, per_task: pd.DataFrame, rank_title: str) -> Drawing:
    """Draw ``mean_normalized``, ``mean_rank`` and each task's ``score`` against ``step``."""
    from matplotlib.lines import Line2D

    curves = list(overall["curve"].dropna().unique())
    levels = list(overall.loc[overall["curve"].isna(), "model"])
    steps = sorted(set(map(int, overall["step"].dropna())))

    def styles(looks: Looks) -> list[dict]:
        free = _free_looks(len(curves), [looks[model] for model in levels])
        lines = [{"color": look.color, "marker": look.marker, "ms": 4, "lw": 1.6} for look in free]
        dashes = ("--", ":", "-.")
        return lines + [
            {"color": looks[model].color, "ls": dashes[i % 3], "lw": 1.1, "zorder": 1.8}
            for i, model in enumerate(levels)
        ]

    def draw(rows: pd.DataFrame, column: str, axis: str, ax: "Axes", looks: Looks) -> None:
        chosen = styles(looks)
        for curve, style in zip(curves, chosen, strict=False):
            points = rows[rows["curve"] == curve]
            x, y = points["step"].to_numpy(float), points[column].to_numpy(float)
            ax.plot(x, y, **style)
            if "sd" in points:
                ax.vlines(
                    x, y - points["sd"], y + points["sd"], color=style["color"], lw=1, alpha=0.7
                )
        for model, style in zip(levels, chosen[len(curves) :], strict=True):
            for value in rows.loc[rows["model"] == model, column].dropna():
                ax.axhline(value, **style)
        _step_axis(ax, steps)
        ax.set_ylabel(label(axis), fontsize=9)
        if column == "mean_rank":
            ax.invert_yaxis()

    def key(looks: Looks) -> tuple[list["Line2D"], list[str]]:
        return [Line2D([], [], **style) for style in styles(looks)], [*map(label, curves + levels)]

    panels: list[Panel] = []
    if overall["mean_normalized"].notna().any():
        panels.append(
            ("Overall", partial(draw, overall, "mean_normalized", "Mean normalised score"))
        )
    panels.append((rank_title, partial(draw, overall, "mean_rank", "Mean rank (lower is better)")))
    panels += [
        (name, partial(draw, rows, "score", rows["metric"].iloc[0]))
        for name, rows in task_panels(per_task)
    ]
    return panels_drawing("Checkpoints", panels, curves + levels, key)


def _free_looks(count: int, taken: list[Look]) -> list[Look]:
    """Prefer the colours that no reference has."""
    looks = model_looks([str(number) for number in range(max(count, 10))]).values()
    used = [look.color for look in taken]
    return sorted(looks, key=lambda look: look.color in used)[:count]


def _step_axis(ax: "Axes", steps: list[int]) -> None:
    from matplotlib.ticker import EngFormatter, MaxNLocator

    first = next((step for step in steps if step), 1)
    if steps[-1] >= _LOG_FROM * first and steps[len(steps) // 2] < steps[-1] / 5:
        ax.set_xscale("symlog", linthresh=first, linscale=0.4)
        ax.set_xlim(steps[0] * 0.8 if steps[0] else -0.2 * first, steps[-1] * 1.3)
    else:
        ax.xaxis.set_major_locator(MaxNLocator(5, integer=True, steps=[1, 2, 5, 10]))
    ax.xaxis.set_major_formatter(EngFormatter(sep=""))
    ax.tick_params(labelsize=8)
    ax.set_xlabel("Step", fontsize=9)
    ax.grid(color="0.93")
