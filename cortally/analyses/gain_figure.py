"""Draws the gain from pretraining against the step, and against the fraction of the labels."""

from collections.abc import Callable
from functools import partial
from typing import TYPE_CHECKING, Any

import numpy as np
import pandas as pd

from cortally.analyses.checkpoints import step_axis
from cortally.analyses.scaling import fraction_axis
from cortally.plotting.charts import (
    MAX_PANELS,
    Panel,
    hollow_overlap,
    panels_drawing,
    task_panels,
    with_overlap_key,
)
from cortally.plotting.style import Drawing, Looks, label, model_looks
from cortally.scores.partitions import percent

if TYPE_CHECKING:
    from matplotlib.axes import Axes
    from matplotlib.lines import Line2D

_MOST_LINES = 12
_FEW_MODELS = 4
# How far apart the intervals at one place are drawn, as a share of the axis.
_APART = 0.018
Styles = dict[str, dict[str, Any]]


def gain_drawing(gains: pd.DataFrame, confidence: str) -> Drawing:
    """Give each view a panel of the overall gain, and one for each of several datasets.

    Against the step, a line is one pretraining at one fraction. Against the fraction, it is one
    checkpoint. Overall gains that lack some dataset are left out, being of another mean.
    """
    gains = gains[gains["task"].notna() | (gains["n_datasets"] == gains["n_datasets"].max())]
    has_fractions = gains["train_fraction"].nunique() > 1
    on_curve = gains["step"].notna() & (gains.groupby("curve")["step"].transform("nunique") > 1)
    by_step = gains[on_curve].sort_values("train_fraction", kind="stable")
    shares = by_step["train_fraction"].map(lambda x: f"{percent(x)} of the labels: ")
    by_step["line"] = (shares.astype(str) if has_fractions else "") + by_step["curve"].astype(str)
    by_fraction = gains.assign(line=gains["model"])
    if not has_fractions:
        by_fraction = by_fraction[~on_curve]
    elif gains["model"].nunique() > _FEW_MODELS:
        is_tested = gains["model"].isin(gains.loc[gains["tested"], "model"])
        by_fraction = by_fraction[is_tested | ~on_curve]

    views = {"step": by_step, "train_fraction": by_fraction}
    lines = {x: list(rows["line"].unique()) for x, rows in views.items() if len(rows)}
    drawn = {x: names[:_MOST_LINES] for x, names in lines.items()}
    styles = _styles(drawn)
    places = [("Overall", gains.index[gains["task"].isna()])]
    if len(gains[["task", "dataset"]].dropna().drop_duplicates()) > 1:
        places += [(name, rows.index) for name, rows in task_panels(gains)]
    shown = places[: MAX_PANELS // len(drawn)]
    panels: list[Panel] = []
    for x, names in drawn.items():
        view = views[x][views[x]["line"].isin(names)]
        values = sorted(set(view[x]))
        axis: Callable[[Axes], None] = partial(fraction_axis, fractions=values)
        if x == "step":
            axis = partial(step_axis, steps=[int(step) for step in values])
        for name, index in shown:
            rows = view[view.index.isin(index)]
            if len(rows):
                panels.append((name, partial(_draw_panel, rows, x, axis, styles)))

    def key(looks: Looks) -> tuple[list["Line2D"], list[str]]:
        from matplotlib.lines import Line2D

        return [Line2D([], [], **style) for style in styles.values()], [*map(label, styles)]

    title = f"Gain over random weights, with {confidence} intervals"
    if drawn != lines or len(shown) < len(places):
        title += " (the table has more)"
    return panels_drawing(title, panels, list(styles), with_overlap_key(key, gains))


def _styles(lines: dict[str, list[str]]) -> Styles:
    """Lines against the step are solid, and those against the fraction are dashed."""
    looks = model_looks([name for names in lines.values() for name in names])
    return {
        name: {"color": looks[name].color, "marker": looks[name].marker, "ms": 4, "lw": 1.3}
        | {"ls": "-" if x == "step" else "--"}
        for x, names in lines.items()
        for name in names
    }


def _draw_panel(
    rows: pd.DataFrame,
    column: str,
    axis: Callable[["Axes"], None],
    styles: Styles,
    ax: "Axes",
    looks: Looks,
) -> None:
    axis(ax)
    ax.axhline(0, color="0.3", lw=0.8)
    scale = ax.xaxis.get_transform()
    at = pd.Series(scale.transform(rows[column].to_numpy(float)), rows.index)
    together = at.groupby(at)
    shift = together.cumcount() - (together.transform("size") - 1) / 2
    width = np.ptp(at.to_numpy()) or 1
    at += shift * width * min(_APART, 0.06 / max(shift.max(), 1))
    for name, points in rows.groupby("line", sort=False):
        x, style = scale.inverted().transform(at[points.index].to_numpy()), styles[name]
        ax.plot(x, points["gain"], **style)
        ax.vlines(x, points["CI_low"], points["CI_high"], color=style["color"], lw=1, alpha=0.8)
        hollow_overlap(ax, points, x, points["gain"], style)
    ends = np.array([at.min() - 0.06 * width, at.max() + 0.06 * width])
    ax.set_xlim(*scale.inverted().transform(ends))
    metric = "normalised score" if rows["task"].isna().all() else rows["metric"].iloc[0]
    ax.set_ylabel(label(f"Gain in {metric}"), fontsize=9)
