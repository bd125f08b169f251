"""The score of a probe against the depth of the layer that it reads."""

from collections.abc import Iterable
from contextlib import suppress
from functools import partial
from itertools import takewhile
from typing import TYPE_CHECKING, Any

import numpy as np
import pandas as pd

from cortally.analyses.choice import validation_means
from cortally.analyses.declaration import Report, define_analysis
from cortally.analyses.intervals import StandingsResult, confidence, rank_intervals
from cortally.analyses.overlap import HOLLOW_MARKER, with_overlap
from cortally.analyses.result import Result
from cortally.analyses.scaling import panel_datasets, panel_scores
from cortally.analyses.scores import Scores
from cortally.base.errors import InputError, TooFewScoresError
from cortally.base.notes import collect_notes
from cortally.base.phrases import listing
from cortally.plotting.charts import (
    MAX_PANELS,
    Panel,
    hollow_overlap,
    panels_drawing,
    with_overlap_key,
)
from cortally.plotting.style import Drawing, Looks, label, model_looks
from cortally.scores.model_variants import layer_points, stated
from cortally.stats.units import Unit
from cortally.stats.variance_components import Level

if TYPE_CHECKING:
    from matplotlib.axes import Axes
    from matplotlib.lines import Line2D

OVERALL = "overall"
_COLUMNS = [
    *("model", "curve", "base_model", "layer", "position", "task", "dataset", "metric"),
    *("score", "CI_low", "CI_high", "val_normalized", "best"),
]
_STAR: dict[str, Any] = {"marker": "*", "ms": 13, "ls": "", "mec": "black", "mew": 0.8}
_MOST_COLOURS = 7
_MOST_TICKS = 16


def _has_curves(report: Report) -> bool:
    return stated(report.scores.rows(), "layer").nunique() > 1


@define_analysis(when=_has_curves, needs_errors=True)
def layer_curves(
    scores: Scores, *, level: Level | None = None, alpha: float = 0.05, unit: Unit | None = None
) -> Result:
    """List each probed layer's score with its interval, in the order of depth.

    A ``curve`` is one model's weights under one probe, and ``position`` counts its encoder's probed
    layers from 1. Overall rows are normalised, and a task's are in its own metric. ``best`` marks
    the layer of each curve that has the best mean normalised validation score.
    """
    if stated(scores.rows(), "layer").empty:
        raise TooFewScoresError(
            "No model is the probe of a layer. Train with `layers`, or fill the column 'layer'."
        )
    grid, points = scores.grid, layer_points(scores.rows())
    clashes = points[points.duplicated(["curve", "layer"], keep=False)]
    if len(clashes):
        raise InputError(
            f"{listing(clashes.index, limit=4)} are the same layers of one curve. Put the layer "
            "in each name, as in MODEL[LAYER]."
        )
    points = _with_validation(points, scores, unit)
    levels = [m for m in grid.models if m not in grid.non_references and m not in points.index]
    about = points.reindex([*points.index, *levels])
    standings, parts = None, []
    # Raw scores need no scale. What limits the intervals is for the leaderboard to say.
    with suppress(TooFewScoresError), collect_notes(quiet=True):
        standings = rank_intervals(scores, level, alpha, n_draws=1, unit=unit)
        overall = standings.table.set_index("model")[["score", "CI_low", "CI_high"]]
        parts.append(about.join(overall, how="inner").assign(dataset=OVERALL, metric="normalized"))
    for labels in panel_datasets(grid, unit):
        panel = panel_scores(grid.select(about.index, labels), "the layer curves")
        if standings:
            panel = panel.join(standings.error_model.raw_intervals(labels, alpha))
        parts.append(about.drop(columns="val_normalized").join(panel, how="inner"))
    table = pd.concat(parts).reset_index(names="model").reindex(columns=_COLUMNS)
    table = with_overlap(table.assign(best=table["best"].eq(True)), scores)
    twins = set(points["curve"][points.index.isin(stated(scores.rows(), "twin"))])
    return Result(
        title="Layers",
        method=_method(table, standings, alpha),
        table=table,
        settings={"alpha": alpha, "best": list(points.index[points["best"]])},
        drawing=partial(_depth_drawing, table, twins),
    )


def _with_validation(points: pd.DataFrame, scores: Scores, unit: Unit | None) -> pd.DataFrame:
    validation = validation_means(scores, points.index, unit)
    curves = points["curve"].reindex(validation.index)
    best = curves[curves.duplicated(keep=False)].drop_duplicates().index
    return points.assign(val_normalized=validation, best=points.index.isin(best))


def _method(table: pd.DataFrame, standings: StandingsResult | None, alpha: float) -> str:
    words = [
        "A layer curve is one model's weights under one probe, with the layers in the order of "
        "the forward pass. Level lines are reference models."
    ]
    if standings and table["CI_low"].notna().any():
        words.append(f"Bars are {confidence(alpha)} intervals for {standings.error_model.covers}.")
    elif standings:
        words.append(standings.error_model.obstacle)
    if table["best"].any():
        words.append(
            "A star marks each curve's layer with the best mean normalised validation score."
        )
    else:
        words.append(
            "No layer is chosen here, and the best of many scores looks better than it is."
        )
    if "overlap" in table:
        words.append(HOLLOW_MARKER)
    n_panels = len(_panels(table))
    if n_panels > MAX_PANELS:
        words.append(f"The figure has the first {MAX_PANELS} of {n_panels} panels.")
    return " ".join(filter(None, words))


def _panels(table: pd.DataFrame) -> list[tuple[str, pd.DataFrame]]:
    """Encoders have different layers, so each has its own panels. All have the references."""
    encoders = table["base_model"].dropna().unique()
    panels = []
    for (task, dataset), rows in table.groupby(["task", "dataset"], dropna=False, sort=False):
        names = ["Overall"] if pd.isna(task) else list(dict.fromkeys([task, dataset]))
        for encoder in (name for name in encoders if (rows["base_model"] == name).any()):
            title = "\n".join(map(label, names + ([encoder] if len(encoders) > 1 else [])))
            panels.append((title, rows[(rows["base_model"] == encoder) | rows["curve"].isna()]))
    return panels


def _depth_drawing(table: pd.DataFrame, twins: set[str]) -> Drawing:
    from matplotlib.lines import Line2D

    curves = list(table["curve"].dropna().unique())
    levels = list(table.loc[table["curve"].isna(), "model"].unique())
    starred = ["best on validation"] if table["best"].any() else []
    names = [*map(label, curves + levels), *starred]
    ticks = table.dropna(subset="layer").groupby(["base_model", "position"])["layer"].first()

    def styles(looks: Looks) -> dict[str, dict[str, Any]]:
        dashes = ("-.", ":", (0, (6, 1.5)))
        return _curve_styles(curves, twins, [looks[model].color for model in levels]) | {
            model: {"color": looks[model].color, "ls": dashes[i % 3], "lw": 1.1, "zorder": 1.8}
            for i, model in enumerate(levels)
        }

    def draw(rows: pd.DataFrame, ax: "Axes", looks: Looks) -> None:
        style_of, drawn = styles(looks), rows.groupby("curve", sort=False)
        # Side by side, so that no interval hides another.
        shifts = (np.arange(len(drawn)) - (len(drawn) - 1) / 2) * min(0.1, 0.5 / len(drawn))
        for (curve, points), shift in zip(drawn, shifts, strict=True):
            _draw_curve(ax, points, shift, style_of[str(curve)])
        for model, score in rows.loc[rows["curve"].isna(), ["model", "score"]].to_numpy():
            ax.axhline(score, **style_of[model])
        _layer_axis(ax, ticks[rows["base_model"].dropna().iloc[0]])
        is_overall = pd.isna(rows["task"].iloc[0])
        axis = "Mean normalised score" if is_overall else label(rows["metric"].iloc[0])
        ax.set_ylabel(axis, fontsize=9)

    def key(looks: Looks) -> tuple[list["Line2D"], list[str]]:
        style_of = styles(looks)
        lines = [Line2D([], [], **style_of[name]) for name in curves + levels]
        return lines + [Line2D([], [], color="0.6", **_STAR) for _ in starred], names

    panels: list[Panel] = [(name, partial(draw, rows)) for name, rows in _panels(table)]
    title = "Score by the depth of the probed layer"
    return panels_drawing(title, panels[:MAX_PANELS], names, with_overlap_key(key, table))


def _curve_styles(
    curves: list[str], twins: set[str], taken: list[Any]
) -> dict[str, dict[str, Any]]:
    """Twins are grey and dashed. Many checkpoints go from dark to light, in their order."""
    from matplotlib import colormaps

    trained = [curve for curve in curves if curve not in twins]
    usual = [look.color for look in model_looks([*map(str, range(10))]).values()]
    colors: Iterable[Any] = sorted(usual, key=lambda color: color in taken)
    if len(trained) > _MOST_COLOURS:
        colors = map(tuple, colormaps["viridis"](np.linspace(0, 0.9, len(trained))))
    line = {"marker": "o", "ms": 3.5, "lw": 1.5}
    styles = {curve: line | {"color": color} for curve, color in zip(trained, colors, strict=False)}
    for number, curve in enumerate(sorted(twins)):
        styles[curve] = line | {"color": "0.5", "ls": "--", "marker": "sDv^"[number % 4]}
    return styles


def _draw_curve(ax: "Axes", points: pd.DataFrame, shift: float, style: dict[str, Any]) -> None:
    x, y = points["position"].to_numpy(float) + shift, points["score"].to_numpy(float)
    color, best = style["color"], points["best"].to_numpy()
    ax.vlines(x, points["CI_low"], points["CI_high"], color=color, lw=1, alpha=0.45)
    ax.plot(x, y, **style)
    hollow_overlap(ax, points, x, y, style)
    ax.plot(x[best], y[best], color=color, zorder=5, **_STAR)
    hollow_overlap(ax, points[best], x[best], y[best], _STAR | {"color": color})


def _layer_axis(ax: "Axes", layers: pd.Series) -> None:
    """What all names start with is written once, in the axis's label."""
    parents = zip(*(name.split(".")[:-1] for name in layers), strict=False)
    shared = "".join(f"{same[0]}." for same in takewhile(lambda x: len(set(x)) == 1, parents))
    shown = layers.iloc[:: -(-len(layers) // _MOST_TICKS)]
    ends = [".".join(name.removeprefix(shared).split(".")[-2:]) for name in shown]
    if len(set(ends)) < len(ends):
        ends = [name.removeprefix(shared) for name in shown]
    ax.set_xticks(shown.index.to_numpy(float), [*map(label, ends)])
    if sum(map(len, ends)) + len(ends) > 42:
        for tick in ax.get_xticklabels():
            tick.set(rotation=45, ha="right", rotation_mode="anchor")
    ax.set_xlim(0.5, len(layers) + 0.5)
    ax.tick_params(labelsize=8)
    ax.set_xlabel(label(f"Layer in {shared[:-1]}" if shared else "Layer"), fontsize=9)
    ax.grid(color="0.93")
