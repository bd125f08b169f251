"""How ranks vary: over the tasks of Core, from Core to Full, and over a task's datasets."""

import math
from functools import partial
from typing import TYPE_CHECKING

import numpy as np
import pandas as pd

from cortally.analyses.suites import Suite, both_ranks
from cortally.plotting.charts import matrix_drawing
from cortally.plotting.style import Drawing, Looks, framed, label, label_inches, rows_inches
from cortally.report.neuralbench.outputs import SuiteOutputs
from cortally.scores.grid import sample_sd
from cortally.stats.common import best_first, rounded
from cortally.stats.ranks import normalized_ranks, rank_agreement

if TYPE_CHECKING:
    from matplotlib.axes import Axes
    from matplotlib.figure import Figure


MIN_DATASETS = 5
_OF_CHECKPOINTS = "Checkpoints are scaled among the references and themselves."


def add_boxplot(
    outputs: SuiteOutputs,
    core: Suite,
    stem: str = "core/core_rank_boxplot",
    title: str = "Core: normalised rank over tasks",
) -> None:
    """Add a box of normalised ranks for each model, if some task has two models."""
    shares = normalized_ranks(core.grid, core.ranks)
    models, cut = core.drawn_models()
    by_task = pd.DataFrame(shares.T, columns=core.grid.models)[models].dropna(axis=1, how="all")
    if by_task.empty:
        return
    boxes = by_task.quantile([0, 0.25, 0.5, 0.75, 1]).T
    boxes.columns = ["low", "q1", "median", "q3", "high"]
    boxes = boxes.assign(mean=by_task.mean(), n_tasks=by_task.count())
    boxes = best_first(boxes.reset_index(names="model"), "mean", higher_is_better=False)
    outputs.add_figure(
        stem,
        title,
        partial(box_figure, boxes, title, core.looks),
        "A rank is scaled from 0 (first) to 1 (last) among the models scored on that task. Boxes "
        "span the quartiles and whiskers the range; the line is the median and the dot the mean.",
        _OF_CHECKPOINTS if core.grid.has_non_references else "",
        core.note,
        core.gaps_note,
        cut,
    )


def add_variability(outputs: SuiteOutputs, core: Suite | None, full: Suite) -> None:
    """Add Core against Full, and the spread of ranks in tasks with many datasets."""
    if not full.tasks_with(2) or len(full.grid.models) < 2:
        return
    models, cut = full.drawn_models()
    ranks = both_ranks(core, full)
    measures = rank_agreement(ranks["rank_core"].to_numpy(), ranks["rank_full"].to_numpy())
    agreement = (
        "Kendall's τ and Spearman's ρ are undefined"
        if math.isnan(measures.tau)
        else f"Kendall's τ = {measures.tau:.3f}, Spearman's ρ = {measures.rho:.3f} "
        f"({measures.n_models} models)"
    )
    ranks = ranks[ranks["model"].isin(models)].dropna()
    spreads = {t: sample_sd(full.ranks[:, at]) for t, at in full.tasks_with(MIN_DATASETS).items()}
    spread = pd.DataFrame(spreads, full.grid.models).loc[models].dropna(how="all")
    if ranks.empty and spread.empty:
        return
    slopes = (
        f"A: each model's place by mean rank in Core and in Full. {agreement}. Core is a part of "
        "Full, so some agreement is built in."
    )
    cells = (
        "B: the sample SD of a model's rank over the datasets of each task that has "
        f"{MIN_DATASETS} or more."
    )
    outputs.add_figure(
        "full/full_variability_panel",
        "Full: how ranks depend on the datasets",
        partial(variability_figure, ranks, agreement, spread, full.looks),
        "" if ranks.empty else slopes,
        "" if spread.empty else cells,
        core.note if core else "",
        full.gaps_note,
        cut,
    )


def box_figure(boxes: pd.DataFrame, title: str, looks: Looks) -> "Figure":
    """Draw ``low, q1, median, q3, high, mean`` for each model, with its ``n_tasks`` if unequal."""
    models = list(boxes["model"])
    names = [label(model) for model in models]
    if boxes["n_tasks"].nunique() > 1:
        names = [f"{name} (n = {n})" for name, n in zip(names, boxes["n_tasks"], strict=True)]

    def draw(ax: "Axes", looks: Looks) -> None:
        rows, colors = np.arange(len(models)), [looks[model].color for model in models]
        ax.hlines(rows, boxes["low"], boxes["high"], colors=colors, linewidth=1.2)
        ax.barh(rows, boxes["q3"] - boxes["q1"], 0.6, boxes["q1"], color=colors, alpha=0.55)
        ax.vlines(boxes["median"], rows - 0.3, rows + 0.3, colors=colors, linewidth=2)
        ax.scatter(boxes["mean"], rows, 24, facecolors="white", edgecolors="black", zorder=3)
        ax.set_yticks(rows, names, fontsize=9)
        ax.set(xlim=(-0.03, 1.03), ylim=(len(models) - 0.5, -0.5))
        ax.set_xlabel("(rank − 1) / (models − 1); lower is better")
        ax.grid(axis="x", color="0.9")

    left = label_inches(models) + 1
    size = (5.8 + left, rows_inches(models))
    return Drawing(title, size, draw).on(framed(size, left, 0.2, 0.6).add_subplot(), looks)


def variability_figure(
    ranks: pd.DataFrame, agreement: str, spread: pd.DataFrame, looks: Looks
) -> "Figure":
    """Draw ``rank_core`` against ``rank_full`` beside the matrix; either may be empty."""
    from matplotlib.figure import Figure

    drawings = [] if ranks.empty else [_slope_drawing(ranks, agreement)]
    if not spread.empty:
        limits = (0, max(spread.max(axis=None), 1))
        title = "B. Spread of rank over a task's datasets"
        drawings.append(matrix_drawing(spread, title, "SD of rank", limits=limits))
    widths, heights = zip(*(drawing.size for drawing in drawings), strict=True)
    figure = Figure((sum(widths), max(heights)), layout="constrained")
    parts = figure.subfigures(1, len(drawings), squeeze=False, width_ratios=widths)
    for drawing, part in zip(drawings, parts.flat, strict=True):
        drawing.on(part.add_subplot(), looks)
    return figure


def _slope_drawing(ranks: pd.DataFrame, agreement: str) -> Drawing:
    models = list(ranks["model"])
    # Ties on one side follow the other, so that lines cross only where the orders differ.
    keys = ["rank_core", "rank_full"]
    sides = [ranks.sort_values(by, key=rounded) for by in (keys, keys[::-1])]
    margin = (label_inches(models) + 0.7) / 2.5

    def draw(ax: "Axes", looks: Looks) -> None:
        for model in models:
            look = looks[model]
            places = [list(side["model"]).index(model) for side in sides]
            ax.plot([0, 1], places, color=look.color, marker=look.marker, linestyle=look.line)
        for place, row in enumerate(sides[0].itertuples()):
            text = f"{label(row.model)}  {row.rank_core:.2f}"
            ax.text(-0.05, place, text, ha="right", va="center", fontsize=9, in_layout=False)
        for place, row in enumerate(sides[1].itertuples()):
            text = f"{row.rank_full:.2f}  {label(row.model)}"
            ax.text(1.05, place, text, va="center", fontsize=9, in_layout=False)
        ax.set(xlim=(-margin, 1 + margin), ylim=(len(models) - 0.5, -0.5), yticks=[])
        ax.set_xticks([0, 1], ["Core", "Full"])
        ax.set_xlabel(agreement, fontsize=9)
        ax.spines[:].set_visible(False)

    size = (2.7 + 5 * margin, rows_inches(models))
    return Drawing("A. Order by mean rank, in Core and in Full", size, draw)
