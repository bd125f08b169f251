"""A value for each model, best on top, with its interval if it has one."""

import numpy as np
import pandas as pd
from matplotlib.axes import Axes

from cortally.report.figures.style import (
    Drawing,
    Looks,
    label_inches,
    name_rows,
    rows_inches,
    wrapped,
)


def ranking_drawing(table: pd.DataFrame, column: str, title: str, axis: str) -> Drawing:
    """Draw ``column`` as dots, with ``CI_low`` to ``CI_high`` as lines."""
    models = list(table["model"])

    def draw(ax: Axes, looks: Looks) -> None:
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
