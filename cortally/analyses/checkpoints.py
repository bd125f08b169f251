"""Score and rank against the step of a pretraining."""

from functools import partial

import numpy as np
import pandas as pd
from matplotlib.axes import Axes
from matplotlib.lines import Line2D
from matplotlib.ticker import EngFormatter, MaxNLocator

from cortally.analyses.result import CheckpointResult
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

_LOG_FROM = 100


def steps_drawing(overall: pd.DataFrame, per_task: pd.DataFrame, rank_title: str) -> Drawing:
    """Draw ``mean_normalized``, ``mean_rank`` and each task's ``score`` against ``step``."""
    curves = list(overall["curve"].dropna().unique())
    levels = list(overall.loc[overall["curve"].isna(), "model"])
    steps = sorted(set(map(int, overall["step"].dropna())))

    def styles(looks: Looks) -> list[dict]:
        own = zip(_free_looks(len(curves), [looks[m] for m in levels]), curves, strict=True)
        lines = [{"color": x.color, "marker": x.marker, "ms": 4, "lw": 1.6} for x, _ in own]
        dashes = ("--", ":", "-.")
        return lines + [
            {"color": looks[model].color, "ls": dashes[i % 3], "lw": 1.1, "zorder": 1.8}
            for i, model in enumerate(levels)
        ]

    def draw(rows: pd.DataFrame, column: str, axis: str, ax: Axes, looks: Looks) -> None:
        chosen = styles(looks)
        for curve, style in zip(curves, chosen, strict=False):
            own = rows[rows["curve"] == curve]
            x, y = own["step"].to_numpy(float), own[column].to_numpy(float)
            ax.plot(x, y, **style)
            if "sd" in own:
                ax.vlines(x, y - own["sd"], y + own["sd"], color=style["color"], lw=1, alpha=0.7)
        for model, style in zip(levels, chosen[len(curves) :], strict=True):
            for value in rows.loc[rows["model"] == model, column].dropna():
                ax.axhline(value, **style)
        _step_axis(ax, steps)
        ax.set_ylabel(label(axis), fontsize=9)
        if column == "mean_rank":
            ax.invert_yaxis()

    def key(looks: Looks) -> tuple[list[Line2D], list[str]]:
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


def _step_axis(ax: Axes, steps: list[int]) -> None:
    first = next((step for step in steps if step), 1)
    if steps[-1] >= _LOG_FROM * first and steps[len(steps) // 2] < steps[-1] / 5:
        ax.set_xscale("symlog", linthresh=first, linscale=0.4)
        ax.set_xlim(steps[0] * 0.8 - 0.2 * first * (not steps[0]), steps[-1] * 1.3)
    else:
        ax.xaxis.set_major_locator(MaxNLocator(5, integer=True, steps=[1, 2, 5, 10]))
    ax.xaxis.set_major_formatter(EngFormatter(sep=""))
    ax.tick_params(labelsize=8)
    ax.set_xlabel("Step", fontsize=9)
    ax.grid(color="0.93")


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
