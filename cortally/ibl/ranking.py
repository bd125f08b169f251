"""The IBL scorer's summaries and ranks, on its own dictionaries."""

import math
from collections import defaultdict
from collections.abc import Collection, Mapping
from typing import Any

import pandas as pd

from cortally.base.errors import InputError
from cortally.base.notes import warn
from cortally.base.phrases import listing
from cortally.ibl.submission import NO_RECORDING_ID, RawScores
from cortally.stats.step_down import CLIP_METRICS, Method, estimates, rank_recordings

# Each metric's mean, its standard error, which one seed does not give, and the number of seeds.
MetricSummary = dict[str, tuple[float, float | None, int]]
Summaries = dict[tuple[str, ...], MetricSummary]
Ranks = dict[str, dict[str, float]]
_KEY = ["model", "task", "recording", "seed"]


def from_ts3(raw: Mapping[tuple[str, int], dict[str, float]], task: str) -> RawScores:
    """Turn keys ``(label, seed)`` into ``(label, task, seed)``."""
    return {(label, task, seed): scores for (label, seed), scores in raw.items()}


def score_rows(
    raw: RawScores, clip_metrics: Collection[str] = CLIP_METRICS, clip_min: float = 0.0
) -> pd.DataFrame:
    """Return ``model, task, recording, seed, metric, score, unclipped`` for every score."""
    strange = [key for key in raw if not isinstance(key, tuple) or len(key) not in (3, 4)]
    if strange:
        raise InputError(
            "A key must be (label, task, recording_id, seed) or (label, task, seed); got "
            f"{strange[0]!r}. For keys (label, seed), call from_ts3 first."
        )
    rows = [
        (*key[:2], key[2] if len(key) == 4 else NO_RECORDING_ID, key[-1], metric, float(score))
        for key, scores in raw.items()
        for metric, score in scores.items()
    ]
    table = pd.DataFrame(rows, columns=[*_KEY, "metric", "unclipped"]).astype({"unclipped": float})
    low = table["metric"].isin(clip_metrics) & (table["unclipped"] < clip_min)
    return table.assign(score=table["unclipped"].mask(low, clip_min))


def aggregate(
    raw: RawScores, clip_metrics: Collection[str] = CLIP_METRICS, clip_min: float = 0.0
) -> Summaries:
    """Summarise each recording over seeds. The ranking rests on this.

    Parameters
    ----------
    raw : dict
        ``{metric: value}`` by ``(label, task, recording_id, seed)`` or ``(label, task, seed)``.
    clip_metrics, clip_min
        Each value of these metrics is first raised to at least ``clip_min``.

    Returns
    -------
    summary : dict
        ``{metric: (mean, sem, n)}`` by ``(label, task, recording_id)``. A NaN counts as missing,
        with a warning, so a metric with no number has ``(nan, None, 0)``.
    """
    return _summaries(score_rows(raw, clip_metrics, clip_min), _KEY[:3])


def aggregate_over_seeds(
    raw: RawScores, clip_metrics: Collection[str] = CLIP_METRICS, clip_min: float = 0.0
) -> Summaries:
    """Clip, average the recordings within each seed, and summarise by ``(label, task)``.

    These are the reported scores. Their standard error is over seeds, not recordings.
    """
    return _summaries(score_rows(raw, clip_metrics, clip_min), _KEY[:2])


def rank(
    summary: Summaries,
    primary_metric: Mapping[str, str],
    alpha: float = 0.05,
    method: Method = "step_down",
) -> Ranks:
    """Rank the labels on each recording, and return ``{task: {label: mean rank}}``.

    Parameters
    ----------
    summary : dict
        From :func:`aggregate`.
    primary_metric : mapping
        Each task's metric, for which higher must be better. A missing one is a ``KeyError``.
    alpha : float, default 0.05
    method : {"step_down", "naive"}
        A label shares the rank of the best of its group unless a one-sided Welch test at
        ``alpha`` separates them, or with ``"naive"`` unless their means differ.
    """
    rows = []
    for (label, task, recording), scores in summary.items():
        metric = primary_metric[task]
        if metric not in scores:
            raise KeyError(f"{label!r} has no {metric!r} on {task!r}, recording {recording!r}.")
        rows.append((label, task, recording, *scores[metric]))
    table = pd.DataFrame(rows, columns=[*_KEY[:3], "mean", "sem", "n"])
    table = table.astype({"mean": float, "sem": float})
    gaps = table["mean"].isna()
    if gaps.any():
        warn(f"Not ranked where they have no score: {_cells(table[gaps])}.")
    ranks: Ranks = {}
    for row in rank_recordings(table[~gaps], method, alpha)[1].itertuples():
        ranks.setdefault(row.task, {})[row.model] = float(row.rank)
    return ranks


def overall_ranks(ranks: Ranks, partial: Collection[str] = ()) -> dict[str, float]:
    """Return the mean over tasks, for the labels that have every task and are not ``partial``."""
    labels = {label for by_label in ranks.values() for label in by_label}
    return {
        label: math.fsum(by_label[label] for by_label in ranks.values()) / len(ranks)
        for label in sorted(labels)
        if label not in partial and all(label in by_label for by_label in ranks.values())
    }


def coverage(raw: RawScores, primary_metric: Mapping[str, str]) -> dict[str, tuple[int, int]]:
    """Return how many pairs of task and recording each label has, and how many any label has.

    A recording counts only with all the seeds that the label has in that task.
    """
    seeds: dict[tuple[Any, ...], set[Any]] = defaultdict(set)
    for key, scores in raw.items():
        if not math.isnan(scores[primary_metric[key[1]]]):
            seeds[key[:2]].add(key[-1])
            seeds[(*key[:2], key[2:-1])].add(key[-1])
    parts = sorted({key[1:] for key in seeds if len(key) == 3})
    counts = {}
    for label in sorted({key[0] for key in raw}):
        lacking = [
            " ".join([task, *recording])
            for task, recording in parts
            if not seeds[label, task] or seeds[label, task, recording] != seeds[label, task]
        ]
        if lacking:
            warn(
                f"{label} has no overall rank, and its means cover less than the others': it lacks "
                f"some or all seeds of {listing(lacking, limit=5)}."
            )
        counts[label] = (len(parts) - len(lacking), len(parts))
    return counts


def _summaries(rows: pd.DataFrame, by: list[str]) -> Summaries:
    summaries: Summaries = {}
    for *key, metric in rows[[*by, "metric"]].drop_duplicates().itertuples(index=False):
        summaries.setdefault(tuple(key), {})[metric] = (math.nan, None, 0)
    gaps = rows["score"].isna()
    for metric, undefined in rows[gaps].groupby("metric"):
        warn(f"Some values of {metric} are undefined, and count as missing: {_cells(undefined)}.")
    for *key, metric, mean, sem, n in estimates(rows[~gaps], [*by, "metric"]).itertuples(False):
        summaries[tuple(key)][metric] = (mean, sem if n > 1 else None, int(n))
    return summaries


def _cells(rows: pd.DataFrame) -> str:
    names = (f"{row.model} on {row.task} {row.recording}" for row in rows.itertuples())
    return listing(
        dict.fromkeys(name.removesuffix(f" {NO_RECORDING_ID}") for name in names), limit=4
    )
