"""Local scores against the published ones of the same models."""

from functools import partial
from typing import TYPE_CHECKING

import pandas as pd

from cortally.analyses.declaration import define_analysis
from cortally.analyses.result import Result
from cortally.analyses.scores import Scores
from cortally.plotting.style import Drawing, Looks, label_inches, name_rows, rows_inches, wrapped
from cortally.scores.grid import dataset_labels
from cortally.scores.published import is_incomparable, is_published
from cortally.scores.repeats import usable
from cortally.stats.calibration import calibration_table

if TYPE_CHECKING:
    from matplotlib.axes import Axes


_MAX_ROWS = 40


@define_analysis(when=lambda report: is_published(report.scores.table).nunique() == 2)
def calibration(scores: Scores) -> Result:
    """Flag where a model's local score departs from its published one by more than noise."""
    # A local model counts whether or not it is ranked.
    rows = scores.table.assign(label=dataset_labels(scores.table))
    rows = rows[usable(rows) & rows["label"].isin(scores.grid.labels) & ~is_incomparable(rows)]
    published = is_published(rows)
    table = calibration_table(rows[~published], rows[published])
    return Result(
        title="Calibration",
        method="A model with both local and published scores calibrates the comparison. It is "
        "flagged where the two differ by more than the 95% limit of Welch's t-test over seeds, "
        "plus 0.001 for rounding. A published spread with no count is taken as of three seeds.",
        table=table,
        settings={"n_pairs": len(table)},
        drawing=partial(_departures_drawing, table),
    )


def _departures_drawing(table: pd.DataFrame) -> Drawing:
    """Draw the first rows of a calibration table."""
    rows = table.head(_MAX_ROWS)
    names = [f"{row.model} on {row.dataset}" for row in rows.itertuples()]

    def draw(ax: "Axes", looks: Looks) -> None:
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
