"""Percent and fractions: brings them onto one scale, and refuses a table that mixes them."""

import math

import pandas as pd

from cortally.base.errors import InputError
from cortally.metrics import metric_info
from cortally.scores.table import rows_named

_ABOVE_ONE = 1 + 1e-6
# Between 1 and this, a column may be in percent throughout, with some scores under 1%.
_CLEARLY_PERCENT = 5


def as_fractions(table: pd.DataFrame) -> pd.DataFrame:
    """Divide the rows whose ``perfect`` is 100 by 100."""
    if "perfect" not in table:
        return table
    percent = table["perfect"] == 100
    if table.loc[percent, "score"].abs().max() <= 1:
        raise InputError(
            f"'perfect' is 100 in {rows_named(table[percent])}, yet no such score is above 1. If "
            "they are fractions already, set 'perfect' to 1; if not, divide them by 100 too."
        )
    scaled = [name for name in ("score", "sd", "ceiling", "perfect") if name in table]
    return table.assign(**{name: table[name].mask(percent, table[name] / 100) for name in scaled})


def check_one_scale(table: pd.DataFrame, *, across_datasets: bool) -> None:
    """Refuse fractions beside percentages, within a dataset or, if asked, within a metric."""
    if "perfect" in table and table["perfect"].notna().all():
        return  # Every row states its scale.
    bounded = [name for name in table["metric"].unique() if _is_share(name)]
    rows = table[table["metric"].isin(bounded) & table["score"].between(0, math.inf, "neither")]
    for by in (["task", "dataset"], ["metric"])[: 1 + across_datasets]:
        large = rows["score"] > _ABOVE_ONE
        keys = [rows[name] for name in by]
        lowest_large = rows["score"].where(large).groupby(keys).transform("min")
        mixed = ~large.groupby(keys).transform("all") & (lowest_large >= _CLEARLY_PERCENT)
        if mixed.any():
            _, group = next(iter(rows[mixed].groupby(by)))
            sides = group[group["score"] > _ABOVE_ONE], group[group["score"] <= _ABOVE_ONE]
            few, many = sorted(sides, key=len)
            raise InputError(
                f"Mixed scales for {group['metric'].iloc[0]!r}: {few['score'].iloc[0]:g} in "
                f"{rows_named(few.head(1))} stands beside scores like {many['score'].iloc[0]:g}. "
                "Write all as fractions, or add a column 'perfect' that holds 100 for percent "
                "and 1 for fractions."
            )


def _is_share(metric: str) -> bool:
    info = metric_info(metric)
    return info is not None and max(info.worst, info.perfect) == 1
