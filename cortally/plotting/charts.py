"""The charts that several analyses draw: dots, shaded matrices, step curves and panels."""

import math
from collections.abc import Callable, Mapping, Sequence
from dataclasses import dataclass
from typing import TYPE_CHECKING, Any

import numpy as np
import pandas as pd
from numpy.typing import ArrayLike

from cortally.plotting.style import (
    Drawing,
    Looks,
    label,
    label_inches,
    literal,
    name_rows,
    rows_inches,
    wrapped,
)

if TYPE_CHECKING:
    from matplotlib.axes import Axes
    from matplotlib.figure import Figure
    from matplotlib.lines import Line2D


MAX_PANELS = 40
LEGEND_ROW = 0.22
_ACROSS = 4
_MAX_PRINTED_COLUMNS = 40
_MAX_NAMED_COLUMNS = 120
_HOLLOW: dict[str, Any] = {"ls": "none", "mfc": "white", "mew": 1.2, "zorder": 4}
Panel = tuple[str, Callable[["Axes", Looks], None]]
Legend = Callable[[Looks], tuple[list["Line2D"], list[str]]]


def ranking_drawing(table: pd.DataFrame, column: str, title: str, axis: str) -> Drawing:
    """Draw ``column`` as dots, with ``CI_low`` to ``CI_high`` as lines."""
    models = list(table["model"])

    def draw(ax: "Axes", looks: Looks) -> None:
        for row, (model, value) in enumerate(zip(models, table[column], strict=True)):
            look = looks[model]
            if "CI_low" in table:
                ends = table[["CI_low", "CI_high"]].to_numpy()[row]
                ax.plot(ends, [row, row], color=look.color, linewidth=2, marker="|")
            ax.plot(value, row, color=look.color, marker=look.marker, markersize=7)
            if np.isfinite(value):
                ax.annotate(
                    f"{value:.0f}" if abs(value) >= 100 else f"{value:#.3g}",
                    (1, row),
                    xycoords=("axes fraction", "data"),
                    xytext=(6, 0),
                    textcoords="offset points",
                    va="center",
                    fontsize=9,
                )
        name_rows(ax, models)
        ax.set_xlabel(wrapped(axis))
        ax.grid(color="0.9")

    return Drawing(title, (6 + label_inches(models), rows_inches(models)), draw)


def pair_matrix(
    table: pd.DataFrame, forward: pd.Series, backward: pd.Series, order: list[str]
) -> pd.DataFrame:
    """Spread a table of ``model_a, model_b`` pairs over a square with models in ``order``."""
    used = [model for model in order if model in {*table["model_a"], *table["model_b"]}]
    a, b = (pd.Index(used).get_indexer(table[side]) for side in ("model_a", "model_b"))
    values = np.full((len(used), len(used)), np.nan)
    values[b, a], values[a, b] = backward, forward
    return pd.DataFrame(values, used, used)


def matrix_drawing(
    matrix: pd.DataFrame,
    title: str,
    scale: str,
    *,
    limits: tuple[float, float] = (0, 1),
    colors: str = "Blues",
    texts: pd.DataFrame | None = None,
) -> Drawing:
    """Shade each cell between ``limits``, and print it, or its entry in ``texts``, if they fit."""
    rows, columns = list(matrix.index), list(matrix.columns)
    values = matrix.to_numpy(float)
    printed = len(columns) <= _MAX_PRINTED_COLUMNS and len(rows) <= _MAX_NAMED_COLUMNS

    def draw(ax: "Axes", looks: Looks) -> None:
        image = ax.imshow(values, cmap=colors, vmin=limits[0], vmax=limits[1], aspect="auto")
        for row, column in np.argwhere(np.isfinite(values) & printed):
            value = values[row, column]
            dark = np.dot(image.to_rgba(value)[:3], (0.3, 0.6, 0.1)) < 0.5
            ax.text(
                column,
                row,
                f"{value:.2f}" if texts is None else texts.iat[row, column],
                ha="center",
                va="center",
                fontsize=8,
                color="white" if dark else "black",
                in_layout=False,
            )
        ax.set_yticks(range(len(rows)), [label(name) for name in rows], fontsize=9)
        named = range(len(columns) if len(columns) <= _MAX_NAMED_COLUMNS else 0)
        names = [label(columns[i]) for i in named]
        ax.set_xticks(named, names, rotation=45, ha="right", rotation_mode="anchor", fontsize=9)
        ax.spines[:].set_visible(False)
        ax.figure.colorbar(image, ax=ax, fraction=0.04).set_label(wrapped(scale, 36), fontsize=9)

    width = min((0.48 if printed else 0.2) * len(columns), 24)
    height = max(rows_inches(rows), 2.8) + 0.7 * label_inches(columns)
    return Drawing(title, (max(width, 4) + label_inches(rows) + 1.5, height), draw)


def draw_steps(ax: "Axes", table: pd.DataFrame, column: str, looks: Looks) -> None:
    """Draw a step curve of ``column`` against ``tau`` for each model."""
    lines, names = [], []
    for model, rows in table.groupby("model", sort=False):
        look = looks[model]
        lines += ax.step(rows["tau"], rows[column], where="post", color=look.color, ls=look.line)
        names.append(label(model))
    ax.legend(lines, names, loc="upper left", bbox_to_anchor=(1.01, 1), frameon=False, fontsize=9)
    ax.set_ylim(-0.02, 1.02)
    ax.grid(color="0.9")


def hollow_overlap(
    ax: "Axes", points: pd.DataFrame, x: ArrayLike, y: ArrayLike, style: Mapping[str, Any]
) -> None:
    """Hollow the markers that were drawn in ``style``, where ``points`` has ``overlap``."""
    if "overlap" in points:
        seen = points["overlap"].eq(True).to_numpy()
        size = style.get("ms", style.get("markersize", 4)) + 2
        look = _HOLLOW | {"color": style["color"], "marker": style.get("marker", "o"), "ms": size}
        ax.plot(np.asarray(x, float)[seen], np.asarray(y, float)[seen], **look)


def with_overlap_key(key: Legend, table: pd.DataFrame) -> Legend:
    """Add the hollow marker to a legend, if any row of the table has ``overlap``."""
    if "overlap" not in table or not table["overlap"].eq(True).any():
        return key

    def extended(looks: Looks) -> tuple[list["Line2D"], list[str]]:
        from matplotlib.lines import Line2D

        lines, names = key(looks)
        hollow = Line2D([], [], color="0.3", marker="o", ms=6, **_HOLLOW)
        return [*lines, hollow], [*names, "seen in pretraining"]

    return extended


def steps_size(table: pd.DataFrame) -> tuple[float, float]:
    """Return the inches that those curves and their legend need."""
    models = list(table["model"].unique())
    return 6.5 + label_inches(models), max(4, 1.08 * rows_inches(models))


@dataclass(frozen=True)
class _Panels(Drawing):
    """Takes the place of the Axes that it is given, since it needs several."""

    panels: Sequence[Panel]
    key: Legend

    def on(self, ax: "Axes", looks: Looks, title: str | None = None) -> "Figure":
        place, parent = ax.get_subplotspec(), ax.figure
        if place is None:
            raise ValueError("Several panels need the place of a subplot. Pass one, or no ax.")
        ax.remove()
        figure = parent.add_subfigure(place)
        across, down = _shape(len(self.panels))
        for number, (name, draw) in enumerate(self.panels, 1):
            panel = figure.add_subplot(down, across, number)
            panel.spines[["top", "right"]].set_visible(False)
            panel.set_title(name, loc="left", fontsize=9)
            draw(panel, looks)
        figure.legend(*self.key(looks), loc="outside right center", frameon=False, fontsize=9)
        heading = literal(self.title) if title is None else title
        figure.suptitle(heading, x=0.01, ha="left", fontsize=11)
        return figure.get_figure(root=True)


def panels_drawing(
    title: str, panels: Sequence[Panel], names: Sequence[str], key: Legend
) -> Drawing:
    """Lay the panels out in rows, with room for a legend of ``names``."""
    across, down = _shape(len(panels))
    width = 3.4 * across + (label_inches(names) + 0.9)
    size = (width, max(2.7 * down + 0.4, LEGEND_ROW * len(names) + 0.9))
    return _Panels(title, size, panels[0][1], panels, key)


def task_panels(table: pd.DataFrame) -> list[tuple[str, pd.DataFrame]]:
    """Return the name and rows of each task and dataset, as many as a figure has room for."""
    groups = list(table.groupby(["task", "dataset"]))[:MAX_PANELS]
    return [("\n".join(map(label, dict.fromkeys(names))), rows) for names, rows in groups]


def _shape(n_panels: int) -> tuple[int, int]:
    down = math.ceil(n_panels / _ACROSS)
    return math.ceil(n_panels / down), down
