"""One number for each model: averages, optimality gap, improvability and Brain-Score's totals."""

from collections import defaultdict
from collections.abc import Mapping
from typing import Literal, NamedTuple, get_args

import numpy as np
import pandas as pd

from cortally.base.errors import InputError
from cortally.base.phrases import unknown
from cortally.scores.grid import Grid, mean_of_present
from cortally.stats.common import best_first, rounded
from cortally.stats.units import Unit, Units, group_datasets, group_means

Aggregate = Literal["trimmed_mean", "mean", "median"]

Node = tuple[str, ...]


def aggregate(cells: np.ndarray, how: Aggregate) -> np.ndarray:
    """Reduce the last axis over the N values present; a trim drops ``N // 4`` from each end."""
    if how not in get_args(Aggregate):
        raise InputError(unknown("aggregate", how, get_args(Aggregate)))
    ordered = np.sort(cells, axis=-1)
    counts = np.count_nonzero(~np.isnan(ordered), axis=-1, keepdims=True)
    dropped = {"mean": 0, "trimmed_mean": counts // 4, "median": (counts - 1) // 2}[how]
    place = np.arange(ordered.shape[-1])
    kept = (place >= dropped) & (place < counts - dropped)
    return rounded(mean_of_present(np.where(kept, ordered, np.nan)))


def aggregate_table(units: Units, how: Aggregate) -> pd.DataFrame:
    """Return ``model, score``; higher is better."""
    table = pd.DataFrame({"model": units.models, "score": aggregate(units.cells, how)})
    return best_first(table, "score")


def optimality_gaps(units: Units, gamma: float = 1.0) -> pd.DataFrame:
    """Return ``model, optimality_gap``: ``gamma - mean(min(z, gamma))``; lower is better."""
    if not np.isfinite(gamma):
        raise InputError(f"gamma is the normalised score that counts as solved; got {gamma!r}.")
    gaps = gamma - mean_of_present(mean_of_present(np.minimum(units.runs, gamma)))
    table = pd.DataFrame({"model": units.models, "optimality_gap": rounded(gaps)})
    return best_first(table, "optimality_gap", higher_is_better=False)


def improvability(grid: Grid, unit: Unit | None) -> tuple[pd.DataFrame, pd.DataFrame]:
    """Return the mean of ``100 (e - e_best) / e`` for each model, and its terms; lower is better.

    As in TabArena, it is how much of a model's error would go by switching to the best model.
    ``e`` is a raw cell's distance from the perfect score. A floored cell takes the largest.
    """
    errors = np.abs(grid.cells - _perfect_scores(grid))
    errors = np.where(grid.floored, np.fmax.reduce(errors, axis=0), errors)
    best = np.fmin.reduce(errors, axis=0)
    shares = 100 * (errors - best) / np.where(errors == 0, 1, errors)
    means = mean_of_present(group_means(shares, group_datasets(grid.datasets, unit)[1]))
    table = pd.DataFrame({"model": grid.models, "improvability": rounded(means)})
    terms = pd.DataFrame(
        {
            "model": np.repeat(np.array(grid.models, object), len(best)),
            "dataset": grid.labels * len(grid.models),
            "error": errors.ravel(),
            "best_error": np.tile(best, len(grid.models)),
            "improvability": shares.ravel(),
        }
    )
    terms = terms.dropna(subset="error").reset_index(drop=True)
    return best_first(table, "improvability", higher_is_better=False), terms


def _perfect_scores(grid: Grid) -> np.ndarray:
    perfect = []
    for dataset, cells in zip(grid.datasets, grid.cells.T, strict=True):
        if dataset.info is None and dataset.higher_is_better:
            raise InputError(
                f"Improvability needs the perfect value of the metric {dataset.metric!r} on "
                f"{dataset.label!r}. Give it in a column 'perfect'."
            )
        low, high = (
            sorted((dataset.info.worst, dataset.info.perfect)) if dataset.info else (0, np.inf)
        )
        if ((cells < low) | (cells > high)).any():
            raise InputError(
                f"Scores on {dataset.label!r} lie outside {low:g} to {high:g}, so their error is "
                "unknown. If they are in percent, add a column 'perfect' that holds 100."
            )
        perfect.append(high if dataset.higher_is_better else low)
    return np.array(perfect, float)


class Total(NamedTuple):
    """Each model's score at a node, and on how many of the node's leaves it has one."""

    scores: np.ndarray
    n_scored: np.ndarray
    n_leaves: int
    weight: float


def tree_scores(leaves: Mapping[Node, np.ndarray]) -> dict[Node, Total]:
    """Return every node, parents before their children; the root is ``()``.

    As in Brain-Score, each parent is the plain mean of its children. Leaves, which hold a score for
    each model, are clipped to [0, 1]. A child without a score counts as 0, and a node with no score
    below it is NaN. ``weight`` is a node's share of the root.
    """
    children: dict[Node, set[Node]] = defaultdict(set)
    for path in leaves:
        for depth in range(len(path)):
            children[path[:depth]].add(path[: depth + 1])
    totals: dict[Node, Total] = {}

    def total(node: Node, weight: float) -> Total:
        if node in leaves:
            scores = leaves[node]
            totals[node] = Total(scores.clip(0, 1), np.isfinite(scores).astype(int), 1, weight)
        else:
            below = [total(child, weight / len(children[node])) for child in sorted(children[node])]
            mean = np.nan_to_num([child.scores for child in below]).mean(axis=0)
            n_scored = np.sum([child.n_scored for child in below], axis=0)
            n_leaves = sum(child.n_leaves for child in below)
            totals[node] = Total(np.where(n_scored, mean, np.nan), n_scored, n_leaves, weight)
        return totals[node]

    total((), 1.0)
    return dict(sorted(totals.items()))
