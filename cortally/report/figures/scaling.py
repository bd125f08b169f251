"""Score against training fraction: a panel for each task, and a curve for each model."""

import math
from dataclasses import dataclass
from functools import partial

import pandas as pd
from matplotlib.axes import Axes
from matplotlib.figure import Figure
from matplotlib.lines import Line2D
from matplotlib.ticker import NullLocator

from cortally.report.figures.style import Drawing, Looks, label, label_inches, literal

MAX_PANELS = 40
_ACROSS = 4
_MAX_TICKS = 7
_LEGEND_ROW = 0.22


@dataclass(frozen=True)
class _Panels(Drawing):
    """Takes the place of the Axes that it is given, since it needs several."""

    table: pd.DataFrame

    def on(self, ax: Axes, looks: Looks, title: str | None = None) -> Figure:
        place, parent = ax.get_subplotspec(), ax.figure
        if place is None:
            raise ValueError("Several panels need the place of a subplot. Pass one, or no ax.")
        ax.remove()
        figure = parent.add_subfigure(place)
        panels = _panels(self.table)
        across, down = _shape(len(panels))
        for number, rows in enumerate(panels, 1):
            own = figure.add_subplot(down, across, number)
            own.spines[["top", "right"]].set_visible(False)
            own.set_title(_name(rows), loc="left", fontsize=9)
            _draw_panel(rows, own, looks)
        handles, names = _key(self.table, looks)
        figure.legend(handles, names, loc="outside right center", frameon=False, fontsize=9)
        heading = literal(self.title) if title is None else title
        figure.suptitle(heading, x=0.01, ha="left", fontsize=11)
        return figure.get_figure(root=True)


def scaling_drawing(table: pd.DataFrame) -> Drawing:
    """Draw ``score`` ± ``sd`` against ``train_fraction``, on a logarithmic axis."""
    models, panels = list(table["model"].unique()), _panels(table)
    across, down = _shape(len(panels))
    legend, height = label_inches(models) + 0.9, _LEGEND_ROW * len(models) + 0.9
    if len(panels) > 1:
        size = (3.4 * across + legend, max(2.7 * down + 0.4, height))
        return _Panels("Data scaling", size, partial(_draw_panel, table), table)

    def draw(ax: Axes, looks: Looks) -> None:
        _draw_panel(table, ax, looks)
        ax.legend(*_key(table, looks), loc="upper left", bbox_to_anchor=(1, 1), frameon=False)

    task, dataset = table["task"].iloc[0], table["dataset"].iloc[0]
    name = task if task == dataset else f"{task}, {dataset}"
    return Drawing(f"Data scaling: {name}", (5.5 + legend, max(3.8, height)), draw)


def _panels(table: pd.DataFrame) -> list[pd.DataFrame]:
    return [rows for _, rows in table.groupby(["task", "dataset"])][:MAX_PANELS]


def _shape(n_panels: int) -> tuple[int, int]:
    down = math.ceil(n_panels / _ACROSS)
    return math.ceil(n_panels / down), down


def _name(rows: pd.DataFrame) -> str:
    return "\n".join(map(label, dict.fromkeys(rows[["task", "dataset"]].iloc[0])))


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
