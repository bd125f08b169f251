"""Whether a model's local score departs from its published one by more than the noise."""

import numpy as np
import pandas as pd
from scipy.special import stdtrit

from cortally.base.errors import TooFewScoresError
from cortally.scores.table import base_name
from cortally.stats.common import rounded

# Published means are rounded to three decimals.
_ROUNDING = 0.001
# NeuralBench's, for a published standard deviation that does not give its count.
_USUAL_SEEDS = 3


def calibration_table(local: pd.DataFrame, published: pd.DataFrame) -> pd.DataFrame:
    """Pair the two sides' rows by model and dataset ``label``, the largest departures first.

    The noise is the 95% limit of Welch's t-test, plus rounding.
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
    sd_local, sd_published = pairs["sd"], pairs["sd_published"]
    n_local, n_published = pairs["n"], pairs["n_published"]
    variances = (
        sd_local.fillna(sd_published).fillna(0) ** 2 / n_local,
        sd_published.fillna(sd_local).fillna(0) ** 2 / n_published,
    )
    total = variances[0] + variances[1]
    df = total**2 / (variances[0] ** 2 / (n_local - 1) + variances[1] ** 2 / (n_published - 1))
    df = df.where(np.minimum(n_local, n_published) > 1, np.maximum(n_local, n_published) - 1)
    limit = (stdtrit(df, 0.975) * np.sqrt(total)).fillna(0)
    table = pd.DataFrame(
        {
            "model": pairs["model"],
            "dataset": pairs["label"],
            "local": pairs["mean"],
            "published": pairs["mean_published"],
            "difference": rounded(pairs["mean"] - pairs["mean_published"]),
            "noise": rounded(limit + _ROUNDING),
        }
    )
    table["flagged"] = table["difference"].abs() > table["noise"]
    excess = table["difference"].abs() / table["noise"]
    return table.loc[excess.sort_values(ascending=False, kind="stable").index].reset_index(
        drop=True
    )


def _cells(rows: pd.DataFrame) -> pd.DataFrame:
    seeds = rows.groupby(["model", "label", "seed"], dropna=False)["score"].mean()
    cells = seeds.groupby(["model", "label"]).agg(mean="mean", sd="std", n="size")
    stated = rows.reindex(columns=["model", "label", "sd", "n"]).groupby(["model", "label"]).mean()
    summarised = (cells["n"] == 1) & stated["sd"].notna()
    cells = cells.assign(
        sd=cells["sd"].mask(summarised, stated["sd"]),
        n=cells["n"].astype(float).mask(summarised, stated["n"].fillna(_USUAL_SEEDS)),
    )
    cells = cells.reset_index()
    return cells.assign(name=cells["model"].map(base_name))
