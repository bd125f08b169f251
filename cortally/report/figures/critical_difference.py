"""The critical-difference diagram, with a row for each model so that many stay legible."""

import pandas as pd
from matplotlib.axes import Axes

from cortally.report.figures.ranking import ranking_drawing
from cortally.report.figures.style import Drawing, Looks


def groups_drawing(ranks: pd.Series, groups: list[list[str]], title: str, axis: str) -> Drawing:
    """Draw mean ranks, best first, and beside them a bar along each group."""
    dots = ranking_drawing(
        ranks.rename("rank").rename_axis("model").reset_index(), "rank", title, axis
    )
    row = {model: index for index, model in enumerate(ranks.index)}
    n_models = len(ranks)

    def draw(ax: Axes, looks: Looks) -> None:
        dots.draw(ax, looks)
        step = min(0.03, 0.4 / max(len(groups), 1)) * n_models
        for lane, group in enumerate(groups, 1):
            ends = [row[group[0]] - 0.25, row[group[-1]] + 0.25]
            ax.plot([n_models + (lane + 1) * step] * 2, ends, color="black", lw=3, gid="group")
        ax.set_xticks(range(1, n_models + 1, 1 + n_models // 16))
        ax.set_xlim(1 - 0.04 * n_models, n_models + (len(groups) + 2) * step)

    return Drawing(title, (dots.size[0], dots.size[1] + 0.3), draw)
