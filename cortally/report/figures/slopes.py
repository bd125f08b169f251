"""Two rankings of the same models, side by side."""

import pandas as pd
from matplotlib.axes import Axes

from cortally.report.figures.style import Drawing, Looks, label, label_inches, rows_inches


def slope_drawing(ranks: pd.DataFrame, title: str) -> Drawing:
    """Join each model's place in the first column of ``ranks`` to its place in the second."""
    models = list(ranks.index)
    # Tied models get rows of their own, so that their names do not overlap.
    places = ranks.rank(method="first")

    def draw(ax: Axes, looks: Looks) -> None:
        for model, ends in zip(models, places.to_numpy(), strict=True):
            look = looks[model]
            ax.plot([0, 1], ends, color=look.color, marker=look.marker, ls=look.line)
        for side, axes in enumerate((ax, ax.secondary_yaxis("right"))):
            names = [f"{label(m)} ({r:.3g})" for m, r in ranks.iloc[:, side].items()]
            axes.set_yticks(places.iloc[:, side], names, fontsize=9)
        ax.set_xticks([0, 1], [label(name) for name in ranks.columns])
        ax.set(xlim=(-0.08, 1.08), ylim=(len(models) + 0.5, 0.5))

    return Drawing(title, (4.5 + 2 * label_inches(models), rows_inches(models)), draw)
