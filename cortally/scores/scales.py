"""Tells percent from fractions, and refuses a table that mixes them."""

import math
from dataclasses import replace

import pandas as pd

from cortally.base.errors import InputError
from cortally.base.notes import warn
from cortally.base.phrases import listing
from cortally.metrics import MetricInfo, metric_info
from cortally.metrics.ceiling_kinds import CEILED
from cortally.metrics.info import plain_name
from cortally.scores.table import rows_named

_ABOVE_ONE = 1 + 1e-6
# Between 1 and this, a column may be in percent throughout, with some scores under 1%.
_CLEARLY_PERCENT = 5
# A stray score up to this is a slip or noise among fractions, and no sign of percent.
_NEAR_ONE = 1.5
# Scores of an unknown range that never reach this are unlikely to be percentages.
_LIKELY_PERCENT = 10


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
                + _remedy_for_mixed(group, between_datasets=by == ["metric"])
            )


def percent_labels(table: pd.DataFrame) -> set[str]:
    """Return the datasets whose metric ends at 1, and whose scores are in percent of that.

    A dataset with no score above 1 goes with the others of its metric, unless those are so much
    larger that it must have a scale of its own.
    """
    shares = [name for name in table["metric"].unique() if _is_share(name)]
    rows = table[table["metric"].isin(shares) & table["score"].between(0, math.inf, "neither")]
    if "perfect" in rows:
        rows = rows[rows["perfect"].isna()]
    labels: set[str] = set()
    for _, of_metric in rows.groupby("metric"):
        scores = of_metric["score"]
        if scores.max() <= _NEAR_ONE and scores.median() <= _ABOVE_ONE:
            continue
        largest = scores.groupby(of_metric["label"]).max()
        is_mixed = scores[scores > _ABOVE_ONE].min() >= _CLEARLY_PERCENT
        labels.update(largest.index[largest > _ABOVE_ONE] if is_mixed else largest.index)
    if labels:
        warn(f"Scores on {listing(sorted(labels), limit=4)} were read as percentages.")
    return labels


def in_percent(info: MetricInfo) -> MetricInfo:
    """Return the range of a metric whose scores are multiplied by 100."""
    return replace(info, worst=100 * info.worst, perfect=100 * info.perfect)


def likely_ranges(table: pd.DataFrame) -> dict[str, MetricInfo]:
    """Return the range, up to 1 or 100, that scores suggest where higher is better.

    A metric that passes 100 on some dataset has no such range on any.
    """
    finite = table[table["score"].abs() < math.inf]
    ranges = {}
    for _, of_metric in finite.groupby("metric"):
        largest = of_metric["score"].max()
        if largest <= 0 or largest > 100 or _NEAR_ONE < largest < _LIKELY_PERCENT:
            continue
        ends = of_metric.groupby("label")["score"].agg(["min", "max"])
        for label, low, high in ends.itertuples():
            perfect = 1 if high <= _NEAR_ONE else 100
            ranges[label] = MetricInfo(0 if low >= 0 else -math.inf, perfect)
    return ranges


def _remedy_for_mixed(rows: pd.DataFrame, *, between_datasets: bool) -> str:
    if rows["run_id"].notna().all() and rows.index.name is None:
        remedy = "Choose the runs of one scale with --filter"
    else:
        remedy = (
            "Write all as fractions, or add a column 'perfect' that holds 100 for percent and 1 "
            "for fractions"
        )
    if between_datasets:
        return f"{remedy}. --normalization minmax gives each dataset a scale of its own."
    return f"{remedy}."


def _is_share(metric: str) -> bool:
    info = metric_info(metric)
    return info is not None and max(info.worst, info.perfect) == 1 and plain_name(metric) != CEILED
