"""Differences between pairs of models, with their intervals and their subjects."""

from dataclasses import replace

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

_MAX_ROWS = 60
_KEYS = ["task", "model_a", "model_b"]


def difference_drawing(table: pd.DataFrame, axis: str) -> Drawing:
    """Draw the first rows. A significant difference has a filled dot."""
    rows = table.head(_MAX_ROWS)
    names = rows["model_a"] + " \N{MINUS SIGN} " + rows["model_b"]
    names = list(rows["task"] + ": " + names if "task" in rows else names)

    def draw(ax: Axes, looks: Looks) -> None:
        ax.axvline(0, color="0.4", linewidth=0.8)
        for place, row in enumerate(rows.itertuples()):
            color = looks[row.model_b].color
            ends = [row.CI_low, row.CI_high]
            ends = [end if np.isfinite(end) else row.difference for end in ends]
            ax.plot(ends, [place, place], color=color, linewidth=2, marker="|")
            face = color if row.significant else "white"
            ax.plot(row.difference, place, "o", color=color, markerfacecolor=face, markersize=7)
        name_rows(ax, names)
        ax.set_xlabel(wrapped(f"{axis}. A filled dot marks a pair that is separated"))

    title = "Differences" + f", first {_MAX_ROWS}" * (len(table) > _MAX_ROWS)
    return Drawing(title, (6 + label_inches(names), rows_inches(names) + 0.3), draw)


def subject_drawing(table: pd.DataFrame, per_subject: pd.DataFrame, level: str) -> Drawing:
    """Draw each subject's difference in grey, below its task's."""
    axis = f"Normalised difference, with its {level} interval. Grey dots are subjects or groups"
    means, points = difference_drawing(table, axis), per_subject.groupby(_KEYS)["difference"]

    def draw(ax: Axes, looks: Looks) -> None:
        for place, key in enumerate(table[_KEYS].head(_MAX_ROWS).itertuples(index=False)):
            own = points.get_group(tuple(key))
            ax.plot(own, place + np.linspace(0.15, 0.35, len(own)), ".", color="0.6", markersize=4)
        means.draw(ax, looks)

    return replace(means, draw=draw)
