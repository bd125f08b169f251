"""The three probabilities of Bayesian comparisons."""

import numpy as np
import pandas as pd
from matplotlib.axes import Axes

from cortally.report.figures.matrix import matrix_drawing, pair_matrix
from cortally.report.figures.style import Drawing, Looks, label, label_inches, rows_inches

_MAX_BARS = 21
_PARTS = {
    "p_a_better": ("Left model is better", "#0072B2", "white"),
    "p_equiv": ("Practically equivalent", "#DDDDDD", "black"),
    "p_b_better": ("Right model is better", "#E69F00", "black"),
}


def posterior_drawing(table: pd.DataFrame, order: list[str], title: str) -> Drawing:
    """Draw a bar for each pair or, for many pairs, a matrix with models in the given order."""
    if "dataset" in table:
        return _bars(table.assign(model_a=table["dataset"] + ": " + table["model_a"]), title)
    if len(table) <= _MAX_BARS or table["model_a"].nunique() == 1:
        return _bars(table, title)
    matrix = pair_matrix(table, table["p_a_better"], table["p_b_better"], order)
    equivalent = pair_matrix(table, table["p_equiv"], table["p_equiv"], order) >= 0.95
    texts = matrix.map("{:.2f}".format).mask(equivalent, "=")
    scale = "Probability that the row's model is better (= marks equivalent pairs)"
    return matrix_drawing(matrix, title, scale, texts=texts)


def _bars(table: pd.DataFrame, title: str) -> Drawing:
    left, right = list(table["model_a"]), list(table["model_b"])
    rows = range(len(table))

    def draw(ax: Axes, looks: Looks) -> None:
        start = np.zeros(len(table))
        for column, (name, color, ink) in _PARTS.items():
            shares = table[column].fillna(0).to_numpy()
            bars = ax.barh(rows, shares, left=start, color=color, label=name)
            texts = [f"{share:.2f}" if share >= 0.07 else "" for share in shares]
            ax.bar_label(bars, texts, label_type="center", color=ink, fontsize=8)
            start += shares
        for row in np.flatnonzero(table["p_equiv"].isna()).tolist():
            ax.text(0.5, row, "The error is unknown", ha="center", va="center", fontsize=8)
        ax.set(xlim=(0, 1), ylim=(len(table) - 0.5, -0.5))
        ax.set_yticks(rows, [label(name) for name in left], fontsize=9)
        ax.secondary_yaxis("right").set_ticks(rows, [label(name) for name in right], fontsize=9)
        below = -0.3 / (0.28 * len(table) + 0.4)
        ax.legend(
            loc="upper center", bbox_to_anchor=(0.5, below), ncols=3, frameon=False, fontsize=8
        )

    width = 6.5 + label_inches(left) + label_inches(right)
    return Drawing(title, (width, rows_inches(left) + 0.2), draw)
