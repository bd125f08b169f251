"""Score against the fraction of the training data."""

from collections.abc import Iterable
from functools import partial
from typing import TYPE_CHECKING

import numpy as np
import pandas as pd

from cortally.analyses.declaration import define_analysis
from cortally.analyses.overlap import HOLLOW_MARKER, with_overlap_of
from cortally.analyses.preparation import ranked_models
from cortally.analyses.result import Result
from cortally.analyses.scores import Scores
from cortally.base.errors import TooFewScoresError
from cortally.base.notes import collect_notes, warn
from cortally.base.phrases import listing
from cortally.plotting.charts import (
    LEGEND_ROW,
    MAX_PANELS,
    hollow_overlap,
    panels_drawing,
    task_panels,
    with_overlap_key,
)
from cortally.plotting.style import Drawing, Looks, label, label_inches
from cortally.scores.grid import Grid, dataset_labels, make_grid, sample_sd
from cortally.scores.partitions import fractions, join_fractions, percent
from cortally.scores.repeats import usable
from cortally.scores.scales import check_one_scale
from cortally.stats.units import Unit, group_datasets, make_units

if TYPE_CHECKING:
    from matplotlib.axes import Axes
    from matplotlib.lines import Line2D


_MAX_TICKS = 7


@define_analysis(when=None)
def data_scaling(scores: Scores, *, unit: Unit | None = None) -> Result:
    """List each model's raw score on each task against the fraction of the training data."""
    rows = _rows(scores)
    # Each model at each fraction is a row of one grid, so that all are held to the same folds.
    rows["point"] = rows["model"] + " at " + rows["train_fraction"].map(percent)
    points = rows.drop_duplicates("point").set_index("point")[["model", "train_fraction"]]
    by_model = rows.assign(label=dataset_labels(rows))
    rows = by_model.assign(model=rows["point"])
    bad = ~usable(rows)
    if bad.any():
        cells = dict.fromkeys(f"{row.model} on {row.label}" for row in rows[bad].itertuples())
        warn(f"Left out of data scaling: seeds that lack a score or a fold in {listing(cells)}.")
    known = {*rows["label"], *rows["dataset"], *rows["metric"]}
    directions = {d: way for d, way in scores.options.metric_direction.items() if d in known}
    with collect_notes(quiet=True):
        grid = make_grid(rows, directions)
    curves = [
        panel_scores(grid.select(datasets=labels), "data scaling")
        for labels in panel_datasets(grid, unit)
    ]
    table = points.join(pd.concat(curves), how="inner")
    table = table.sort_values(["task", "dataset", "model", "train_fraction"], ignore_index=True)
    if table.empty:
        raise TooFewScoresError("No model has a complete score at any fraction. Run the rest.")
    table = with_overlap_of(table, by_model)
    modality = scores.options.modality or ""
    n_panels = len(table.drop_duplicates(["task", "dataset"]))
    cut = ""
    if n_panels > MAX_PANELS:
        cut = f" The figure has the first {MAX_PANELS} of {n_panels} panels."
    if "overlap" in table:
        cut += f" {HOLLOW_MARKER}"
    return Result(
        title="Data scaling",
        method="Data scaling is the raw score against the fraction of the training data, as the "
        "mean ± the standard deviation over seeds. Where a task's datasets are averaged, each "
        f"point has all of them.{cut}",
        table=table,
        scope="" if table["task"].str.startswith(f"{modality}/").all() else modality,
        settings={"train_fractions": sorted(set(table["train_fraction"]))},
        drawing=partial(_scaling_drawing, table),
    )


def _rows(scores: Scores) -> pd.DataFrame:
    """Return the rows of the chosen models, on the datasets that were run at another fraction."""
    options, cell = scores.options, ["task", "dataset"]
    rows = join_fractions(scores.table, scores.other_fractions, options.protocol)
    rows["train_fraction"] = fractions(rows)
    with collect_notes(quiet=True):
        models = options.keep_models or ranked_models(rows, options)
    if models:
        rows = rows[rows["model"].isin(models)]
    if options.keep_datasets:
        rows = rows.merge(scores.rows()[cell].drop_duplicates())
    rows = rows.merge(rows.loc[rows["train_fraction"] != scores.fraction, cell].drop_duplicates())
    if rows.empty:
        raise TooFewScoresError(
            "Data scaling needs comparable scores from two fractions of the training data. Train "
            "with `train_fractions`, or fill the column 'train_fraction'."
        )
    check_one_scale(rows, across_datasets=False)
    return rows


def panel_datasets(grid: Grid, unit: Unit | None) -> list[list[str]]:
    """Return the datasets of each panel. Scores in different metrics are not averaged."""
    groups = []
    for columns in group_datasets(grid.datasets, unit)[1].values():
        datasets = [grid.datasets[j] for j in columns]
        alike = len({(dataset.metric, dataset.higher_is_better) for dataset in datasets}) == 1
        groups += [[d.label for d in datasets]] if alike else [[d.label] for d in datasets]
    return groups


def panel_scores(grid: Grid, what: str) -> pd.DataFrame:
    """Return each model's mean over a panel's datasets, if it has them all."""
    scored, first = ~np.isnan(grid.cells), grid.datasets[0]
    whole = scored.all(axis=1)
    some = scored.any(axis=1) & ~whole
    if some.any():
        warn(
            f"Left out of {what}, for lack of some datasets of {first.task}: "
            f"{listing(np.array(grid.models, object)[some])}. With the unit 'dataset', each "
            "dataset has its own curves."
        )
    runs = make_units(grid.models, grid.datasets, grid.runs, "task").runs[:, 0]
    columns = {
        "task": first.task,
        "dataset": first.label if len(grid.labels) == 1 else f"mean of {len(grid.labels)} datasets",
        "metric": first.metric,
        "score": grid.cells.mean(axis=1),
        "sd": sample_sd(runs),
        "n_seeds": np.count_nonzero(~np.isnan(runs), axis=1),
    }
    return pd.DataFrame(columns, list(grid.models))[whole]


def _scaling_drawing(table: pd.DataFrame) -> Drawing:
    """Draw ``score`` ± ``sd`` against ``train_fraction``, on a logarithmic axis."""
    models = list(table["model"].unique())
    panels = [(name, partial(_draw_panel, rows)) for name, rows in task_panels(table)]
    key = with_overlap_key(partial(_key, table), table)
    if len(panels) > 1:
        return panels_drawing("Data scaling", panels, models, key)
    legend, height = label_inches(models) + 0.9, LEGEND_ROW * len(models) + 0.9

    def draw(ax: "Axes", looks: Looks) -> None:
        _draw_panel(table, ax, looks)
        ax.legend(*key(looks), loc="upper left", bbox_to_anchor=(1, 1), frameon=False)

    task, dataset = table["task"].iloc[0], table["dataset"].iloc[0]
    name = task if task == dataset else f"{task}, {dataset}"
    return Drawing(f"Data scaling: {name}", (5.5 + legend, max(3.8, height)), draw)


def _key(table: pd.DataFrame, looks: Looks) -> tuple[list["Line2D"], list[str]]:
    from matplotlib.lines import Line2D

    by_model = {model: looks[model] for model in sorted(set(table["model"]))}
    lines = [
        Line2D([], [], color=x.color, marker=x.marker, ls=x.line, ms=4) for x in by_model.values()
    ]
    return lines, [label(model) for model in by_model]


def _draw_panel(rows: pd.DataFrame, ax: "Axes", looks: Looks) -> None:
    for model, points in rows.groupby("model"):
        look = looks[model]
        x, y, sd = (points[name].to_numpy() for name in ("train_fraction", "score", "sd"))
        ax.plot(x, y, color=look.color, marker=look.marker, ls=look.line, ms=4, lw=1.3)
        hollow_overlap(ax, points, x, y, {"color": look.color, "marker": look.marker})
        ax.vlines(x, y - sd, y + sd, color=look.color, lw=1, alpha=0.7)
    fraction_axis(ax, rows["train_fraction"])
    ax.set_ylabel(label(rows["metric"].iloc[0]), fontsize=9)


def fraction_axis(ax: "Axes", fractions: Iterable[float]) -> None:
    """Make the x axis logarithmic, with a tick at each fraction that has room for one."""
    from matplotlib.ticker import NullLocator

    ax.set_xscale("log")
    ticks = _spaced(sorted(set(fractions), reverse=True))
    ax.set_xticks(ticks, [f"{100 * tick:.3g}" for tick in ticks])
    ax.xaxis.set_minor_locator(NullLocator())
    ax.tick_params(labelsize=8)
    ax.set_xlabel("Training data, %", fontsize=9)
    ax.grid(color="0.9")


def _spaced(falling: list[float]) -> list[float]:
    """Keep the fractions whose labels do not run into each other."""
    step, kept = (falling[0] / falling[-1]) ** (0.7 / _MAX_TICKS), falling[:1]
    for fraction in falling[1:]:
        if kept[-1] / fraction >= step:
            kept.append(fraction)
    return kept
