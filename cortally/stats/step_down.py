"""The IBL benchmark's ranks, in which a model shares a rank unless a t-test separates it."""

import math
from collections.abc import Collection, Mapping
from typing import Literal, NamedTuple, get_args

import numpy as np
import pandas as pd
from scipy.special import stdtr

from cortally.base.errors import InputError
from cortally.base.notes import warn
from cortally.base.phrases import counted, listing, unknown
from cortally.stats.common import DECIMALS, best_first, check_alpha

Method = Literal["step_down", "naive"]
CLIP_METRICS = frozenset({"r2", "poisson_d2", "bps"})


class SeedMean(NamedTuple):
    """A mean over n seeds, and its standard error, which is NaN when unknown."""

    mean: float
    sem: float
    n: float


def clipped(rows: pd.DataFrame, metrics: Collection[str], floor: float) -> pd.DataFrame:
    """Raise each seed's score of these metrics to at least ``floor``."""
    low = rows["metric"].isin(metrics) & (rows["score"] < floor)
    if low.any():
        warn(f"Clipped {counted(int(low.sum()), 'score')} at {floor:g}.")
    return rows.assign(score=rows["score"].mask(low, floor))


def estimates(rows: pd.DataFrame, by: list[str]) -> pd.DataFrame:
    """Average within each seed, then return ``mean, sem, n`` over seeds.

    A published mean keeps its own ``sd`` and ``n``. A score that no seed changes is one exact
    value.
    """
    seeds = rows.groupby([*by, "seed"], dropna=False)["score"].mean()
    table = seeds.groupby(by).agg(mean="mean", sem="sem", n="size").astype(float)
    if "sd" in rows and "n" in rows:
        published = rows[~rows.duplicated(by, keep=False)].dropna(subset=["sd", "n"]).set_index(by)
        table.loc[published.index, "sem"] = published["sd"] / np.sqrt(published["n"])
        table.loc[published.index, "n"] = published["n"]
    if "deterministic" in rows:
        declared = rows["deterministic"].eq(True).groupby([rows[name] for name in by]).all()
        exact = declared & (seeds.groupby(by).nunique() == 1)
        table.loc[exact.reindex(table.index, fill_value=False), ["sem", "n"]] = 0, 1
    return table.reset_index()


def anchored_ranks(
    scores: Mapping[str, SeedMean], method: Method = "step_down", alpha: float = 0.05
) -> tuple[dict[str, int], bool]:
    """Rank by falling mean, comparing each model with the best of the current group.

    Also says whether a comparison was decided by a mean with no known spread.
    """
    means = {name: float(f"{e.mean:.{DECIMALS}g}") for name, e in scores.items()}
    order = sorted(scores, key=lambda name: (-means[name], -np.nan_to_num(scores[name].sem), name))
    ranks, untested, anchor = {order[0]: 1}, False, order[0]
    for position, name in enumerate(order[1:], 2):
        a, b = scores[anchor], scores[name]
        beats = means[anchor] > means[name]
        if beats and method == "step_down":
            if any(math.isnan(e.sem) or (e.sem and e.n < 2) for e in (a, b)):
                untested = True
            else:
                beats = _welch_p(a, b) < alpha
        ranks[name] = position if beats else ranks[anchor]
        anchor = name if beats else anchor
    return ranks, untested


def rank_recordings(
    table: pd.DataFrame, method: Method, alpha: float
) -> tuple[pd.DataFrame, pd.DataFrame]:
    """Rank ``model, task, recording, mean, sem, n`` rows, in which higher is better.

    Returns each model's ``overall`` rank, and its mean rank in each task.
    """
    if method not in get_args(Method):
        raise InputError(unknown("method", method, get_args(Method)))
    check_alpha(alpha)
    rows, lonely, untested = [], [], []
    for (task, _), entries in table.groupby(["task", "recording"]):
        scores = {r.model: SeedMean(r.mean, r.sem, r.n) for r in entries.itertuples()}
        ranks, by_one_seed = anchored_ranks(scores, method, alpha)
        rows += [(model, task, rank) for model, rank in ranks.items()]
        if len(scores) < 2:
            lonely.append(task)
        if by_one_seed:
            untested.append(task)
    if lonely:
        warn(f"A model ranks first unopposed on some recording of {listing(sorted(set(lonely)))}.")
    if untested:
        warn(f"A single seed decided a comparison, untested, in {listing(sorted(set(untested)))}.")
    ranked = pd.DataFrame(rows, columns=["model", "task", "rank"])
    by_task = ranked.groupby(["model", "task"])["rank"].mean().reset_index()
    overall = by_task.groupby("model")["rank"].agg(overall="mean", n_tasks="size").reset_index()
    return best_first(overall, "overall", higher_is_better=False), by_task


def _welch_p(a: SeedMean, b: SeedMean) -> float:
    error = math.hypot(a.sem, b.sem)
    if error == 0:
        return 0.0
    df = 1 / sum((e.sem / error) ** 4 / (e.n - 1) for e in (a, b) if e.sem)
    return float(stdtr(df, (b.mean - a.mean) / error))
