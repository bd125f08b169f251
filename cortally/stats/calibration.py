"""Whether a model's local score departs from its published one by more than the noise."""

import numpy as np
import pandas as pd

from cortally.base.errors import TooFewScoresError
from cortally.scores.table import base_name
from cortally.stats.common import rounded

# Published means are rounded to three decimals.
_ROUNDING = 0.001


def calibration_table(local: pd.DataFrame, published: pd.DataFrame) -> pd.DataFrame:
    """Pair the two sides' rows by model and dataset ``label``, the largest departures first.

    The noise is twice the root sum of squares of the two standard deviations over seeds, plus
    rounding. With three seeds a side, that is about the 95% limit of a t-test.
    """
    pairs = _cells(local).merge(
        _cells(published), on=["name", "label"], suffixes=("", "_published")
    )
    if pairs.empty:
        raise TooFewScoresError(
            "No model has both a local and a published score on one dataset, so nothing shows "
            "that the local pipeline matches the published one. Run dummy, handcrafted or eegnet."
        )
    # A side with one seed is taken to vary as the other does.
    own, theirs = pairs["sd"], pairs["sd_published"]
    spread = np.hypot(own.fillna(theirs).fillna(0), theirs.fillna(own).fillna(0))
    table = pd.DataFrame(
        {
            "model": pairs["model"],
            "dataset": pairs["label"],
            "local": pairs["mean"],
            "published": pairs["mean_published"],
            "difference": rounded(pairs["mean"] - pairs["mean_published"]),
            "noise": rounded(2 * spread + _ROUNDING),
        }
    )
    table["flagged"] = table["difference"].abs() > table["noise"]
    excess = table["difference"].abs() / table["noise"]
    return table.loc[excess.sort_values(ascending=False, kind="stable").index].reset_index(
        drop=True
    )


def _cells(rows: pd.DataFrame) -> pd.DataFrame:
    seeds = rows.groupby(["model", "label", "seed"], dropna=False)["score"].mean()
    cells = seeds.groupby(["model", "label"]).agg(mean="mean", sd="std")
    if "sd" in rows:
        cells["sd"] = cells["sd"].fillna(
            rows["sd"].astype(float).groupby([rows["model"], rows["label"]]).mean()
        )
    cells = cells.reset_index()
    return cells.assign(name=cells["model"].map(base_name))
