"""The ranks that each model could have, in its tier."""

import pandas as pd
from matplotlib.axes import Axes
from matplotlib.ticker import MaxNLocator

from cortally.report.figures.style import (
    Drawing,
    Looks,
    label_inches,
    name_rows,
    rows_inches,
    wrapped,
)


def rank_interval_drawing(table: pd.DataFrame, axis: str) -> Drawing:
    """Shade every other tier, and write the probability of being first on the right."""
    models = list(table["model"])

    def draw(ax: Axes, looks: Looks) -> None:
        for place, row in enumerate(table.itertuples()):
            look = looks[row.model]
            if row.tier % 2:
                ax.axhspan(place - 0.5, place + 0.5, color="0.94", linewidth=0)
            ends = [row.rank_low, row.rank_high]
            ax.plot(ends, [place, place], color=look.color, linewidth=2, marker="|")
            ax.plot(row.rank, place, color=look.color, marker=look.marker, markersize=7)
        name_rows(ax, models)
        ax.set_xlim(0.5, len(models) + 0.5)
        ax.xaxis.set_major_locator(MaxNLocator(20, integer=True))
        ax.set_xlabel(wrapped(f"{axis}. Bands are tiers"))
        right = ax.secondary_yaxis("right", ylabel="P(first)")
        texts = ["" if pd.isna(p) else f"{p:.2f}" for p in table["p_first"]]
        right.set_ticks(range(len(models)), texts, fontsize=9)

    return Drawing("Rank intervals", (6.6 + label_inches(models), rows_inches(models) + 0.2), draw)
