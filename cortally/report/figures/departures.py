"""Local scores less their published twins, against the noise."""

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

_MAX_ROWS = 40


def departures_drawing(table: pd.DataFrame) -> Drawing:
    """Draw the first rows of a calibration table."""
    rows = table.head(_MAX_ROWS)
    names = [f"{row.model} on {row.dataset}" for row in rows.itertuples()]

    def draw(ax: Axes, looks: Looks) -> None:
        ax.barh(range(len(rows)), 2 * rows["noise"], left=-rows["noise"], color="0.85")
        for place, row in enumerate(rows.itertuples()):
            marker = "X" if row.flagged else "o"
            ax.plot(
                row.difference, place, marker=marker, markersize=8, color=looks[row.model].color
            )
        ax.axvline(0, color="0.4", linewidth=0.8)
        ax.use_sticky_edges = False
        name_rows(ax, names)
        ax.set_xlabel(
            wrapped("Local less published score. Grey is the noise; a cross lies outside it")
        )

    shown = f", largest {_MAX_ROWS} departures" if len(table) > _MAX_ROWS else ""
    return Drawing(f"Calibration{shown}", (6 + label_inches(names), rows_inches(names)), draw)
