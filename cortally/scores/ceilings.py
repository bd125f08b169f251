"""Reads each dataset's ceiling from the rows of a score table."""

import math
from typing import get_args

import pandas as pd

from cortally.base.errors import InputError
from cortally.base.notes import warn
from cortally.base.phrases import listing, unknown
from cortally.metrics import metric_info
from cortally.metrics.ceiling_kinds import CEILED, CeilingKind, attainable
from cortally.metrics.info import plain_name
from cortally.scores.table import rows_named

# Enough for a ceiling that was rounded to three digits in one row, and not in another.
_SAME = 1e-3


def attainable_scores(table: pd.DataFrame) -> dict[str, float]:
    """Return the best score that the data allow, by label, where a ceiling tells it.

    It is NaN where the ceiling is at or below zero, so that nothing is divided by it.
    """
    ceiled = table["metric"].map(plain_name) == CEILED
    found = dict.fromkeys(table.loc[ceiled, "label"], 1.0)
    if "ceiling" in table:
        for label, rows in table.dropna(subset="ceiling").groupby("label"):
            if (best := _attainable(label, rows)) is not None:
                found[label] = best
    return found


def _attainable(label: str, rows: pd.DataFrame) -> float | None:
    metric, ceilings = rows["metric"].iloc[0], rows["ceiling"]
    info, divided = metric_info(metric), plain_name(metric) == CEILED
    falls = info is not None and not info.higher_is_better
    if (bad := ~ceilings.between(0, math.inf, "left" if falls else "neither")).any():
        fault = f"The ceiling of {label} is {ceilings[bad].iloc[0]:g} in {rows_named(rows[bad])}"
        if divided:
            raise InputError(f"{fault}, so scores divided by it mean nothing. Leave them out.")
        warn(f"{fault}, so no score is divided by it.")
        return math.nan
    # Each subject, recording or fold may have its own.
    parts = [rows[name] for name in ("label", "subject", "recording", "fold") if name in rows]
    each = ceilings.groupby(parts, dropna=False).agg(["min", "max", "mean"])
    if len(apart := each[each["max"] - each["min"] > _SAME * each["max"].clip(lower=1)]):
        low, high, _ = apart.iloc[0]
        raise InputError(
            f"The scores on {label} have ceilings from {low:g} to {high:g}. A ceiling belongs to "
            "the data and not to a model: give all one, or give each its own version."
        )
    if divided:
        return 1.0
    ceiling, kind = float(each["mean"].mean()), _kind(label, rows, metric)
    if (best := attainable(ceiling, kind, metric)) is None:
        warn(f"The ceiling of {label} bounds {kind}, so it is not used for {metric}.")
    return best


def _kind(label: str, rows: pd.DataFrame, metric: str) -> CeilingKind:
    stated = rows.get("ceiling_kind", pd.Series()).dropna()
    kinds = sorted({str(kind).strip().casefold() for kind in stated.unique()})
    if len(kinds) > 1:
        raise InputError(f"The ceilings of {label} are of the kinds {listing(kinds)}. Keep one.")
    if not kinds and (info := metric_info(metric)) and info.kind == "correlation":
        warn(
            "A ceiling without a ceiling_kind is taken as the best attainable correlation. If it "
            "is a reliability, set ceiling_kind to 'variance'."
        )
    for kind in get_args(CeilingKind):
        if kind == (kinds or ["score"])[0]:
            return kind
    raise InputError(f"On {label}: {unknown('ceiling_kind', kinds[0], get_args(CeilingKind))}")
