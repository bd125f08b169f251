"""Score and rank against the step of a pretraining."""

from contextlib import suppress
from dataclasses import dataclass
from functools import partial
from typing import TYPE_CHECKING, Any

import numpy as np
import pandas as pd

from cortally.analyses.declaration import define_analysis
from cortally.analyses.intervals import StandingsResult, confidence, rank_intervals
from cortally.analyses.overlap import HOLLOW_MARKER, with_overlap
from cortally.analyses.result import Result
from cortally.analyses.scaling import panel_datasets, panel_scores
from cortally.analyses.scores import Scores
from cortally.base.errors import TooFewScoresError
from cortally.plotting.charts import (
    MAX_PANELS,
    Panel,
    hollow_overlap,
    panels_drawing,
    task_panels,
    with_overlap_key,
)
from cortally.plotting.style import Drawing, Look, Looks, label, model_looks
from cortally.scores.grid import mean_of_present
from cortally.scores.model_variants import curves
from cortally.scores.table import flags
from cortally.stats.common import rounded
from cortally.stats.ranks import Ties, mean_ranks
from cortally.stats.units import Unit
from cortally.stats.variance_components import Level

if TYPE_CHECKING:
    from matplotlib.axes import Axes
    from matplotlib.lines import Line2D


_LOG_FROM = 100
_MANY_STEPS = 60
_MARGIN = 0.1  # The share of a panel that is kept for the references' intervals.
_OF_STANDINGS = ["CI_low", "CI_high", "chosen", "val_normalized"]
_STAR: dict[str, Any] = {"marker": "*", "ms": 14, "ls": "", "mec": "black", "mew": 0.8}
_VALIDATION: dict[str, Any] = {"ls": ":", "lw": 1.1}
# The legend's further entries, each with the column that calls for it.
_SIGNS = {
    "validation score": ("val_normalized", _VALIDATION),
    "chosen on validation": ("chosen", _STAR),
}


@dataclass(frozen=True, kw_only=True, repr=False, eq=False)
class CheckpointResult(Result):
    """Checkpoints by step, then references. ``per_task`` has their raw scores on each task."""

    per_task: pd.DataFrame


@define_analysis(when=None, needs_errors=True)
def checkpoint_curves(
    scores: Scores,
    *,
    ties: Ties = "average",
    unit: Unit | None = None,
    level: Level | None = None,
    alpha: float = 0.05,
) -> CheckpointResult:
    """List each checkpoint's scores with intervals, and its rank, against its step."""
    standings = None
    with suppress(TooFewScoresError):  # Raw scores and ranks need no scale.
        standings = rank_intervals(scores, level, alpha, n_draws=1, unit=unit)
    return curves_with_standings(scores, standings, ties, unit)


def curves_with_standings(
    scores: Scores, standings: StandingsResult | None, ties: Ties, unit: Unit | None
) -> CheckpointResult:
    """Do the same with the leaderboard's intervals and choices, where it has any."""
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
    if standings:
        table = table.join(standings.table.set_index("model").filter(_OF_STANDINGS))
    panels = []
    for labels in panel_datasets(grid, unit):
        panel = panel_scores(grid.select(about.index, labels), "the checkpoint curves")
        if standings:
            alpha = standings.settings["alpha"]
            panel = panel.join(standings.error_model.raw_intervals(labels, alpha))
        panels.append(about.join(panel, how="inner").join(table.filter(["chosen"])))
    table, per_task = (
        with_overlap(rows.reset_index(names="model"), scores) for rows in (table, pd.concat(panels))
    )
    rank_title = "Rank among the references" if grid.has_non_references else "Rank among all models"
    if grid.has_few_references and table["mean_normalized"].notna().any():
        rank_title = ""
    return CheckpointResult(
        title="Checkpoints",
        method=_method(table, per_task, standings),
        table=table,
        per_task=per_task,
        settings={"ties": ties, "reference_models": levels},
        drawing=partial(_steps_drawing, table, per_task, rank_title),
    )


def _method(table: pd.DataFrame, per_task: pd.DataFrame, standings: StandingsResult | None) -> str:
    words = [
        "A checkpoint curve is one pretraining under one adaptation, and level lines are "
        "reference models."
    ]
    if standings and _has_intervals(table):
        words.append(
            f"Bands, and the references' bars, are {confidence(standings.settings['alpha'])} "
            f"intervals for {standings.error_model.covers}."
        )
    if not _has_intervals(per_task):
        words.append("Raw scores are the mean ± the standard deviation over seeds.")
    if "chosen" in table:
        words.append("A star marks the checkpoint with the best mean normalised validation score.")
    if "overlap" in table:
        words.append(HOLLOW_MARKER)
    n_panels = len(per_task.drop_duplicates(["task", "dataset"]))
    if n_panels > MAX_PANELS:
        words.append(f"The figure has the first {MAX_PANELS} of {n_panels} tasks.")
    return " ".join(words)


def _has_intervals(rows: pd.DataFrame) -> bool:
    return "CI_low" in rows and bool(rows["CI_low"].notna().any())


def _steps_drawing(overall: pd.DataFrame, per_task: pd.DataFrame, rank_title: str) -> Drawing:
    """Draw ``mean_normalized``, ``mean_rank`` and each task's ``score`` against ``step``.

    Without a ``rank_title``, ranks have no panel.
    """
    from matplotlib.lines import Line2D

    curves = list(overall["curve"].dropna().unique())
    levels = list(overall.loc[overall["curve"].isna(), "model"])
    steps = sorted(set(map(int, overall["step"].dropna())))
    if _has_intervals(per_task):
        per_task = per_task.drop(columns="sd")
    names = [*map(label, curves + levels)]
    signs = {name: style for name, (column, style) in _SIGNS.items() if column in overall}

    def styles(looks: Looks) -> list[dict]:
        free = _free_looks(len(curves), [looks[model] for model in levels])
        size, width = (4, 1.6) if len(steps) <= _MANY_STEPS else (1.5, 0.6)
        lines = [{"color": x.color, "marker": x.marker, "ms": size, "lw": width} for x in free]
        dashes = ("--", "-.", (0, (6, 1.5)))
        return lines + [
            {"color": looks[model].color, "ls": dashes[i % 3], "lw": 1.1, "zorder": 1.8}
            for i, model in enumerate(levels)
        ]

    def draw(rows: pd.DataFrame, column: str, axis: str, ax: "Axes", looks: Looks) -> None:
        all_styles = styles(looks)
        for curve, style in zip(curves, all_styles, strict=False):
            _draw_curve(ax, rows[rows["curve"] == curve], column, style)
        for place, (model, style) in enumerate(zip(levels, all_styles[len(curves) :], strict=True)):
            for _, row in rows[rows["model"] == model].dropna(subset=column).iterrows():
                _draw_level(ax, row, column, style, 1 - _MARGIN * (place + 0.5) / len(levels))
        step_axis(ax, steps)
        if levels:
            scale = ax.xaxis.get_transform()
            left, right = scale.transform(ax.get_xlim())
            ax.set_xlim(*scale.inverted().transform([left, left + (right - left) / (1 - _MARGIN)]))
        ax.set_ylabel(label(axis), fontsize=9)
        if column == "mean_rank":
            ax.invert_yaxis()

    def key(looks: Looks) -> tuple[list["Line2D"], list[str]]:
        lines = [Line2D([], [], **style) for style in styles(looks)]
        return lines + [Line2D([], [], color="0.3", **x) for x in signs.values()], [*names, *signs]

    panels: list[Panel] = []
    if overall["mean_normalized"].notna().any():
        panels.append(
            ("Overall", partial(draw, overall, "mean_normalized", "Mean normalised score"))
        )
    if rank_title:
        ranks = overall.drop(columns=["CI_low", "CI_high", "val_normalized"], errors="ignore")
        axis = "Mean rank (lower is better)"
        panels.append((rank_title, partial(draw, ranks, "mean_rank", axis)))
    panels += [
        (name, partial(draw, rows, "score", rows["metric"].iloc[0]))
        for name, rows in task_panels(per_task)
    ]
    return panels_drawing("Checkpoints", panels, [*names, *signs], with_overlap_key(key, overall))


def _draw_curve(ax: "Axes", points: pd.DataFrame, column: str, style: dict) -> None:
    x, y, color = points["step"].to_numpy(float), points[column].to_numpy(float), style["color"]
    ax.plot(x, y, **style)
    if "sd" in points:
        ax.vlines(x, y - points["sd"], y + points["sd"], color=color, lw=1, alpha=0.7)
    elif "CI_low" in points and len(set(x)) > 1:
        ax.fill_between(x, points["CI_low"], points["CI_high"], color=color, alpha=0.15, lw=0)
    elif "CI_low" in points:
        ax.vlines(x, points["CI_low"], points["CI_high"], color=color, alpha=0.3, lw=5)
    if "val_normalized" in points:
        ax.plot(x, points["val_normalized"], color=color, **_VALIDATION)
    hollow_overlap(ax, points, x, y, style)
    chosen = flags(points, "chosen").to_numpy()
    if chosen.any():
        ax.plot(x[chosen], y[chosen], color=color, **_STAR)
        hollow_overlap(ax, points[chosen], x[chosen], y[chosen], _STAR | {"color": color})


def _draw_level(ax: "Axes", row: pd.Series, column: str, style: dict, x: float) -> None:
    """Draw a reference's line, and its interval and overlap at the share ``x`` of the width."""
    ax.axhline(row[column], **style)
    marks = {"color": style["color"], "transform": ax.get_yaxis_transform()}
    if pd.notna(row.get("CI_low")):
        ax.plot([x, x], [row["CI_low"], row["CI_high"]], lw=1.1, **marks)
    if row.get("overlap"):
        ax.plot(x, row[column], "o", mfc="white", ms=6, clip_on=False, **marks)


def _free_looks(count: int, taken: list[Look]) -> list[Look]:
    """Prefer the colours that no reference has."""
    looks = model_looks([str(number) for number in range(max(count, 10))]).values()
    used = [look.color for look in taken]
    return sorted(looks, key=lambda look: look.color in used)[:count]


def step_axis(ax: "Axes", steps: list[int]) -> None:
    """Lay out the x axis for these rising steps, logarithmically if most of them are early."""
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
