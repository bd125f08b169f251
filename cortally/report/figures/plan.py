"""How a rank's interval narrows as datasets are run."""

import pandas as pd
from matplotlib.axes import Axes

from cortally.report.figures.style import Drawing, Looks


def plan_drawing(table: pd.DataFrame, half_width: float) -> Drawing:
    """Draw against the hours of training, or without costs against the number of datasets."""
    timed = table["seconds"].notna().all()
    spent = table["total_seconds"] / 3600 if timed else range(1, len(table) + 1)

    def draw(ax: Axes, _: Looks) -> None:
        ax.step([0, *spent], [half_width, *table["half_width"]], ".-", where="post", color="0.2")
        ax.set_xlabel("Expected hours of training" if timed else "Further datasets")
        ax.set(ylabel="Half of the mean rank's 95% interval", ylim=(0, None))

    return Drawing("What further runs would settle", (6.5, 4), draw)
