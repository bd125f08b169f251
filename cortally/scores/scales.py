"""The direction, range and ceiling of each dataset's scores, and whether they are in percent."""

import math
from collections.abc import Mapping
from dataclasses import dataclass, replace
from functools import partial
from typing import Any, get_args

import pandas as pd

from cortally.base.errors import InputError
from cortally.base.notes import warn
from cortally.base.phrases import listing, unknown
from cortally.metrics import MetricInfo, metric_info
from cortally.metrics.family import ERROR, ERROR_RATE, plain_name
from cortally.metrics.lookup import CEILED, CeilingKind, attainable, is_bare_error, is_plain_score
from cortally.metrics.own import stated_info
from cortally.scores.table import rows_named, spelt

_ABOVE_ONE = 1 + 1e-6
# Between 1 and this, a column may be in percent throughout, with some scores under 1%.
_CLEARLY_PERCENT = 5
# A stray score up to this is a slip or noise among fractions, and no sign of percent.
_NEAR_ONE = 1.5
# A score that was divided by a ceiling can pass 1 by about this much.
_NOISY_ONE = 1.1
# Scores of an unknown range that never reach this are unlikely to be percentages.
_LIKELY_PERCENT = 10
# Enough for a ceiling that was rounded to three digits in one row, and not in another.
_SAME_CEILING = 1e-3


@dataclass(frozen=True)
class ScoreRange:
    """Which way a dataset's scores are better, and their ``known`` or else ``likely`` range.

    ``stated`` is the range that the runs give for a plugin's metric.
    """

    higher_is_better: bool
    known: MetricInfo | None
    likely: MetricInfo | None
    stated: MetricInfo | None


def score_ranges(table: pd.DataFrame, directions: Mapping[str, str]) -> dict[str, ScoreRange]:
    """Return the range of each ``label``, and refuse a metric whose direction nothing tells.

    ``directions`` maps a dataset or a metric to ``min`` or ``max``. A dataset's wins over its
    metric's, and both over what the table says.
    """
    datasets = _describe(table)
    given = _given_directions(datasets, directions)
    percent = _percent_labels(_without_stated_range(table))
    ranges, undirected = {}, {}
    for row in datasets.itertuples():
        direction, stated = given.get(row.label, row.direction), stated_info(row.rescored)
        info = stated or metric_info(row.metric)
        if info and row.label in percent:
            is_amount = info == ERROR_RATE and is_bare_error(row.metric)
            info = ERROR if is_amount else _in_percent(info)
        higher = direction == "max" if pd.notna(direction) else _direction(row, info)
        if higher is None:
            undirected[row.metric] = info
            continue
        known = _known_range(row, info, higher=higher)
        likely = _likely_range(row) if higher and known is None else None
        ranges[row.label] = ScoreRange(higher, known, likely, stated)
    if undirected:
        raise _no_direction(undirected)
    read = [label for label in percent if _ends_at_100(ranges[label].known)]
    if read:
        warn(f"Scores on {listing(sorted(read), limit=4)} were read as percentages.")
    return ranges


def directions_of_old_reports(table: pd.DataFrame) -> dict[str, str]:
    """Return, by metric, the directions that release 0.1.0 assumed where none is known now."""
    datasets = _describe(table.assign(label=table["task"] + "/" + table["dataset"]))
    return {
        row.metric: "min" if metric_info(row.metric) == ERROR else "max"
        for row in datasets[datasets["direction"].isna()].itertuples()
        if _direction(row, metric_info(row.metric)) is None
    }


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
    scaled = table.columns.intersection(["score", "val_score", "sd", "ceiling", "perfect"])
    return table.assign(**{name: table[name].mask(percent, table[name] / 100) for name in scaled})


def check_one_scale(table: pd.DataFrame, *, across_datasets: bool) -> None:
    """Refuse fractions beside percentages, within a dataset or, if asked, within a metric."""
    if "perfect" in table and table["perfect"].notna().all():
        return  # Every row states its scale.
    table = _without_stated_range(table)
    metrics = table["metric"].unique()
    bounded = [name for name in metrics if _is_share(name) and not is_bare_error(name)]
    plain = [name for name in metrics if metric_info(name) is None and is_plain_score(name)]
    positive = table[table["score"].between(0, math.inf, "neither")]
    looks_mixed = _look_mixed(positive[positive["metric"].isin(plain)])
    rows = positive[positive["metric"].isin(bounded)] if looks_mixed.empty else looks_mixed
    groupings = [["task", "dataset"], ["metric"]] if across_datasets else [["task", "dataset"]]
    for by in groupings:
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


def _without_stated_range(table: pd.DataFrame) -> pd.DataFrame:
    """The name of a plugin's metric says nothing about its scale."""
    if "rescored" not in table:
        return table
    stating = [text for text in table["rescored"].unique() if stated_info(text)]
    return table[~table["rescored"].isin(stating)]


def _look_mixed(rows: pd.DataFrame) -> pd.DataFrame:
    """Return the datasets of unknown range whose small scores, times 100, are like their large."""
    keys, scores = [rows["task"], rows["dataset"]], rows["score"]
    lowest_large = scores.where(scores > _ABOVE_ONE).groupby(keys).transform("min")
    lowest, highest = (scores.groupby(keys).transform(end) for end in ("min", "max"))
    is_mixed = (lowest <= _ABOVE_ONE) & (lowest_large >= _LIKELY_PERCENT) & (highest <= 100)
    return rows[is_mixed & (100 * lowest >= lowest_large / 2)]


def _describe(table: pd.DataFrame) -> pd.DataFrame:
    """Return a row for each dataset, with what its rows state and the ends of its scores."""
    rows = table.reindex(columns=["label", "dataset", "metric", "rescored", "perfect", "score"])
    rows["score"] = rows["score"].where(rows["score"].abs() < math.inf)
    datasets = rows.groupby("label").agg(
        dataset=("dataset", "first"),
        metric=("metric", "first"),
        rescored=("rescored", "first"),
        perfect=("perfect", "first"),
        low=("score", "min"),
        middle=("score", "median"),
        high=("score", "max"),
    )
    datasets["highest_of_metric"] = datasets.groupby("metric")["high"].transform("max")
    datasets["direction"] = pd.Series(_rescored_directions(table), dtype=object)
    return datasets.reset_index()


def _rescored_directions(table: pd.DataFrame) -> dict[str, str]:
    """A user's metric has its direction in its runs, which must agree on what it is."""
    if not {"rescored", "direction"} <= set(table):
        return {}
    ways = table[["label", "metric", "rescored", "direction"]].dropna().drop_duplicates()
    mixed = ways[ways.duplicated("label", keep=False)]
    if len(mixed):
        label, rows = next(iter(mixed.groupby("label")))
        raise InputError(
            f"On {label!r}, {rows['metric'].iloc[0]} was computed in several ways: "
            f"{listing(rows['rescored'] + ' ' + rows['direction'])}. Repeat 'cortally rescore' on "
            "all runs, with `force=True`."
        )
    return dict(zip(ways["label"], ways["direction"], strict=True))


def _given_directions(datasets: pd.DataFrame, directions: Mapping[str, str]) -> dict[str, str]:
    by_metric: dict[str, str] = {}
    by_dataset: dict[str, str] = {}
    by_label: dict[str, str] = {}
    labels = datasets["label"]
    for typed, direction in directions.items():
        name = spelt(typed)
        of_dataset = (labels == name) | (datasets["dataset"] == name)
        of_metric = datasets["metric"].map(partial(names_metric, name))
        if not (of_dataset | of_metric).any():
            choices = {*labels, *datasets["metric"]}
            raise InputError(
                f"In the metric directions: {unknown('dataset or metric', typed, choices)}"
            )
        by_metric |= dict.fromkeys(labels[of_metric], direction)
        by_dataset |= dict.fromkeys(labels[of_dataset], direction)
        by_label |= dict.fromkeys(labels[labels == name], direction)
    return by_metric | by_dataset | by_label


def names_metric(name: str, metric: str) -> bool:
    """Say whether a user's ``name`` is this metric's, with or without its stage or ``metrics.``."""
    name, metric = (text.casefold().removeprefix("metrics.") for text in (name, metric))
    return name in (metric, metric.removeprefix("val/"), f"test/{metric}")


def _direction(dataset: Any, info: MetricInfo | None) -> bool | None:
    """Say whether higher is better, or None if nothing tells."""
    if info is None and pd.notna(dataset.perfect):
        if dataset.perfect == 0:
            return bool(dataset.middle < 0)
        return None if dataset.middle > _NEAR_ONE * dataset.perfect else True
    if info is None:
        return True if is_plain_score(dataset.metric) else None
    # An error below zero was probably negated, and a negated one above zero turned back.
    beyond = dataset.low > 0 if info.higher_is_better else dataset.high < 0
    return None if info.perfect == 0 and beyond else info.higher_is_better


def _known_range(dataset: Any, info: MetricInfo | None, *, higher: bool) -> MetricInfo | None:
    if info is None or math.isinf(info.perfect):
        if pd.isna(dataset.perfect):
            return None
        return MetricInfo(-math.inf if higher else math.inf, float(dataset.perfect))
    if info.higher_is_better != higher or (info == ERROR and dataset.low < 0):
        return None  # The name then says nothing about the range.
    return info


def _likely_range(dataset: Any) -> MetricInfo | None:
    """Take scores for fractions or percent, if those of the metric on every dataset could be."""
    highest = dataset.highest_of_metric
    if not (0 < highest <= _NOISY_ONE or _LIKELY_PERCENT <= highest <= 100):
        return None
    perfect = 1 if dataset.high <= _NOISY_ONE else 100
    return MetricInfo(0 if dataset.low >= 0 else -math.inf, perfect)


def _no_direction(metrics: Mapping[str, MetricInfo | None]) -> InputError:
    first, info = next(iter(metrics.items()))
    cause = (
        f"Which way is better is not known for the metric {listing(map(repr, metrics))}."
        if info is None
        else f"The scores of {first!r} have the wrong sign for that metric, so it is not known "
        "which way is better."
    )
    return InputError(
        f"{cause} If lower is better, give `metric_direction={{{first!r}: 'min'}}`; if higher is, "
        "give max in place of min."
    )


def _percent_labels(table: pd.DataFrame) -> set[str]:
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
    return labels


def _in_percent(info: MetricInfo) -> MetricInfo:
    return replace(info, worst=100 * info.worst, perfect=100 * info.perfect)


def _ends_at_100(info: MetricInfo | None) -> bool:
    return info is not None and 100 in (info.worst, info.perfect)


def _remedy_for_mixed(rows: pd.DataFrame, *, between_datasets: bool) -> str:
    are_runs = "start_time" in rows and rows["run_id"].notna().all() and rows.index.name is None
    if are_runs:
        remedy = "Choose the runs of one scale with `filter`"
    else:
        remedy = (
            "Write all as fractions, or add a column 'perfect' that holds 100 for percent and 1 "
            "for fractions"
        )
    if between_datasets:
        return f'{remedy}. `normalization="minmax"` gives each dataset a scale of its own.'
    return f"{remedy}."


def _is_share(metric: str) -> bool:
    info = metric_info(metric)
    return info is not None and max(info.worst, info.perfect) == 1 and plain_name(metric) != CEILED


def attainable_scores(table: pd.DataFrame) -> dict[str, float]:
    """Return the best score that the data allow, by label, where a ceiling tells it.

    It is NaN where the ceiling is at or below zero, so that nothing is divided by it.
    """
    ceiled = table["metric"].map(plain_name) == CEILED
    by_label = dict.fromkeys(table.loc[ceiled, "label"], 1.0)
    if "ceiling" in table:
        for label, rows in table.dropna(subset="ceiling").groupby("label"):
            best = _attainable(label, rows)
            if best is not None:
                by_label[label] = best
    return by_label


def _attainable(label: str, rows: pd.DataFrame) -> float | None:
    metric, ceilings = rows["metric"].iloc[0], rows["ceiling"]
    info, divided = metric_info(metric), plain_name(metric) == CEILED
    falls = info is not None and not info.higher_is_better
    bad = ~ceilings.between(0, math.inf, "left" if falls else "neither")
    if bad.any():
        fault = f"The ceiling of {label} is {ceilings[bad].iloc[0]:g} in {rows_named(rows[bad])}"
        if divided:
            raise InputError(f"{fault}, so scores divided by it mean nothing. Leave them out.")
        warn(f"{fault}, so no score is divided by it.")
        return math.nan
    # Each subject, recording or fold may have its own.
    parts = [rows[name] for name in ("label", "subject", "recording", "fold") if name in rows]
    each = ceilings.groupby(parts, dropna=False).agg(["min", "max", "mean"])
    apart = each[each["max"] - each["min"] > _SAME_CEILING * each["max"].clip(lower=1)]
    if len(apart):
        low, high, _ = apart.iloc[0]
        raise InputError(
            f"The scores on {label} have ceilings from {low:g} to {high:g}. A ceiling belongs to "
            "the data and not to a model: give all one, or give each its own version."
        )
    if divided:
        return 1.0
    ceiling, kind = float(each["mean"].mean()), _ceiling_kind(label, rows, metric)
    best = attainable(ceiling, kind, metric)
    if best is None:
        warn(f"The ceiling of {label} bounds {kind}, so it is not used for {metric}.")
    return best


def _ceiling_kind(label: str, rows: pd.DataFrame, metric: str) -> CeilingKind:
    stated = rows.get("ceiling_kind", pd.Series()).dropna()
    kinds = sorted({str(kind).strip().casefold() for kind in stated.unique()})
    if len(kinds) > 1:
        raise InputError(f"The ceilings of {label} are of the kinds {listing(kinds)}. Keep one.")
    info = metric_info(metric)
    if not kinds and info and info.kind == "correlation":
        warn(
            "A ceiling without a ceiling_kind is taken as the best attainable correlation. If it "
            "is a reliability, set ceiling_kind to 'variance'."
        )
    for kind in get_args(CeilingKind):
        if kind == (kinds or ["score"])[0]:
            return kind
    raise InputError(f"On {label}: {unknown('ceiling_kind', kinds[0], get_args(CeilingKind))}")
