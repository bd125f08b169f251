"""The leader's margin under each change of the benchmark."""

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

_MAX_ROWS = 25


def margin_drawing(table: pd.DataFrame, leader: str) -> Drawing:
    """Draw the smallest margins in mean normalised score. The others have other scales."""
    subsets = table[~table["kind"].isin(["aggregate", "normalization"])]
    rows = subsets.sort_values("margin", kind="stable").head(_MAX_ROWS)
    names = list(rows["change"])

    def draw(ax: Axes, looks: Looks) -> None:
        colors = ["0.3" if kind == "none" else looks[leader].color for kind in rows["kind"]]
        ax.bar_label(ax.barh(range(len(rows)), rows["margin"], color=colors), fmt=" %.3f ", size=8)
        ax.margins(x=0.12)
        ax.axvline(0, color="0.4", linewidth=0.8)
        name_rows(ax, names)
        ax.set_xlabel(wrapped(f"Lead of {leader} over the best other model, in normalised score"))

    title = "Robustness of the lead" + f", smallest {_MAX_ROWS}" * (len(subsets) > _MAX_ROWS)
    return Drawing(title, (6 + label_inches(names), rows_inches(names)), draw)
