"""A table of numbers as shaded cells."""

import numpy as np
import pandas as pd
from matplotlib.axes import Axes

from cortally.report.figures.style import Drawing, Looks, label, label_inches, rows_inches, wrapped

_MAX_PRINTED_COLUMNS = 40
_MAX_NAMED_COLUMNS = 120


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

    def draw(ax: Axes, looks: Looks) -> None:
        image = ax.imshow(values, cmap=colors, vmin=limits[0], vmax=limits[1], aspect="auto")
        for row, column in np.argwhere(np.isfinite(values)) if printed else ():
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
