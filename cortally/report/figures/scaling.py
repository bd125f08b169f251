"""Score against training fraction: a panel for each task, and a curve for each model."""

from functools import partial

import pandas as pd
from matplotlib.axes import Axes
from matplotlib.lines import Line2D
from matplotlib.ticker import NullLocator

from cortally.report.figures.panels import LEGEND_ROW, panels_drawing, task_panels
from cortally.report.figures.style import Drawing, Looks, label, label_inches

_MAX_TICKS = 7


def scaling_drawing(table: pd.DataFrame) -> Drawing:
    """Draw ``score`` ± ``sd`` against ``train_fraction``, on a logarithmic axis."""
    models = list(table["model"].unique())
    panels = [(name, partial(_draw_panel, rows)) for name, rows in task_panels(table)]
    if len(panels) > 1:
        return panels_drawing("Data scaling", panels, models, partial(_key, table))
    legend, height = label_inches(models) + 0.9, LEGEND_ROW * len(models) + 0.9

    def draw(ax: Axes, looks: Looks) -> None:
        _draw_panel(table, ax, looks)
        ax.legend(*_key(table, looks), loc="upper left", bbox_to_anchor=(1, 1), frameon=False)

    task, dataset = table["task"].iloc[0], table["dataset"].iloc[0]
    name = task if task == dataset else f"{task}, {dataset}"
    return Drawing(f"Data scaling: {name}", (5.5 + legend, max(3.8, height)), draw)


def _key(table: pd.DataFrame, looks: Looks) -> tuple[list[Line2D], list[str]]:
    own = {model: looks[model] for model in sorted(set(table["model"]))}
    lines = [Line2D([], [], color=x.color, marker=x.marker, ls=x.line, ms=4) for x in own.values()]
    return lines, [label(model) for model in own]


def _draw_panel(rows: pd.DataFrame, ax: Axes, looks: Looks) -> None:
    for model, own in rows.groupby("model"):
        look = looks[model]
        x, y, sd = (own[name].to_numpy() for name in ("train_fraction", "score", "sd"))
        ax.plot(x, y, color=look.color, marker=look.marker, ls=look.line, ms=4, lw=1.3)
        ax.vlines(x, y - sd, y + sd, color=look.color, lw=1, alpha=0.7)
    ax.set_xscale("log")
    ticks = _spaced(sorted(set(rows["train_fraction"]), reverse=True))
    ax.set_xticks(ticks, [f"{100 * tick:.3g}" for tick in ticks])
    ax.xaxis.set_minor_locator(NullLocator())
    ax.tick_params(labelsize=8)
    ax.set_xlabel("Training data, %", fontsize=9)
    ax.set_ylabel(label(rows["metric"].iloc[0]), fontsize=9)
    ax.grid(color="0.9")


def _spaced(falling: list[float]) -> list[float]:
    """Keep the fractions whose labels do not run into each other."""
    step, kept = (falling[0] / falling[-1]) ** (0.7 / _MAX_TICKS), falling[:1]
    for fraction in falling[1:]:
        if kept[-1] / fraction >= step:
            kept.append(fraction)
    return kept
