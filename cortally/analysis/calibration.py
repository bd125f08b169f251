"""Local scores against the published ones of the same models."""

from functools import partial

from cortally.analysis.results import Result
from cortally.analysis.scores import Scores
from cortally.report.figures.departures import departures_drawing
from cortally.scores.grid import dataset_labels
from cortally.scores.published import is_incomparable, is_published
from cortally.scores.repeats import usable
from cortally.stats.calibration import calibration_table


def calibration(data: Scores) -> Result:
    """Flag each dataset on which a local model, ranked or not, departs from its published twin."""
    rows = data.table.assign(label=dataset_labels(data.table))
    rows = rows[usable(rows) & rows["label"].isin(data.grid.labels) & ~is_incomparable(rows)]
    published = is_published(rows)
    table = calibration_table(rows[~published], rows[published])
    return Result(
        title="Calibration",
        method="A model with both local and published scores calibrates the comparison. It is "
        "flagged where the two differ by more than the 95% limit of Welch's t-test over seeds, "
        "plus 0.001 for rounding. A published spread with no count is taken as of three seeds.",
        table=table,
        settings={"n_pairs": len(table)},
        _drawing=partial(departures_drawing, table),
    )
