"""Each model's score against its cost, and the front."""

import pandas as pd
from matplotlib.axes import Axes

from cortally.report.figures.style import Drawing, Looks, label, label_inches, rows_inches


def pareto_drawing(table: pd.DataFrame, cost: str) -> Drawing:
    """Costs differ by orders of magnitude, so their axis is logarithmic unless one is 0."""
    models, front = list(table["model"]), table[table["on_front"]].sort_values("cost")

    def draw(ax: Axes, looks: Looks) -> None:
        ax.step(front["cost"], front["score"], where="post", color="0.7")
        dots = [
            ax.plot(row.cost, row.score, looks[row.model].marker, color=looks[row.model].color)[0]
            for row in table.itertuples()
        ]
        ax.set_xscale("log" if (table["cost"] > 0).all() else "symlog")
        ax.set(xlabel=cost[0].upper() + cost[1:], ylabel="Mean normalised score")
        names = [label(model) for model in models]
        ax.legend(dots, names, loc="upper left", bbox_to_anchor=(1, 1), frameon=False, fontsize=9)

    return Drawing("Score and cost", (6 + label_inches(models), max(4, rows_inches(models))), draw)
